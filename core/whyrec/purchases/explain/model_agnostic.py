"""The explainer that works for any model, by scoring edited inputs. Its reasons name purchases."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Literal

import numpy as np

from whyrec.purchases.explain.attribution import (
    Attribution,
    background_histories,
    purchase_attributes,
    sample_shapley_values,
)
from whyrec.purchases.explain.explainer import Exactness
from whyrec.purchases.explain.influences import (
    FEW_ORDERS,
    ORDERS,
    ExactInfluences,
    Influences,
    measure_influences,
    scores_with_only,
)
from whyrec.purchases.explain.reasons import Explanation, HeadStart, Purchase, Reason, SellingPoints
from whyrec.purchases.explain.scorer import Scorer
from whyrec.purchases.features.histories import Histories
from whyrec.purchases.features.inputs import Inputs

# From one item's inputs to their Shapley values [customers, attributes], ordered as `Inputs.table`.
ValuesOf = Callable[[Inputs], np.ndarray]
# Orders of the attributes for up to so few customers. More get one, since its noise averages out in a chart.
_PERMUTATIONS, _FEW = 4, 5
# Only the weightiest purchases are ever given as reasons, and a long history has thousands.
_KEPT = 8


@dataclass(frozen=True)
class ModelAgnosticExplainer:
    """Samples Shapley values, unless the model can work out its own `exact_influences`."""

    model: Scorer
    seed: int
    exact_influences: ExactInfluences | None = None

    @property
    def basis(self) -> Literal["rules", "attributes", "purchases"]:
        return "purchases"

    @property
    def exact(self) -> Exactness:
        is_exact = self.exact_influences is not None
        return Exactness(reasons=is_exact, attribution=False, influences=is_exact)

    def influences(self, history: Histories, places: np.ndarray, orders: int = ORDERS) -> Influences:
        return measure_influences(self.model, history, places, self.seed, orders, self.exact_influences)

    def quick_influences(self, history: Histories, places: np.ndarray) -> np.ndarray:
        """Return the exact influences, or else what each score loses without each purchase."""
        count = len(np.unique(history.items))
        if count and self.exact_influences:
            return self.exact_influences(history, places)
        scores = scores_with_only(self.model, history, ~np.eye(count + 1, count, -1, dtype=bool), places)
        return scores[0] - scores[1:]

    def explain(self, history: Histories, places: np.ndarray) -> list[Explanation]:
        return self._by_purchase(self.influences(history, places), places)

    def explain_lists(self, histories: Histories, rows: np.ndarray, places: np.ndarray) -> list[Explanation]:
        each = self._each_customer(histories, rows, places)
        return [one for pairs, found in each for one in self._by_purchase(found, places[pairs])]

    def contrast(self, history: Histories, first: int, second: int) -> Explanation:
        found = self.influences(history, np.array([first, second]))
        reasons = self._reasons(found, found.values[:, 0] - found.values[:, 1], found.base[0] - found.base[1])
        return Explanation(reasons, found.scores[0] - found.scores[1], True, found.exact)

    def _by_purchase(self, found: Influences, places: np.ndarray) -> list[Explanation]:
        """Turn influences into an explanation for each item. The average item's start is the remainder."""
        return [
            Explanation(self._reasons(found, values, base - found.average, item), score, exact=found.exact)
            for values, base, score, item in zip(
                found.values.T, found.base, found.scores, self.model.features.catalogue[places]
            )
        ]

    def _reasons(self, found: Influences, values: np.ndarray, start: float, item: int = -1) -> list[Reason]:
        """Return the item's head start, and then the purchases that moved it most or lifted it most."""
        names = self.model.features.data.items["name"]
        weightiest, lifting = (np.argsort(-key, kind="stable") for key in (np.abs(values), values))
        reasons: list[Reason] = [(HeadStart(empty_history=True), start)]
        for row in np.union1d(weightiest[:_KEPT], lifting[:2]):
            bought = found.items[row]
            reasons.append((Purchase(names.iat[bought], found.times[row], bought == item), values[row]))
        return reasons

    def _each_customer(
        self, histories: Histories, rows: np.ndarray, places: np.ndarray
    ) -> Iterator[tuple[np.ndarray, Influences]]:
        """Yield the positions of each customer's pairs, and the influences on their items."""
        bounds = np.searchsorted(rows, np.arange(len(histories) + 1))
        for row in np.unique(rows).tolist():
            pairs = np.arange(bounds[row], bounds[row + 1])
            yield pairs, self.influences(histories.slice(row, row + 1), places[pairs], FEW_ORDERS)

    def selling_points(
        self, histories: Histories, rows: np.ndarray, places: np.ndarray, nameable: np.ndarray
    ) -> SellingPoints:
        """Total the influences. An item's head start is put down to its sales."""
        items = self.model.features.catalogue[places]
        points = SellingPoints.zeros(len(rows))
        for pairs, found in self._each_customer(histories, rows, places):
            points.sales[pairs] = (found.base - found.average).clip(0)
            if len(found.items):
                is_itself, lifts = found.items[:, None] == items[pairs], found.values.clip(0)
                others = lifts * (nameable[found.items, None] & ~is_itself)
                points.habit[pairs] = (lifts * is_itself).sum(axis=0)
                points.goes_with[pairs] = others.max(axis=0)
                points.product[pairs] = found.items[others.argmax(axis=0)]
        return points

    def attribution(self, histories: Histories, place: int) -> Attribution:
        """Return Shapley values of the attributes, or of the purchases if the model reads no attribute."""
        features = self.model.features
        if not (attributes := features.attributes):
            return self.attribution_to_purchases(histories, place)
        values_of, base, size = _against_background(self, place, histories.day)
        inputs, listed = features.inputs(histories, np.array([place])), self.listed_attributes(place)
        table, values = inputs.table()[:, listed], values_of(inputs)[:, listed]
        return Attribution([attributes[i] for i in listed], table, values, base, self.exact.attribution, size)

    def listed_attributes(self, place: int) -> np.ndarray:
        """Return the positions of the attributes that an attribution of this item lists."""
        return np.arange(len(self.model.features.attributes))

    def shapley_function(self, background: Inputs) -> ValuesOf:
        """Return the function that gives Shapley values against a background, for the same one item."""
        return partial(self._sample_values, background)

    def _sample_values(self, background: Inputs, inputs: Inputs) -> np.ndarray:
        def score(table: np.ndarray) -> np.ndarray:
            parts = np.array_split(table, 1 + len(table) // 2048)
            return np.concatenate([self.model.score(inputs.with_table(part))[:, 0] for part in parts])

        table = inputs.table()
        orders = _PERMUTATIONS if len(table) <= _FEW else 1
        return sample_shapley_values(score, background.table(), table, orders, self.seed)

    def attribution_to_purchases(self, histories: Histories, place: int) -> Attribution:
        """Tabulate the influences. The base is these customers' mean score with no purchases."""
        items, orders = np.unique(histories.items), ORDERS if len(histories) <= _FEW else FEW_ORDERS
        table, values = np.zeros((2, len(histories), len(items)))
        bases, exact = [], True
        for row in range(len(histories)):
            found = self.influences(histories.slice(row, row + 1), np.array([place]), orders)
            columns = np.searchsorted(items, found.items)
            table[row, columns], values[row, columns] = found.times, found.values[:, 0]
            bases.append(found.base[0])
            exact &= found.exact
        attributes = purchase_attributes(self.model.features.data, items)
        return Attribution(attributes, table, values, float(np.mean(bases)), exact, 0, items)


@lru_cache(maxsize=8)
def _against_background(
    explainer: ModelAgnosticExplainer, place: int, day: int
) -> tuple[ValuesOf, float, int]:
    """Return an item's Shapley function on a day, with its background's mean score and size."""
    model = explainer.model
    sample = background_histories(model.features.data, day, explainer.seed)
    background = model.features.inputs(sample, np.array([place]))
    values_of = explainer.shapley_function(background)
    return values_of, float(model.score(background).mean(dtype=float)), len(sample)
