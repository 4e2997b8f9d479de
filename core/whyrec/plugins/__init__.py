"""Models that read plain DataFrames: the user's own, and two standard ones that come in by the same door."""
