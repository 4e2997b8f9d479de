"""What counted in favour of each item of many lists, in points, by the kind of thing that can be said."""

from dataclasses import dataclass

import numpy as np

from whyrec.purchases.explain.bought import influences
from whyrec.purchases.explain.clauses import ItemClauses
from whyrec.purchases.features.attributes import Fact
from whyrec.purchases.features.histories import Histories
from whyrec.purchases.features.readable.basket import THRESHOLDS
from whyrec.purchases.features.readable.threshold_features import Place
from whyrec.purchases.models.base import PurchaseModel


@dataclass(frozen=True)
class Cues:
    """Each is [pairs], apart from `kinds`, which has such an array for each attribute of the items.

    `habit` is for having bought the item itself, and `goes_with` for other products that they bought, of
    which the item `product` is the strongest that may be named. `place` is the item's best place in sales
    by a rule that fired.
    """

    habit: np.ndarray
    goes_with: np.ndarray
    product: np.ndarray
    kinds: dict[str, np.ndarray]
    sales: np.ndarray
    place: np.ndarray
    rising: np.ndarray

    @classmethod
    def none(cls, pairs: int) -> "Cues":
        habit, goes_with, sales, rising = np.zeros((4, pairs))
        return cls(habit, goes_with, np.zeros(pairs, int), {}, sales, np.full(pairs, np.inf), rising)


def of_pairs(
    model: PurchaseModel, histories: Histories, rows: np.ndarray, places: np.ndarray, nameable: np.ndarray
) -> Cues:
    """For the customers in `rows`, which ascend, and their `places`. `nameable` is bool [items]."""
    cues = Cues.none(len(rows))
    if model.is_plain and len(rows):
        _add_shared_rules(cues, model, histories, rows, places)
        _add_own_rules(cues, model, histories, rows, places, nameable)
    elif len(rows):
        _add_influences(cues, model, histories, rows, places, nameable)
    return cues


def _add_influences(
    cues: Cues,
    model: PurchaseModel,
    histories: Histories,
    rows: np.ndarray,
    places: np.ndarray,
    nameable: np.ndarray,
) -> None:
    """An item's lead over the others before any purchase is put down to its sales, if they bear it out."""
    data, items = model.features.data, model.features.catalogue[places]
    day = min(histories.day, data.last_day + 1)
    sold = data.sales(day - 14, day)
    ahead = len(sold) - np.searchsorted(np.sort(sold), sold[items], side="right")
    cues.place[:] = np.where(sold[items] > 0, ahead + 1, np.inf)
    for pairs, found in influences.of_lists(model, histories, rows, places, 0):
        cues.sales[pairs] = (found.base - found.average).clip(0)
        if len(found.items):
            is_itself, lifts = found.items[:, None] == items[pairs], found.values.clip(0)
            others = lifts * (nameable[found.items, None] & ~is_itself)
            cues.habit[pairs] = (lifts * is_itself).sum(axis=0)
            cues.goes_with[pairs], cues.product[pairs] = (
                others.max(axis=0),
                found.items[others.argmax(axis=0)],
            )


def _add_shared_rules(
    cues: Cues, model: PurchaseModel, histories: Histories, rows: np.ndarray, places: np.ndarray
) -> None:
    """As in an analyst's reasons, a rule's points go to those of its conditions that are good news."""
    features, shared = model.features, model.clause_model.shared
    if not shared:
        return
    bounds = np.searchsorted(rows, np.arange(len(histories) + 1))
    values = features.facts.values(histories, features.shop_sales(histories.day), bounds, places)
    fired = shared.fired(features.fact_encoding.columns(values))
    for clause in ItemClauses(model.clause_model, 0).clauses:
        if clause.bank != "shared" or clause.weight <= 0:
            continue
        news = [condition for condition in clause.conditions if condition.news(1)]
        for condition in news:
            about, points = condition.about, fired[clause.index] * (clause.weight / len(news))
            assert isinstance(about, Fact)
            value = values[condition.attribute]
            if about.topic == "habit":
                cues.habit[:] += points
            elif about.topic == "trait":
                column = about.key.partition(":")[2]
                cues.kinds[column] = cues.kinds.get(column, 0) + points
            elif isinstance(about, Place):
                cues.sales[:] += points
                np.minimum(cues.place, value, out=cues.place, where=fired[clause.index])
            else:
                # A rule may also reward an item for not having slumped.
                cues.rising[:] += points * (condition.range[0] > 100)


def _add_own_rules(
    cues: Cues,
    model: PurchaseModel,
    histories: Histories,
    rows: np.ndarray,
    places: np.ndarray,
    nameable: np.ndarray,
) -> None:
    """A product rule asks that they bought a product, and perhaps then that they never bought the item."""
    own, features = model.clause_model.own, model.features
    if not own or not len(own.weights):
        return
    basket, encoding = features.basket, features.profile_encoding
    banks = model.clause_model.bank_of[places]
    sizes = np.where(banks >= 0, np.diff(own.banks)[banks], 0)
    pairs = np.arange(len(rows)).repeat(sizes)
    clauses = np.arange(sizes.sum()) + (own.banks[banks] - sizes.cumsum() + sizes)[pairs]

    first, last = (own.literals[ends][clauses].astype(int) for ends in (own.starts[:-1], own.starts[1:] - 1))
    thing = (first - (2 * len(encoding) - len(THRESHOLDS) * basket.things)) // len(THRESHOLDS)
    kept = np.flatnonzero((thing >= 0) & (thing < len(basket.products)) & (own.weights[clauses] > 0))
    kept = kept[nameable[basket.products[thing[kept]]]]
    profile = basket.values(histories)
    for literals in (first, last):
        negated, feature = np.divmod(literals[kept], len(encoding))
        reached = profile[encoding.source[feature], rows[pairs[kept]]] >= encoding.low[feature]
        kept = kept[reached != negated.astype(bool)]
    kept = kept[np.argsort(own.weights[clauses[kept]], kind="stable")]
    cues.goes_with[:] = np.bincount(pairs[kept], own.weights[clauses[kept]], len(rows))
    # Of several assignments to one pair, the last and heaviest stays.
    cues.product[pairs[kept]] = basket.products[thing[kept]]
