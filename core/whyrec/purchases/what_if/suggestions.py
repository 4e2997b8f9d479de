"""Edits worth trying: a few that move a customer's list, ways to lift an item, and what holds it back."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from whyrec.data.dates import day_text
from whyrec.purchases.explain.clauses.item_clauses import Clause, ItemClauses
from whyrec.purchases.features.encoding import Condition
from whyrec.purchases.models.base import PurchaseModel
from whyrec.purchases.models.ranking import top_places
from whyrec.purchases.what_if.candidate_edits import ITSELF, NEW_PURCHASES, lockable
from whyrec.purchases.what_if.counterfactuals import Counterfactuals, find_counterfactuals
from whyrec.purchases.what_if.customer_edits import Edit
from whyrec.purchases.what_if.customer_record import CustomerRecord, as_histories, score_records

_TOP_SHOWN = 8


def suggest_edits(model: PurchaseModel, record: CustomerRecord) -> list[Edit]:
    """Return up to three edits that each change the top of the list, of different kinds where possible."""
    ids, catalogue, yesterday = record.data.items.index, record.features.catalogue, day_text(record.day - 1)
    order = top_places(score_records(model, [record]), len(catalogue))[0]
    items = catalogue[order]
    is_repeat, just_bought = np.isin(items, record.items), np.isin(items, record.items[record.ages == 1])
    repeats = items[1:][(is_repeat & ~just_bought)[1:]]
    groups = [
        [Edit("forget", ids[item]) for item in items[is_repeat][:3]],
        [Edit("add", ids[item], yesterday) for item in repeats[:_TOP_SHOWN]],
        [Edit("add", ids[item], yesterday) for item in items[~is_repeat][:3]],
        [Edit("blank")],
    ]
    edits = [edit for group in groups for edit in group]
    tops = top_places(score_records(model, [record.apply(edit) for edit in edits]), _TOP_SHOWN)
    moved = dict(zip(edits, (tops != order[:_TOP_SHOWN]).sum(axis=1)))
    best = [max(group, key=moved.__getitem__) for group in groups if group]
    return [edit for edit in dict.fromkeys([*best, *edits]) if moved[edit]][:3]


@dataclass(frozen=True)
class WaysToLift:
    """The results of the searches for edits that lift an item.

    Attributes:
        searches: The most realistic first.
        only_itself: Whether the only way found is to buy the item itself.
    """

    searches: list[Counterfactuals]
    only_itself: bool = False


def find_ways_to_lift(
    model: PurchaseModel, record: CustomerRecord, place: int, top: int, locked: Collection[str]
) -> WaysToLift:
    """Search for edits that lift the item at `place` into the `top`, the most realistic first.

    A new purchase could really happen, so it comes before rewriting the past.
    """

    def search(*locks: str, count: int = 2) -> Counterfactuals:
        return find_counterfactuals(model, record, place, top, [*locked, *locks], count)

    history = [name for name in lockable(record.data) if name not in (NEW_PURCHASES, ITSELF)]
    if (others := search(*history, ITSELF, count=3)).options:
        return WaysToLift([others])
    itself, rewritten = search(*history), search(ITSELF)
    if not itself.options and not rewritten.options:
        return WaysToLift([search()])
    return WaysToLift([found for found in (itself, rewritten) if found.options], not rewritten.options)


@dataclass(frozen=True)
class Obstacles:
    """The rules that most hold an item back for one customer, heaviest first.

    Attributes:
        against: Up to two negative rules that fire.
        missed: Up to three positive rules that lack one piece of good news, each with that condition.
    """

    against: list[Clause]
    missed: list[tuple[Clause, Condition]]


def find_obstacles(item_clauses: ItemClauses, record: CustomerRecord) -> Obstacles:
    """Find the heaviest rules that fire against an item, and those for it that fail by one condition."""
    against, missed = [], []
    for clause, failing in zip(item_clauses.clauses, item_clauses.failing(as_histories([record]))):
        if clause.weight < 0 and clause.conditions and not failing:
            against.append(clause)
        elif clause.weight > 0 and len(failing) == 1 and failing[0].side_for_sign(1):
            missed.append((clause, failing[0]))
    against.sort(key=lambda clause: clause.weight)
    missed.sort(key=lambda pair: -pair[0].weight)
    return Obstacles(against[:2], missed[:3])
