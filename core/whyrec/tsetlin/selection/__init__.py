"""Selecting a few clauses from a pool, and fitting their weights, under a listwise ranking loss."""
