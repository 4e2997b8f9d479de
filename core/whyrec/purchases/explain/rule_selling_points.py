"""Totalling the fired rules of many pairs at once, by what a shopper could be told of them.

A pair is a customer in `rows`, which ascend, and an item in `places`.
"""

import numpy as np

from whyrec.purchases.explain.clauses import ItemClauses
from whyrec.purchases.explain.reasons import SellingPoints
from whyrec.purchases.explain.scorer import ClauseScorer
from whyrec.purchases.features.attributes import Fact
from whyrec.purchases.features.histories import Histories
from whyrec.purchases.features.readable.basket import THRESHOLDS
from whyrec.purchases.features.readable.basket_rules import BasketRules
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
            value = values[condition.attribute]
            if about.topic == "habit":
                totals.habit += points
            elif about.topic == "trait":
                column = about.key.partition(":")[2]
                totals.kinds[column] = totals.kinds.get(column, 0) + points
            elif isinstance(about, SalesRank):
                totals.sales += points
                np.minimum(totals.sales_rank, value, out=totals.sales_rank, where=fired[clause.index])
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

    A product rule asks that they bought a product, and perhaps then that they never bought the item.
    """
    own, features = model.own, model.features
    if not own or not len(own.weights):
        return
    basket, encoding = features.basket, features.profile_encoding
    pairs, clauses = BasketRules(own, model.bank_of, basket, encoding).fired(histories, rows, places)
    first = own.literals[own.starts[clauses]].astype(int)
    thing = (first - (2 * len(encoding) - len(THRESHOLDS) * basket.antecedent_count)) // len(THRESHOLDS)
    kept = np.flatnonzero((thing >= 0) & (thing < len(basket.products)) & (own.weights[clauses] > 0))
    kept = kept[nameable[basket.products[thing[kept]]]]
    kept = kept[np.argsort(own.weights[clauses[kept]], kind="stable")]
    totals.goes_with = np.bincount(pairs[kept], own.weights[clauses[kept]], len(rows))
    # Of several assignments to one pair, the last and heaviest stays.
    totals.product[pairs[kept]] = basket.products[thing[kept]]
