"""The explainer of any sum of clauses, whose Shapley values are exact. Its reasons name attributes."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal

import numpy as np

from whyrec.purchases.explain.attribution import Attribution, background_histories
from whyrec.purchases.explain.explainer import Exactness
from whyrec.purchases.explain.model_agnostic import ModelAgnosticExplainer, ValuesOf
from whyrec.purchases.explain.reasons import (
    AttributeValue,
    AverageItem,
    Differences,
    Explanation,
    HeadStart,
    LatentTaste,
    LatestPurchases,
    Reason,
)
from whyrec.purchases.explain.scorer import ClauseScorer
from whyrec.purchases.features.histories import Histories
from whyrec.purchases.features.inputs import Inputs
from whyrec.tsetlin import shapley

_SAMPLED_ITEMS = 100


@dataclass(frozen=True)
class ClauseExplainer(ModelAgnosticExplainer):
    """Gives reasons from Shapley values, for clauses whose own terms would mean nothing to a reader."""

    model: ClauseScorer

    @property
    def basis(self) -> Literal["rules", "attributes", "purchases"]:
        return "attributes"

    @property
    def exact(self) -> Exactness:
        return Exactness(reasons=True, attribution=True, influences=False)

    def _players(self, place: int) -> np.ndarray:
        """Return the attribute that is credited with each attribute's conditions.

        That the item itself is in the basket is the same fact as its times bought, so the two play as one.
        """
        features = self.model.features
        players = np.arange(len(features.attributes))
        if features.has_basket and (product := features.basket.product_of[features.catalogue[place]]) >= 0:
            itself = len(features.facts.attributes) + features.basket.first_antecedent + product
            players[itself] = features.facts.rows["bought"]
        return players

    def shapley_function(self, background: Inputs) -> ValuesOf:
        features, table, parts = self.model.features, background.table().T, []
        players = self._players(background.places[0])
        for bank, first in ((self.model.shared, 0), (self.model.own_bank(background.places[0]), 1)):
            if bank and len(bank.weights):
                rules, used = bank.compact()
                encoding = (features.profile_encoding if first else features.fact_encoding).only(used)
                encoding = replace(encoding, source=first * len(background.facts) + encoding.source)
                owners = players[encoding.source]
                bank_values = shapley.ClauseShapley(rules, encoding.bits(table), owners, len(table))
                parts.append((encoding, bank_values))

        def values_of(inputs: Inputs) -> np.ndarray:
            rows = np.concatenate([inputs.pair_facts, inputs.profile])
            values = np.zeros(rows.shape[::-1])
            for encoding, bank_values in parts:
                values += bank_values(encoding.bits(rows))
            return values

        return values_of

    def explain(self, history: Histories, places: np.ndarray) -> list[Explanation]:
        return [self.explain_item(history, place)[0] for place in places]

    def explain_lists(self, histories: Histories, rows: np.ndarray, places: np.ndarray) -> list[Explanation]:
        """Explain an item at a time, because its customers share its rules, or one background."""
        assert histories.numbers is not None
        found: dict[int, Explanation] = {}
        for place in np.unique(places).tolist():
            pairs = np.flatnonzero(places == place)
            buyers = Histories.before(self.model.features.data, histories.numbers[rows[pairs]], histories.day)
            found.update(zip(pairs.tolist(), self.explain_item(buyers, place)))
        return [found[pair] for pair in range(len(places))]

    def explain_item(self, histories: Histories, place: int) -> list[Explanation]:
        """Explain one item's score for each of some customers.

        What is true of the item for everyone has no Shapley value, since the background is for the same item.
        It is the item's head start: its base value's distance from the average item's.
        """
        found = self.attribution(histories, place)
        average = _average_score(self, histories.day)
        start: list[Reason] = [
            (HeadStart(empty_history=False), found.base - average),
            (AverageItem(), average),
        ]
        return [
            Explanation([*start, *_by_attribute(found, row)], one) for row, one in enumerate(found.scores)
        ]

    def contrast(self, history: Histories, first: int, second: int) -> Explanation:
        one, other = self.attribution(history, first), self.attribution(history, second)
        reasons: list[Reason] = [(HeadStart(empty_history=False), one.base - other.base)]
        gaps = one.values[0] - other.values[0]
        for about, mine, theirs, gap in zip(one.attributes, one.table[0], other.table[0], gaps):
            if about.group in ("customer and item", "item"):
                if about.show(mine) != about.show(theirs):
                    reasons.append((Differences([(about, mine, theirs)]), gap))
            elif not about.latent:
                reasons.append((AttributeValue(about, mine), gap))
        return Explanation(reasons, one.scores[0] - other.scores[0], is_contrast=True)


def _by_attribute(found: Attribution, row: int) -> list[Reason]:
    """Return a reason for each attribute that moved one customer's score.

    The ALS factors are summed, and so is each attribute of the latest purchases. Apart, they are so many
    that a few reasons would leave most of the score unexplained.
    """
    families: dict[str, list[int]] = {}
    reasons: list[Reason] = []
    tastes = {"customer": 0.0, "purchase": 0.0}
    for index in np.flatnonzero(found.values[row]).tolist():
        about, points = found.attributes[index], found.values[row, index]
        if about.latent:
            tastes[about.group] += points
        elif about.slot:
            families.setdefault(about.family, []).append(index)
        else:
            reasons.append((AttributeValue(about, found.table[row, index]), points))
    for members in families.values():
        values = found.values[row, members]
        main = members[np.argmax(values * values.sum())]
        reasons.append((LatestPurchases(found.attributes[main], found.table[row, main]), values.sum()))
    return reasons + [(LatentTaste(group), points) for group, points in tastes.items()]


@lru_cache(maxsize=4)
def _average_score(explainer: ClauseExplainer, day: int) -> float:
    """Return the background customers' mean score over items spread evenly through the catalogue."""
    features = explainer.model.features
    places = np.unique(np.linspace(0, len(features.catalogue) - 1, _SAMPLED_ITEMS).astype(int))
    background = background_histories(features.data, day, explainer.seed)
    return float(explainer.model.score(features.inputs(background, places)).mean())
