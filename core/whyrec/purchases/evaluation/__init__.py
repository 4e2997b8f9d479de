"""Measuring a model's lists against what was bought."""
