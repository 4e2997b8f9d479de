"""Shapley values of one item's score: exact for clause models, and sampled by shap for the others."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from whyrec.data.purchase_data import PurchaseData
from whyrec.purchases.features.attributes import Attribute
from whyrec.purchases.features.histories import Histories
from whyrec.purchases.features.inputs import Inputs
from whyrec.purchases.models.base import PurchaseModel

if TYPE_CHECKING:
    import shap

BACKGROUND = 100
# Orders of the attributes, each walked both ways. A crowd gets one, since its noise averages out in a chart.
_PERMUTATIONS, _FEW = 4, 5


@dataclass(frozen=True)
class Attribution:
    """`values` and `table` are [customers, attributes]. A row's values add up to its score minus `base`."""

    attributes: list[Attribute]
    table: np.ndarray
    values: np.ndarray
    base: float
    exact: bool
    background: int

    @property
    def scores(self) -> np.ndarray:
        return self.base + self.values.sum(axis=1)

    @property
    def importance(self) -> np.ndarray:
        return np.abs(self.values).mean(axis=0)

    @property
    def ranking(self) -> np.ndarray:
        """The attributes that move any score, most important first."""
        return np.argsort(-self.importance, kind="stable")[: np.count_nonzero(self.importance > 1e-9)]

    def of_row(self, row: int) -> "Attribution":
        return replace(self, table=self.table[row, None], values=self.values[row, None])

    def reasons(self, row: int = 0) -> pd.DataFrame:
        """[attribute, reason, contribution] for each attribute that moved a score, upward first."""
        moved = [index for index in np.argsort(-self.values[row], kind="stable") if self.values[row, index]]
        reasons = [(self.attributes[i].name, self.attributes[i].statement(self.table[row, i])) for i in moved]
        return pd.DataFrame(reasons, columns=["attribute", "reason"]).assign(
            contribution=self.values[row, moved]
        )

    def to_shap(self) -> "shap.Explanation":
        import shap

        shown = [
            [attribute.show(value) for attribute, value in zip(self.attributes, row)] for row in self.table
        ]
        return shap.Explanation(
            self.values,
            np.full(len(self.values), self.base),
            self.table,
            np.array(shown, object),
            feature_names=[attribute.name for attribute in self.attributes],
        )


def sample_customers(data: PurchaseData, day: int, count: int, seed: int) -> np.ndarray:
    """A seeded sample of the customers who bought something before `day`."""
    known = max(1, data.customers_before(day))
    return np.sort(np.random.default_rng(seed).choice(known, min(count, known), replace=False))


def background_of(data: PurchaseData, day: int, seed: int) -> Histories:
    return Histories.of(data, sample_customers(data, day, BACKGROUND, seed), day)


def attribute(model: PurchaseModel, histories: Histories, place: int, seed: int) -> Attribution:
    """Against a sample of customers on the same day and for the same item."""
    features, exact, places = model.features, model.exact_shapley, np.array([place])
    others = background_of(features.data, histories.day, seed)
    inputs, background = features.inputs(histories, places), features.inputs(others, places)
    values = model.shapley(inputs, background) if exact else _sampled(model, inputs, background, seed)
    base = float(model.score(background).mean(dtype=float))
    players, attributes = model.players(place), features.attributes
    listed = [attributes[player] for player in players]
    return Attribution(listed, inputs.table()[:, players], values[:, players], base, exact, len(others))


def _sampled(model: PurchaseModel, inputs: Inputs, background: Inputs, seed: int) -> np.ndarray:
    import shap

    def score(table: np.ndarray) -> np.ndarray:
        parts = np.array_split(table, 1 + len(table) // 2048)
        return np.concatenate([model.score(inputs.with_table(part))[:, 0] for part in parts])

    table = inputs.table().astype(float)
    masker = shap.maskers.Independent(background.table().astype(float), max_samples=BACKGROUND)
    permutations = _PERMUTATIONS if len(table) <= _FEW else 1
    # The explainer seeds NumPy's global generator, which belongs to the caller.
    state = np.random.get_state()
    try:
        explainer = shap.explainers.Permutation(score, masker, seed=seed)
        return explainer(table, max_evals=permutations * (2 * table.shape[1] + 1), silent=True).values
    finally:
        np.random.set_state(state)
