"""Learning tastes with a coalesced Tsetlin machine. Start at `learner.py`."""
