"""Sentences about edits to a customer, and about the search for them."""

from collections.abc import Sequence

import pandas as pd

from whyrec.data.dates import day_words
from whyrec.purchases.what_if.candidate_edits import MOST_EDITS
from whyrec.purchases.what_if.counterfactuals import Counterfactuals
from whyrec.purchases.what_if.customer_edits import Edit
from whyrec.purchases.what_if.suggestions import Obstacles


def edits_as_condition(edits: Sequence[Edit], names: pd.Series) -> str:
    """Word several edits so that they can follow "if". Purchases of one item are named together."""
    parts: dict[object, list[str]] = {}
    for edit in edits:
        subject = (edit.kind, edit.item) if edit.kind in ("add", "remove") else edit
        phrases = parts.setdefault(subject, [])
        phrases.append(f"on {day_words(edit.date)}" if phrases else edit.as_condition(names))
    return ", and ".join(" and ".join(phrases) for phrases in parts.values())


def describe_failed_search(search: Counterfactuals) -> str:
    """Say how much a search that found nothing tried, and what it proved."""
    return (
        f"{'That is the closest found' if search.closest else 'No edit was found that lifts it'}. The search "
        f"tried {search.tried:,} sets of {search.edits} possible edits, with up to {MOST_EDITS} in a set. It "
        f"proved that none of {search.proved} or fewer gets it there."
    )


def describe_obstacles(obstacles: Obstacles) -> list[tuple[str, float]]:
    """Return a sentence, and its points, for each rule that holds an item back."""
    against = [(f"Marked down because {clause.summary}", clause.weight) for clause in obstacles.against]
    missed = [
        (f"It misses a rule that asks that {condition.text}", clause.weight)
        for clause, condition in obstacles.missed
    ]
    return against + missed
