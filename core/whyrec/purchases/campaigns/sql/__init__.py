"""A plain model as one SQL query, so that a shop can score in its own warehouse."""
