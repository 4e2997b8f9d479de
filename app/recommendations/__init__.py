"""The views of the pages about purchases."""
