"""Explaining a model that is a sum of clauses: its rules, their evidence, its card and its tastes."""
