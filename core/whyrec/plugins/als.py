"""implicit's ALS (Hu, Koren and Volinsky, 2008), written as a user's own model would be."""

from pathlib import Path
from typing import Annotated, Self

import numpy as np
import pandas as pd
from pydantic import Field
from scipy import linalg, sparse
from threadpoolctl import threadpool_limits

from whyrec.plugins.purchase_matrix import decayed_counts


class Als:
    """ALS: a few learned tastes for each product, and a customer's worked out from their purchases."""

    label = "ALS"
    version = 1

    def __init__(
        self,
        factors: Annotated[int, Field(ge=1, le=1024, description="Learned tastes")] = 256,
        ridge: Annotated[float, Field(gt=0, description="Penalty on the factors")] = 30,
        confidence: Annotated[float, Field(gt=0, description="Weight of a purchase made today")] = 10,
        half_life: Annotated[float, Field(ge=1, description="Days until a purchase counts half")] = 30,
        epochs: Annotated[int, Field(ge=1, description="Rounds of alternating least squares")] = 30,
        products: Annotated[int, Field(ge=2, description="Best sellers that have factors")] = 1000,
        seed: int = 0,
    ) -> None:
        from implicit.cpu.als import AlternatingLeastSquares

        self.confidence, self.half_life, self.products = confidence, half_life, products
        with threadpool_limits(1, "blas"):
            self.als = AlternatingLeastSquares(factors, ridge, iterations=epochs, random_state=seed)

    def _confidences(self, purchases: pd.DataFrame, customers: pd.Index) -> sparse.csr_matrix:
        matrix = decayed_counts(purchases, customers, self.known, self.half_life)
        matrix.data = 1 + self.confidence * matrix.data
        return matrix

    def fit(self, purchases: pd.DataFrame, items: pd.Index) -> None:
        # The catalogue comes first, so that an item has the same place in both.
        self.known = items.union(purchases["item"].value_counts().index[: self.products], sort=False)
        self.ranked = len(items)
        with threadpool_limits(1, "blas"):
            self.als.fit(self._confidences(purchases, pd.Index(purchases["customer"].unique())), False)
        self.parameters = self.als.item_factors.size

    def score(self, purchases: pd.DataFrame, customers: pd.Index) -> np.ndarray:
        with threadpool_limits(1, "blas"):
            tastes = self.als.recalculate_user(range(len(customers)), self._confidences(purchases, customers))
        return tastes @ self.als.item_factors[: self.ranked].T

    def influences(self, purchases: pd.DataFrame, items: pd.Index) -> pd.DataFrame:
        row = self._confidences(purchases, pd.Index(purchases["customer"].unique()))
        # `explain` would build this matrix itself, a purchase at a time.
        bought, ridge = self.als.item_factors[row.indices], self.als.regularization * np.eye(self.als.factors)
        solved, columns = linalg.cho_factor(self.als.YtY + ridge + bought.T * (row.data - 1) @ bought), []
        for place in self.known.get_indexer(items):
            _, parts, _ = self.als.explain(0, row, place, solved, row.nnz)
            columns.append([value for _, value in sorted(parts)])
        return pd.DataFrame(np.transpose(columns), self.known[row.indices], items)

    def save(self, folder: Path) -> None:
        settings = [self.als.regularization, self.confidence, self.half_life, self.ranked]
        known = self.known.to_numpy(str)
        np.savez(folder / "als", factors=self.als.item_factors, known=known, settings=settings)

    @classmethod
    def load(cls, folder: Path) -> Self:
        with np.load(folder / "als.npz") as saved:
            *settings, ranked = saved["settings"].tolist()
            model = cls(saved["factors"].shape[1], *settings)
            model.als.item_factors, model.known = saved["factors"], pd.Index(saved["known"])
        model.ranked = int(ranked)
        return model
