"""The models that add up whole points from readable rules, `tsetlin` and `card`, and their training.

A score is the points of the shared rules that fire, which read threshold facts, plus those of the item's own
rules, which read the customer's basket. Start at `card.py` or `tsetlin.py`, whose training lists the steps.
"""
