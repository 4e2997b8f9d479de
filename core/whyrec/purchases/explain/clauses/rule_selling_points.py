"""Totalling the fired rules of many pairs at once, by what a shopper could be told of them.

A pair is a customer in `rows`, which ascend, and an item in `places`.
"""

import numpy as np

from whyrec.purchases.explain.clauses.item_clauses import ItemClauses
from whyrec.purchases.explain.reasons import SellingPoints
from whyrec.purchases.explain.scorer import ClauseScorer
from whyrec.purchases.features.attributes import Fact
from whyrec.purchases.features.histories import Histories
from whyrec.purchases.features.readable.tastes import Tastes
from whyrec.purchases.features.readable.threshold_features import SalesRank


def add_shared_rules(
    totals: SellingPoints, model: ClauseScorer, histories: Histories, rows: np.ndarray, places: np.ndarray
) -> None:
    """Add each fired shared rule's points to the totals, shared among its conditions that are good news."""
    features, shared = model.features, model.shared
    if not shared:
        return
    bounds = np.searchsorted(rows, np.arange(len(histories) + 1))
    values = features.facts.values(histories, features.shop_sales(histories.day), bounds, places)
    fired = shared.fired(features.fact_encoding.columns(values))
    for clause in ItemClauses(model, 0).clauses:
        if clause.bank != "shared" or clause.weight <= 0:
            continue
        news = clause.news
        for condition in news:
            about, points = condition.about, fired[clause.index] * (clause.weight / len(news))
            assert isinstance(about, Fact)
            if about.topic == "habit":
                totals.habit += points
            elif about.topic == "trait":
                column = about.key.partition(":")[2]
                totals.kinds[column] = totals.kinds.get(column, 0) + points
            elif isinstance(about, SalesRank):
                totals.sales += points
            else:
                # A rule may also reward an item for not having slumped.
                totals.rising += points * (condition.range[0] > 100)


def add_own_rules(
    totals: SellingPoints,
    model: ClauseScorer,
    histories: Histories,
    rows: np.ndarray,
    places: np.ndarray,
    nameable: np.ndarray,
) -> None:
    """Add the points of each item's fired product rules, and note the strongest product that may be named.

    A rule's first literal asks that they bought a product, or some of a taste.
    """
    rules, features = model.basket_rules, model.features
    if not rules or not len(rules.own.weights):
        return
    own, basket, encoding = rules.own, features.basket, features.profile_encoding
    pairs, clauses = rules.fired(histories, rows, places)
    first = own.literals[own.starts[clauses]].astype(int)
    attribute, product = encoding.source[first % len(encoding)], np.full(len(pairs), -1)
    is_product = (first >= len(encoding)) & (attribute >= basket.first_antecedent)
    is_product &= attribute < basket.first_antecedent + len(basket.products)
    product[is_product] = basket.products[attribute[is_product] - basket.first_antecedent]
    if (is_taste := attribute >= basket.first_taste).any():
        latest = _latest_of_each_taste(basket.tastes, histories, nameable)
        product[is_taste] = latest[rows[pairs[is_taste]], attribute[is_taste] - basket.first_taste]
    kept = np.flatnonzero((product >= 0) & nameable[product] & (own.weights[clauses] > 0))
    kept = kept[np.argsort(own.weights[clauses[kept]], kind="stable")]
    totals.goes_with = np.bincount(pairs[kept], own.weights[clauses[kept]], len(rows))
    # Of several assignments to one pair, the last and heaviest stays.
    totals.product[pairs[kept]] = product[kept]


def _latest_of_each_taste(tastes: Tastes, histories: Histories, nameable: np.ndarray) -> np.ndarray:
    """Return each customer's latest nameable product of each taste, or -1, as [customers, tastes]."""
    purchases = np.flatnonzero(nameable[histories.items])
    found, of_taste = tastes.products[histories.items[purchases]].nonzero()
    latest = np.full((len(histories), len(tastes)), -1, np.int32)
    latest[histories.customer_of[purchases[found]], of_taste] = histories.items[purchases[found]]
    return latest
