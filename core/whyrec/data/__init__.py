"""The two kinds of dataset, in memory: their tables, ids, dates and time windows."""
