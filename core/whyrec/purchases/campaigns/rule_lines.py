"""The analyst's line for each item of many lists, from readable rules.

It is what `RuleExplainer` says of each pair. The rules are tested for all pairs at once, and pairs for which
the same rules fired on the same facts are worded once.
"""

from copy import copy
from functools import cache
from itertools import pairwise

import numpy as np
import pandas as pd

from whyrec.purchases.explain.analyst_sentences import list_line
from whyrec.purchases.explain.clauses.item_clauses import Clause, ItemClauses
from whyrec.purchases.explain.clauses.rule_explainer import reasons_by_topic
from whyrec.purchases.explain.reasons import Explanation, NewArrival, Reason, WholeRule
from whyrec.purchases.features.histories import Histories
from whyrec.purchases.models.clause_model import ClauseModel

# The position in an item's bank of each own rule that fires, with the count of its taste, or 0.
_Fired = tuple[tuple[int, float], ...]


class RuleLines:
    """Words each item of a list for an analyst, for a model with a basket."""

    def __init__(self, model: ClauseModel) -> None:
        self.model, self.features = model, model.features
        self._item = ItemClauses(model, 0)
        self._shared = [clause for clause in self._item.clauses if clause.bank == "shared"]
        arrays = {name: array for name, array in model.arrays.items() if not name.startswith("shared.")}
        self._only_own = type(model)(model.settings, arrays, model.features)
        self._own: dict[int, list[Clause]] = {}

    def sentences(self, histories: Histories, rows: np.ndarray, places: np.ndarray) -> list[str]:
        """Word a reason for each pair of a customer in `rows`, which ascend, and an item in `places`."""
        if not len(rows):
            return []
        kinds, shared = self._shared_reasons(histories, rows, places)

        @cache
        def own_reasons(place: int, fired: _Fired) -> list[Reason]:
            if not fired:
                return []
            if place not in self._own:
                self._own[place] = ItemClauses(self._only_own, place).clauses
            counts, item = dict(fired), copy(self._item)
            rules = [rule for rule in self._own[place] if rule.index in counts]
            # Of an own rule's conditions, only a taste's is worded with its value.
            values = {one.attribute: counts[rule.index] for rule in rules for one in rule.conditions}
            item.place = place
            return reasons_by_topic(item, rules, values)  # type: ignore[arg-type]

        @cache
        def line(kind: int, place: int, fired: _Fired) -> str:
            reasons = shared[kind] + own_reasons(place, fired)
            # The explainer has whole rules first, which settles ties.
            reasons.sort(key=lambda reason: not isinstance(reason[0], WholeRule | NewArrival))
            return list_line(Explanation(reasons, sum(points for _, points in reasons)))

        return list(map(line, kinds.tolist(), places.tolist(), self._own_fired(histories, rows, places)))

    def _shared_reasons(
        self, histories: Histories, rows: np.ndarray, places: np.ndarray
    ) -> tuple[np.ndarray, list[list[Reason]]]:
        """Group the pairs that have the same shared reasons, and return each one's kind and each kind's."""
        features, shared = self.features, self.model.shared
        if not shared or not self._shared:
            return np.zeros(len(rows), int), [[]]
        bounds = np.searchsorted(rows, np.arange(len(histories) + 1))
        values = features.facts.values(histories, features.shop_sales(histories.day), bounds, places)
        fired = shared.fired(features.fact_encoding.columns(values))[shared.heaviest_first()]
        told = np.zeros(values.shape, bool)
        for rule, fires in zip(self._shared, fired):
            for condition in rule.conditions:
                if condition.side_for_sign(1 if rule.weight > 0 else -1):
                    told[condition.attribute] |= fires
        keys = pd.DataFrame(np.vstack([places, np.packbits(fired, axis=0), np.where(told, values, 0)]).T)
        kinds = keys.groupby(list(keys), sort=False, dropna=False).ngroup().to_numpy()
        item, reasons = copy(self._item), []
        for pair in np.unique(kinds, return_index=True)[1].tolist():
            item.place = places[pair]
            rules = [self._shared[index] for index in fired[:, pair].nonzero()[0].tolist()]
            reasons.append(reasons_by_topic(item, rules, values[:, pair]))
        return kinds, reasons

    def _own_fired(self, histories: Histories, rows: np.ndarray, places: np.ndarray) -> list[_Fired]:
        """List, for each pair, the item's own rules that fire."""
        if not (rules := self.model.basket_rules):
            return [()] * len(rows)
        pairs, clauses = rules.fired(histories, rows, places)
        positions = (clauses - rules.own.banks[self.model.bank_of[places[pairs]]]).tolist()
        basket, asked = (
            self.features.basket,
            rules.own.literals[rules.own.starts[clauses]] % rules.own.features,
        )
        tastes, counts = (
            self.features.profile_encoding.source[asked] - basket.first_taste,
            np.zeros(len(pairs)),
        )
        if (is_taste := tastes >= 0).any():
            counts[is_taste] = basket.tastes.counts(histories)[rows[pairs[is_taste]], tastes[is_taste]]
        fired, bounds = (
            list(zip(positions, counts.tolist())),
            np.searchsorted(pairs, np.arange(len(rows) + 1)).tolist(),
        )
        return [tuple(fired[start:stop]) for start, stop in pairwise(bounds)]
