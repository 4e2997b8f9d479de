"""Guessing the column that plays each role in the sales."""
