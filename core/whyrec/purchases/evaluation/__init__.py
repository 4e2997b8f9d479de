"""Judging a model's lists against what was bought."""
