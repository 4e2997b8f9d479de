"""A score, or the gap between two, as at most five lines and a remainder."""

from collections.abc import Iterable

import numpy as np

from whyrec.purchases.explain import rule_reasons, shapley_reasons
from whyrec.purchases.explain.attribution import attribute
from whyrec.purchases.explain.bought import influences, purchase_reasons
from whyrec.purchases.explain.clauses import ItemClauses
from whyrec.purchases.explain.rule_reasons import Reason
from whyrec.purchases.features.histories import Histories
from whyrec.purchases.models.base import PurchaseModel

LINES = 5
REMAINDER = "everything else"


def _condensed(lines: Iterable[Reason], total: float) -> list[Reason]:
    """The weightiest lines, most favourable first, and then whatever they leave of `total`."""
    weightiest = sorted((line for line in lines if line[1]), key=lambda line: -abs(line[1]))[:LINES]
    reasons = sorted(((words, float(points)) for words, points in weightiest), key=lambda line: -line[1])
    remainder = float(total) - sum(points for _, points in reasons)
    return [*reasons, (REMAINDER, remainder)] if abs(remainder) > 1e-9 or not reasons else reasons


def in_favour(reasons: Iterable[Reason]) -> list[str]:
    return [words for words, points in reasons if points > 0 and words != REMAINDER]


def of_customer(
    model: PurchaseModel, history: Histories, places: np.ndarray, seed: int
) -> list[list[Reason]]:
    """One customer's reasons for each of some items. Without clauses, they name the customer's purchases."""
    if model.has_clauses:
        return [of_item(model, history, place, seed)[0] for place in places]
    found = influences.of(model, history, places, seed)
    return [
        _condensed(purchase_reasons.lines(model, found, column, place), score)
        for column, (place, score) in enumerate(zip(places, found.scores))
    ]


def of_item(model: PurchaseModel, histories: Histories, place: int, seed: int) -> list[list[Reason]]:
    """Each customer's reasons from a model with clauses, which add up to the item's score."""
    if model.is_plain:
        reading = ItemClauses(model.clause_model, place)
        found = []
        for fires, values in zip(reading.fired(histories).T, reading.values(histories)):
            fired = [reading.clauses[index] for index in np.flatnonzero(fires)]
            found.append(
                _condensed(rule_reasons.lines(reading, fired, values), sum(one.weight for one in fired))
            )
        return found
    result, average = (
        attribute(model, histories, place, seed),
        shapley_reasons.average_score(model, histories.day, seed),
    )
    return [
        _condensed(
            shapley_reasons.lines(
                model.features, histories.slice(row, row + 1), place, result.of_row(row), average
            ),
            score,
        )
        for row, score in enumerate(result.scores)
    ]


def contrast(model: PurchaseModel, history: Histories, places: tuple[int, int], seed: int) -> list[Reason]:
    """What differs between two items for one customer. It adds up to the first's score less the second's."""
    if not model.has_clauses:
        found = influences.of(model, history, np.array(places), seed)
        return _condensed(purchase_reasons.differences(model, found), found.scores[0] - found.scores[1])
    if model.is_plain:
        first, second = (ItemClauses(model.clause_model, place) for place in places)
        fired = first.fired(history)[:, 0], second.fired(history)[:, 0]
        values = first.values(history)[0], second.values(history)[0]
        lines = [] if places[0] == places[1] else rule_reasons.differences((first, second), fired, values)
        scores = model.score(model.features.inputs(history, np.array(places)))[0]
        return _condensed(lines, scores[0] - scores[1])

    one, other = (attribute(model, history, place, seed) for place in places)
    side = "higher" if one.base > other.base else "lower"
    lines = [(f"it scores {side} than the other for most customers", one.base - other.base)]
    for about, mine, theirs, gap in zip(
        one.attributes, one.table[0], other.table[0], one.values[0] - other.values[0]
    ):
        if about.group in ("customer and item", "item"):
            if about.show(mine) != about.show(theirs):
                lines.append((rule_reasons.side_by_side(about, mine, theirs), gap))
        elif not about.latent:
            lines.append(
                (f"{about.statement(mine)}, which suits {'it' if gap > 0 else 'the other'} better", gap)
            )
    return _condensed(lines, one.scores[0] - other.scores[0])
