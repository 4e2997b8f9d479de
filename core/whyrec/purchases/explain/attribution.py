"""Shapley values of one item's score: exact for clause models, and sampled by shap for the others."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from whyrec.data.purchase_data import PurchaseData
from whyrec.purchases.explain.bought import influences
from whyrec.purchases.explain.sampling import permuted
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
    """Against a sample of customers on the same day and for the same item.

    A model that reads plain tables has no attributes, so its players are the purchases.
    """
    if model.reads_tables:
        return by_purchase(model, histories, place, seed)[1]
    explain, base, size = _against(model, place, histories.day, seed)
    inputs = model.features.inputs(histories, np.array([place]))
    players, attributes = model.players(place), model.features.attributes
    listed, table = [attributes[player] for player in players], inputs.table()[:, players]
    return Attribution(listed, table, explain(inputs)[:, players], base, model.exact_shapley, size)


def _sampled(model: PurchaseModel, background: Inputs, seed: int, inputs: Inputs) -> np.ndarray:
    def score(table: np.ndarray) -> np.ndarray:
        parts = np.array_split(table, 1 + len(table) // 2048)
        return np.concatenate([model.score(inputs.with_table(part))[:, 0] for part in parts])

    table = inputs.table()
    return permuted(score, background.table(), table, _PERMUTATIONS if len(table) <= _FEW else 1, seed)


def of_purchases(data: PurchaseData, items: np.ndarray) -> list[Attribute]:
    """Each item as a player, whose value is the times that a customer bought it."""
    names = data.items["name"].iloc[items]
    names = names.mask(names.duplicated(keep=False), names + " (" + names.index + ")")
    return [Attribute(name, "product", f"they bought “{name}” {{}}", " times", whole=True) for name in names]


def by_purchase(
    model: PurchaseModel, histories: Histories, place: int, seed: int
) -> tuple[np.ndarray, Attribution]:
    """Influences as an `Attribution`, with its players: every item that one of these customers bought.

    `base` is their mean score with no purchases, which differs among them only if the model reads who they
    are.
    """
    data, items = model.features.data, np.unique(histories.items)
    orders = influences.ORDERS if len(histories) <= _FEW else influences.FEW_ORDERS
    table, values = np.zeros((2, len(histories), len(items)))
    bases, exact = [], True
    for row in range(len(histories)):
        found = influences.of(model, histories.slice(row, row + 1), np.array([place]), seed, orders)
        columns = np.searchsorted(items, found.items)
        table[row, columns], values[row, columns] = found.times, found.values[:, 0]
        bases.append(found.base[0])
        exact &= found.exact
    return items, Attribution(of_purchases(data, items), table, values, float(np.mean(bases)), exact, 0)
