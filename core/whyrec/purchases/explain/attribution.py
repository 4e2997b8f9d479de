"""Shapley values of one item's score: exact for clause models, and sampled by shap for the others."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache, partial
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

_Explain = Callable[[Inputs], np.ndarray]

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


@lru_cache(maxsize=8)
def _against(model: PurchaseModel, place: int, day: int, seed: int) -> tuple[_Explain, float, int]:
    """What all explanations of an item on a day share: the explainer, and its background's mean and size."""
    features = model.features
    background = features.inputs(background_of(features.data, day, seed), np.array([place]))
    explain = (
        model.explainer(background) if model.exact_shapley else partial(_sampled, model, background, seed)
    )
    return explain, float(model.score(background).mean(dtype=float)), background.shape[0]


def attribute(model: PurchaseModel, histories: Histories, place: int, seed: int) -> Attribution:
    """Against a sample of customers on the same day and for the same item."""
    explain, base, size = _against(model, place, histories.day, seed)
    inputs = model.features.inputs(histories, np.array([place]))
    players, attributes = model.players(place), model.features.attributes
    listed, table = [attributes[player] for player in players], inputs.table()[:, players]
    return Attribution(listed, table, explain(inputs)[:, players], base, model.exact_shapley, size)


def _sampled(model: PurchaseModel, background: Inputs, seed: int, inputs: Inputs) -> np.ndarray:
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
