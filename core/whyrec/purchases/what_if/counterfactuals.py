"""The smallest sets of edits that lift an item, found by a bounded search and checked by scoring."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import compress, islice

import numpy as np
import pandas as pd

from whyrec.purchases.models.base import PurchaseModel
from whyrec.purchases.models.ranking import top_places
from whyrec.purchases.what_if.candidate_edits import single_edits
from whyrec.purchases.what_if.customer_edits import Edit
from whyrec.purchases.what_if.customer_record import CustomerRecord, as_histories

# Edited records scored in one search, for a history of ordinary length.
BUDGET = 3000
MOST_EDITS = 6
# Two neighbours nearly tie when their gap is under this share of the spread of the list's scores.
NEAR = 0.03
_CONTENDERS = 40
_BATCH, _PAIRS = 256, 1 << 18

Choice = tuple[int, ...]


@dataclass(frozen=True)
class Answer:
    """`options` are sets of edits, smallest first, each checked against the whole catalogue.

    `proved` is the size up to which every combination of the `edits` single edits was tried, and `minimal`
    says that none smaller than the first option can work. `rank` is the item's before any edit.
    """

    rank: int
    options: list[list[Edit]]
    minimal: bool
    proved: int
    edits: int
    tried: int


def rank_of(scores: np.ndarray, column: int) -> np.ndarray:
    """One column's 1-based rank in each row. Equal scores rank in column order."""
    own = scores[:, [column]]
    return 1 + (scores[:, :column] >= own).sum(axis=1) + (scores[:, column:] > own).sum(axis=1)


def scores_of(
    model: PurchaseModel, records: Sequence[CustomerRecord], places: np.ndarray | None = None
) -> np.ndarray:
    """[records, places], or for the whole catalogue."""
    step = max(1, min(_BATCH, _PAIRS // len(model.features.catalogue if places is None else places)))
    batches = (as_histories(records[start : start + step]) for start in range(0, len(records), step))
    return np.vstack([model.score(model.features.inputs(batch, places)) for batch in batches])


def _subject(edit: Edit) -> tuple[str, ...]:
    """Two edits of one subject cannot go together."""
    return (edit.name,) if edit.kind == "set" else (edit.item, edit.date)


def _clash(one: Edit, other: Edit) -> bool:
    if _subject(one) == _subject(other):
        return True
    if "forget" in (one.kind, other.kind):
        return one.item == other.item
    return bool(one.item and other.item) and _landing(one) == _landing(other)


def _landing(edit: Edit) -> tuple[str, object]:
    """The item and day of an edit's purchase, once it is made."""
    return edit.item, edit.value if edit.kind == "redate" else edit.date


def reach(
    model: PurchaseModel,
    record: CustomerRecord,
    place: int,
    top: int,
    locked: Collection[str],
    count: int,
    budget: int = BUDGET,
) -> Answer:
    """Try every set of one size while the budget allows, and after that extend only the most promising."""
    start = scores_of(model, [record])
    rank, leaders = int(rank_of(start, place)[0]), top_places(start, top + _CONTENDERS)[0]
    edits = single_edits(model, record, place, leaders[max(0, top - 3) : top + 2], locked)
    if rank <= top:
        return Answer(rank, [[]], True, 0, len(edits), 0)
    # To lose among the contenders is to lose among all, so only a win needs the whole catalogue.
    places = np.union1d(leaders, [place])
    column = int(np.searchsorted(places, place))
    budget = max(len(edits), budget * 300 // max(len(record.items), 300))

    found: list[Choice] = []
    parents: dict[Choice, CustomerRecord] = {(): record}
    tried = proved = 0
    for size in range(1, MOST_EDITS + 1):
        left = budget - tried
        exhaustive = proved == size - 1 and len(parents) * len(edits) <= size * left
        # A search that cannot try every set shares what is left among the sizes to come.
        allowance = left if exhaustive else left // (MOST_EDITS + 1 - size)
        children = dict(islice(_children(parents, edits, found), allowance))
        if exhaustive:
            proved = size
        if not children:
            break
        records = [parents[parent].apply(edits[index]) for parent, index in children.values()]
        scores, choices = scores_of(model, records, places), list(children)
        tried += len(records)
        margins = scores[:, column] - np.partition(np.delete(scores, column, axis=1), -top, axis=1)[:, -top]
        order = np.argsort(-margins, kind="stable")
        winners = order[rank_of(scores, column)[order] <= top]
        for row in _varied(winners, choices, edits):
            if len(found) < count and rank_of(scores_of(model, [records[row]]), place)[0] <= top:
                found.append(choices[row])
        if len(found) == count or (found and size > len(found[0])):
            break
        parents = {choices[row]: records[row] for row in order if choices[row] not in found}
    options = [[edits[index] for index in choice] for choice in found]
    minimal = bool(found) and proved >= len(found[0]) - 1
    return Answer(rank, options, minimal, proved, len(edits), tried)


def _children(
    parents: dict[Choice, CustomerRecord], edits: list[Edit], found: list[Choice]
) -> Iterator[tuple[Choice, tuple[Choice, int]]]:
    """Each set that is one edit larger than a parent, once, unless it contains an answer."""
    seen: set[Choice] = set()
    answers = [set(choice) for choice in found]
    for parent in parents:
        for index, edit in enumerate(edits):
            child = tuple(sorted((*parent, index)))
            if child not in seen and not any(_clash(edit, edits[other]) for other in parent):
                seen.add(child)
                if not any(answer.issubset(child) for answer in answers):
                    yield child, (parent, index)


def _varied(winners: np.ndarray, choices: list[Choice], edits: list[Edit]) -> list[int]:
    """The best winner of each mix of kinds first, then the second best of each, and so on."""
    mixes = pd.Series(
        [str(sorted((edits[i].kind, edits[i].name) for i in choices[row])) for row in winners], dtype="str"
    )
    return winners[np.argsort(mixes.groupby(mixes).cumcount().to_numpy(), kind="stable")].tolist()


def ties(model: PurchaseModel, record: CustomerRecord, top: int, locked: Collection[str]) -> pd.DataFrame:
    """[rank, upper, lower, gap, edit], with catalogue places for `upper` and `lower`."""
    scores = scores_of(model, [record])
    places = top_places(scores, max(top, 2))[0]
    gaps = -np.diff(scores[0, places].astype(float))
    rows = []
    near_ties = np.count_nonzero(gaps <= NEAR * gaps.sum())
    for index in np.argsort(gaps, kind="stable")[:near_ties]:
        pair = places[index : index + 2]
        edits = single_edits(model, record, pair[1], pair[:1].tolist(), locked)
        edited = [record.apply(edit) for edit in edits]
        flips = np.diff(scores_of(model, edited, pair))[:, 0] > 0 if edits else np.zeros(0, bool)
        rows.append((index + 1, *pair, abs(gaps[index]), next(compress(edits, flips), None)))
    return pd.DataFrame(rows, columns=["rank", "upper", "lower", "gap", "edit"])
