"""Explaining any model by what the customer bought."""
