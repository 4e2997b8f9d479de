"""Reading a table of photos, and the image files that it names."""
