"""The models whose score is a sum of weighted clauses."""
