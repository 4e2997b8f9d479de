"""Recipes, training here or on a cluster, and the stored runs."""
