"""The cells of a table, from whichever files hold it."""
