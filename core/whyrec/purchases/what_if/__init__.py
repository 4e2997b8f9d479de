"""Edits to a customer or a rule, and counterfactuals."""
