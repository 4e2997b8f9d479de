"""The Clauses page."""
