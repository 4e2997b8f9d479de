"""Recommenders from outside: checking one, finding their runs, and weighing a switch."""
