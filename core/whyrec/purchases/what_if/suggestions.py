"""Edits worth trying: a few that move a customer's list, and the likeliest ways to lift an item."""

from collections.abc import Collection
from dataclasses import dataclass
from operator import itemgetter

import numpy as np

from whyrec.data.dates import day_text
from whyrec.purchases.explain.clauses import ItemClauses
from whyrec.purchases.models.base import PurchaseModel
from whyrec.purchases.models.ranking import top_places
from whyrec.purchases.what_if.candidate_edits import ITSELF, NEW_PURCHASES, lockable
from whyrec.purchases.what_if.counterfactuals import Answer, reach, scores_of
from whyrec.purchases.what_if.customer_edits import Edit
from whyrec.purchases.what_if.customer_record import CustomerRecord, as_histories

_SEEN = 8


def openers(model: PurchaseModel, record: CustomerRecord) -> list[Edit]:
    """Up to three edits that each change the top of the list, of different sorts where possible."""
    ids, catalogue, yesterday = record.data.items.index, record.features.catalogue, day_text(record.day - 1)
    order = top_places(scores_of(model, [record]), len(catalogue))[0]
    items = catalogue[order]
    is_repeat, just_bought = np.isin(items, record.items), np.isin(items, record.items[record.ages == 1])
    sorts = [
        [Edit("forget", ids[item]) for item in items[is_repeat][:3]],
        [Edit("add", ids[item], yesterday) for item in items[1:][(is_repeat & ~just_bought)[1:]][:_SEEN]],
        [Edit("add", ids[item], yesterday) for item in items[~is_repeat][:3]],
        [Edit("blank")],
    ]
    edits = [edit for sort in sorts for edit in sort]
    tops = top_places(scores_of(model, [record.apply(edit) for edit in edits]), _SEEN)
    moved = dict(zip(edits, (tops != order[:_SEEN]).sum(axis=1)))
    best = [max(sort, key=moved.__getitem__) for sort in sorts if sort]
    return [edit for edit in dict.fromkeys([*best, *edits]) if moved[edit]][:3]


@dataclass(frozen=True)
class Ways:
    """`answers` have the likeliest sort first. `only_itself`: none was found but to buy the item itself."""

    answers: list[Answer]
    only_itself: bool = False


def likeliest(
    model: PurchaseModel, record: CustomerRecord, place: int, top: int, locked: Collection[str]
) -> Ways:
    """A new purchase could really happen, so it comes before rewriting the past."""

    def search(*locks: str, count: int = 2) -> Answer:
        return reach(model, record, place, top, [*locked, *locks], count)

    history = [name for name in lockable(record.data) if name not in (NEW_PURCHASES, ITSELF)]
    if (others := search(*history, ITSELF, count=3)).options:
        return Ways([others])
    itself, rewritten = search(*history), search(ITSELF)
    if not itself.options and not rewritten.options:
        return Ways([search()])
    return Ways([answer for answer in (itself, rewritten) if answer.options], not rewritten.options)


def obstacles(reading: ItemClauses, record: CustomerRecord) -> list[tuple[str, float]]:
    """The heaviest rules that fire against an item, and those for it that lack one piece of good news."""
    against, missed = [], []
    for clause, failing in zip(reading.clauses, reading.failing(as_histories([record]))):
        if clause.weight < 0 and clause.conditions and not failing:
            against.append((f"Marked down because {clause.text.replace('; ', ' and ')}", clause.weight))
        elif clause.weight > 0 and len(failing) == 1 and failing[0].news(1):
            missed.append((f"It misses a rule that asks that {failing[0].text}", clause.weight))
    return sorted(against, key=itemgetter(1))[:2] + sorted(missed, key=itemgetter(1), reverse=True)[:3]
