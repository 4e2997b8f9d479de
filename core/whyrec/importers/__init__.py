"""Reading users' files: their cells, the role of each column, and the values."""
