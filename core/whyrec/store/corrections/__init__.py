"""Changing a stored dataset of purchases: adding a file, taking one back, and erasing customers."""
