"""The smallest sets of edits that lift an item, found by a bounded search and checked by scoring."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import compress, islice

import numpy as np
import pandas as pd

from whyrec.purchases.models.base import PurchaseModel
from whyrec.purchases.models.ranking import top_places
from whyrec.purchases.what_if.candidate_edits import MOST_EDITS, single_edits
from whyrec.purchases.what_if.customer_edits import Edit
from whyrec.purchases.what_if.customer_record import CustomerRecord, score_records

# Edited records scored in one search, for a history of ordinary length.
BUDGET = 3000
# Two neighbours nearly tie when their gap is under this share of the spread of the list's scores.
NEAR = 0.03
_CONTENDERS = 40

EditSet = tuple[int, ...]


@dataclass(frozen=True)
class Counterfactuals:
    """The sets of edits that lift an item, and how thorough the search for them was.

    Attributes:
        rank: The item's rank before any edit.
        options: The sets of edits, smallest first, each checked against the whole catalogue.
        minimal: Whether no set smaller than the first option can work, among the edits that are tried.
        proved: The size up to which every set was tried.
        edits: The number of single edits that the search combined.
        tried: The number of sets that it scored.
        closest: With no option, the set that lifted the item furthest, or an empty list if none lifted it.
        closest_rank: The item's rank after `closest`.
    """

    rank: int
    options: list[list[Edit]]
    minimal: bool
    proved: int
    edits: int
    tried: int
    closest: list[Edit]
    closest_rank: int


def rank_of(scores: np.ndarray, column: int) -> np.ndarray:
    """Return one column's 1-based rank in each row of scores. Equal scores rank in column order."""
    own = scores[:, [column]]
    return 1 + (scores[:, :column] >= own).sum(axis=1) + (scores[:, column:] > own).sum(axis=1)


def _edit_target(edit: Edit) -> tuple[str, ...]:
    """Return what an edit changes: an attribute of the customer, or one purchase."""
    return (edit.name,) if edit.kind == "set" else (edit.item, edit.date)


def _conflict(one: Edit, other: Edit) -> bool:
    """Return whether two edits cannot go in one set, because they touch the same attribute or purchase."""
    if _edit_target(one) == _edit_target(other):
        return True
    if "forget" in (one.kind, other.kind):
        return one.item == other.item
    return bool(one.item and other.item) and _resulting_purchase(one) == _resulting_purchase(other)


def _resulting_purchase(edit: Edit) -> tuple[str, object]:
    """Return the item and the day of an edit's purchase, once the edit is made."""
    return edit.item, edit.value if edit.kind == "redate" else edit.date


def find_counterfactuals(
    model: PurchaseModel, record: CustomerRecord, place: int, top: int, locked: Collection[str], count: int
) -> Counterfactuals:
    """Find up to `count` smallest sets of edits that lift the item at `place` into the `top`.

    Every set of one size is tried while the `BUDGET` of scored sets allows. After that, only the most
    promising sets are extended.
    """
    start = score_records(model, [record])
    rank, leaders = int(rank_of(start, place)[0]), top_places(start, top + _CONTENDERS)[0]
    edits = single_edits(model, record, place, leaders[max(0, top - 3) : top + 2], locked)
    if rank <= top:
        return Counterfactuals(rank, [[]], True, 0, len(edits), 0, [], rank)
    # To lose among the contenders is to lose among all, so only a win needs the whole catalogue.
    places = np.union1d(leaders, [place])
    column = int(np.searchsorted(places, place))
    budget = max(len(edits), BUDGET * 300 // max(len(record.items), 300))

    found: list[EditSet] = []
    parents: dict[EditSet, CustomerRecord] = {(): record}
    tried = proved = 0
    nearest: list[tuple[EditSet, CustomerRecord]] = []
    for size in range(1, MOST_EDITS + 1):
        left = budget - tried
        exhaustive = proved == size - 1 and len(parents) * len(edits) <= size * left
        # A search that cannot try every set shares what is left among the sizes to come.
        allowance = left if exhaustive else left // (MOST_EDITS + 1 - size)
        children = dict(islice(_larger_sets(parents, edits, found), allowance))
        if exhaustive:
            proved = size
        if not children:
            break
        records = [parents[parent].apply(edits[index]) for parent, index in children.values()]
        scores, choices = score_records(model, records, places), list(children)
        tried += len(records)
        margins = scores[:, column] - np.partition(np.delete(scores, column, axis=1), -top, axis=1)[:, -top]
        order = np.argsort(-margins, kind="stable")
        ranks = rank_of(scores, column)[order]
        winners, best = order[ranks <= top], order[ranks.argmin()]
        nearest.append((choices[best], records[best]))
        for row in _interleave_kinds(winners, choices, edits):
            if len(found) < count and rank_of(score_records(model, [records[row]]), place)[0] <= top:
                found.append(choices[row])
        if len(found) == count or (found and size > len(found[0])):
            break
        parents = {choices[row]: records[row] for row in order if choices[row] not in found}
    options = [[edits[index] for index in choice] for choice in found]
    minimal = bool(found) and proved >= len(found[0]) - 1
    closest, closest_rank = [], rank
    for choice, edited in [] if found else nearest:
        if (reached := int(rank_of(score_records(model, [edited]), place)[0])) < closest_rank:
            closest, closest_rank = [edits[index] for index in choice], reached
    return Counterfactuals(rank, options, minimal, proved, len(edits), tried, closest, closest_rank)


def _larger_sets(
    parents: dict[EditSet, CustomerRecord], edits: list[Edit], found: list[EditSet]
) -> Iterator[tuple[EditSet, tuple[EditSet, int]]]:
    """Yield each set that is one edit larger than a parent, with that parent and the edit's index.

    Each set comes once. One that has conflicting edits, or that contains a `found` set, is skipped.
    """
    seen: set[EditSet] = set()
    solutions = [set(choice) for choice in found]
    for parent in parents:
        for index, edit in enumerate(edits):
            child = tuple(sorted((*parent, index)))
            if child not in seen and not any(_conflict(edit, edits[other]) for other in parent):
                seen.add(child)
                if not any(answer.issubset(child) for answer in solutions):
                    yield child, (parent, index)


def _interleave_kinds(winners: np.ndarray, choices: list[EditSet], edits: list[Edit]) -> list[int]:
    """Reorder the winning sets for variety: the best of each mix of edit kinds, then each second best."""
    kinds = [str(sorted((edits[i].kind, edits[i].name) for i in choices[row])) for row in winners]
    mixes = pd.Series(kinds, dtype="str")
    return winners[np.argsort(mixes.groupby(mixes).cumcount().to_numpy(), kind="stable")].tolist()


def find_ties(
    model: PurchaseModel, record: CustomerRecord, top: int, locked: Collection[str]
) -> pd.DataFrame:
    """Find neighbours in a list that nearly tie, and for each pair one edit that swaps them.

    The columns are [rank, upper, lower, gap, edit], with catalogue places for `upper` and `lower`.
    """
    scores = score_records(model, [record])
    places = top_places(scores, max(top, 2))[0]
    gaps = -np.diff(scores[0, places].astype(float))
    rows = []
    near_ties = np.count_nonzero(gaps <= NEAR * gaps.sum())
    for index in np.argsort(gaps, kind="stable")[:near_ties]:
        pair = places[index : index + 2]
        edits = single_edits(model, record, pair[1], pair[:1].tolist(), locked)
        edited = [record.apply(edit) for edit in edits]
        flips = np.diff(score_records(model, edited, pair))[:, 0] > 0 if edits else np.zeros(0, bool)
        rows.append((index + 1, *pair, abs(gaps[index]), next(compress(edits, flips), None)))
    return pd.DataFrame(rows, columns=["rank", "upper", "lower", "gap", "edit"])
