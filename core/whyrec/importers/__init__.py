"""Turning users' files into datasets: their cells, the role of each column, and the values."""
