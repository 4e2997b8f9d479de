"""EASE (Steck, 2019), written as a user's own model would be."""

from pathlib import Path
from typing import Annotated, Self

import numpy as np
import pandas as pd
from pydantic import Field
from scipy import sparse

from whyrec.plugins.purchase_matrix import decayed_counts
from whyrec.purchases.features.shop_sales import ease_weights


class Ease:
    """EASE: a weight from each product that they bought to each item, and a fixed one for buying again."""

    label = "EASE"
    version = 1

    def __init__(
        self,
        ridge: Annotated[float, Field(gt=0, description="Penalty on the weights")] = 1000,
        half_life: Annotated[float, Field(ge=1, description="Days until a purchase counts half")] = 120,
        repeat: Annotated[float, Field(ge=0, description="A product's weight on itself; 0 in the paper")] = 1,
        products: Annotated[int, Field(ge=2, description="Best sellers that have weights")] = 2000,
    ) -> None:
        self.ridge, self.half_life, self.repeat, self.products = ridge, half_life, repeat, products

    # The paper forbids a product to recommend itself, which loses where people buy again. So that weight is
    # the setting `repeat`.
    def fit(self, purchases: pd.DataFrame, items: pd.Index) -> None:
        self.sources, self.items = purchases["item"].value_counts().index[: self.products], items
        customers = pd.Index(purchases["customer"].unique())
        bought = decayed_counts(purchases, customers, self.sources, np.inf).sign()
        every = np.arange(len(self.sources))
        weights = ease_weights(sparse.csc_array(bought), every, every, self.ridge).T
        np.fill_diagonal(weights, self.repeat)
        columns = self.sources.get_indexer(items)
        self.weights = np.where(columns >= 0, weights[:, columns], 0)
        self.parameters = self.weights.size

    def score(self, purchases: pd.DataFrame, customers: pd.Index) -> np.ndarray:
        counts = decayed_counts(purchases, customers, self.sources, self.half_life)
        return counts.astype(np.float32) @ self.weights

    def influences(self, purchases: pd.DataFrame, items: pd.Index) -> pd.DataFrame:
        customer = pd.Index(purchases["customer"].unique())
        row = decayed_counts(purchases, customer, self.sources, self.half_life)
        weights = self.weights[np.ix_(row.indices, self.items.get_indexer(items))]
        return pd.DataFrame(row.data[:, None] * weights, self.sources[row.indices], items)

    def save(self, folder: Path) -> None:
        sources, items = self.sources.to_numpy(str), self.items.to_numpy(str)
        np.savez(
            folder / "ease", weights=self.weights, sources=sources, items=items, half_life=self.half_life
        )

    @classmethod
    def load(cls, folder: Path) -> Self:
        with np.load(folder / "ease.npz") as saved:
            model = cls(half_life=float(saved["half_life"]))
            model.weights = saved["weights"]
            model.sources, model.items = pd.Index(saved["sources"]), pd.Index(saved["items"])
        return model
