"""Turning purchases into a model's input: histories, facts, profiles and their 0/1 encoding.

A fact is a number about a customer, an item or the pair. A profile is what is known of a customer alone.
Start at `inputs.py`, which puts them together.
"""
