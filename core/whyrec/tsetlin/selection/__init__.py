"""Choosing a few clauses from a pool, and weighting them, so that the right rows win their lists."""
