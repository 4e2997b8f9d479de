"""RecTools' EASE, as a whyrec plugin.

Train it with `whyrec train giftshop rectools-ease --plugin examples/rectools_model.py`.
"""

import numpy as np
import pandas as pd
from rectools.dataset import Dataset, IdMap, Interactions
from rectools.models import EASEModel

import whyrec


class RecToolsEase:
    """RecTools' EASEModel, on whether each product was ever bought."""

    def __init__(self, regularization=500.0):
        self.model = EASEModel(regularization)

    def dataset(self, purchases, customers):
        rows = purchases[purchases["item"].isin(self.known)].drop_duplicates(["customer", "item"])
        rows = rows.set_axis(["user_id", "item_id", "datetime"], axis=1).assign(weight=1.0)
        # RecTools sizes its matrix by the last ids that it meets, so a row of no weight names them.
        rows = pd.concat(
            [rows, pd.DataFrame([["", self.known[-1], pd.Timestamp(0), 0.0]], columns=rows.columns)]
        )
        users, items = IdMap(np.array([*customers, ""], object)), IdMap(self.known)
        return Dataset(users, items, Interactions.from_raw(rows, users, items))

    def fit(self, purchases, items):
        self.items, self.known = np.array(items), np.array(items.union(purchases["item"].unique()))
        self.model.fit(self.dataset(purchases, purchases["customer"].unique()))

    def score(self, purchases, customers):
        data = self.dataset(purchases, customers)
        top = self.model.recommend(customers, data, len(self.items), False, self.items)
        return top.pivot(index="user_id", columns="item_id", values="score")

    def save(self, folder):
        ids = {"items": self.items.astype(str), "known": self.known.astype(str)}
        np.savez(folder / "ease", weight=self.model.weight, **ids)

    @classmethod
    def load(cls, folder):
        self, saved = cls(), np.load(folder / "ease.npz")
        self.items, self.known = saved["items"].astype(object), saved["known"].astype(object)
        self.model.weight, self.model.is_fitted = saved["weight"], True
        return self


whyrec.register_model("rectools-ease", RecToolsEase)
