"""Shapley values of one item's score as data, the background that they are against, and their sampling."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from whyrec.data.purchase_data import PurchaseData
from whyrec.purchases.features.attributes import Attribute, distinct_names
from whyrec.purchases.features.histories import Histories

if TYPE_CHECKING:
    import shap

BACKGROUND = 100


@dataclass(frozen=True)
class Attribution:
    """Some customers' Shapley `values` for one item, beside the `table` of their attributes' values.

    Both are [customers, attributes], and a row's values add up to its score less `base`. That is the mean
    score of so many `background` customers. Where the attributes are purchases, `items` has their positions
    in the dataset, and `base` is the score with no purchases.
    """

    attributes: list[Attribute]
    table: np.ndarray
    values: np.ndarray
    base: float
    exact: bool
    background: int
    items: np.ndarray | None = None

    @property
    def scores(self) -> np.ndarray:
        return self.base + self.values.sum(axis=1)

    @property
    def importance(self) -> np.ndarray:
        """Each attribute's mean absolute value."""
        return np.abs(self.values).mean(axis=0)

    @property
    def ranking(self) -> np.ndarray:
        """The attributes that move any score, most important first."""
        return np.argsort(-self.importance, kind="stable")[: np.count_nonzero(self.importance > 1e-9)]

    def joined(self, other: "Attribution") -> "Attribution":
        """Return these customers' values and then `other`'s, which must be of the same attributes."""
        return replace(self, table=np.r_[self.table, other.table], values=np.r_[self.values, other.values])

    def reasons(self, row: int = 0) -> pd.DataFrame:
        """List [attribute, reason, contribution] for each attribute that moved one score, upward first."""
        moved = [index for index in np.argsort(-self.values[row], kind="stable") if self.values[row, index]]
        reasons = [(self.attributes[i].name, self.attributes[i].statement(self.table[row, i])) for i in moved]
        table = pd.DataFrame(reasons, columns=["attribute", "reason"])
        return table.assign(contribution=self.values[row, moved])

    def to_shap(self) -> "shap.Explanation":
        """Convert it to the shap library's own type, which its plots take."""
        import shap

        shown = [[about.show(value) for about, value in zip(self.attributes, row)] for row in self.table]
        bases = np.full(len(self.values), self.base)
        names = [attribute.name for attribute in self.attributes]
        return shap.Explanation(self.values, bases, self.table, np.array(shown, object), feature_names=names)


def purchase_attributes(data: PurchaseData, items: np.ndarray) -> list[Attribute]:
    """Make an attribute of each item, whose value is the times that a customer bought it."""
    names = distinct_names(data.items["name"].iloc[items])
    return [Attribute(name, "product", f"they bought “{name}” {{}}", " times", whole=True) for name in names]


def sample_customers(data: PurchaseData, day: int, count: int, seed: int) -> np.ndarray:
    """Draw a seeded sample of the customers who bought something before `day`."""
    known = max(1, data.customers_before(day))
    return np.sort(np.random.default_rng(seed).choice(known, min(count, known), replace=False))


def background_histories(data: PurchaseData, day: int, seed: int) -> Histories:
    """Return the histories of the customers whom Shapley values are measured against."""
    return Histories.before(data, sample_customers(data, day, BACKGROUND, seed), day)


def sample_shapley_values(
    score: Callable[[np.ndarray], np.ndarray],
    background: np.ndarray,
    table: np.ndarray,
    orders: int,
    seed: int,
) -> np.ndarray:
    """Estimate values for each row of `table` from so many random orders of its columns, walked both ways."""
    import shap

    masker = shap.maskers.Independent(background.astype(float), max_samples=len(background))
    # The explainer seeds NumPy's global generator, which belongs to the caller.
    state = np.random.get_state()
    try:
        explainer = shap.explainers.Permutation(score, masker, seed=seed)
        return explainer(table.astype(float), max_evals=orders * (2 * table.shape[1] + 1), silent=True).values
    finally:
        np.random.set_state(state)
