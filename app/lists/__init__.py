"""The Lists page."""
