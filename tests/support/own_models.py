"""Models as a user would write them. As a plugin, this file registers one."""

import json

import numpy as np
import pandas as pd

import whyrec


class Together:
    """How often two items share a customer. Its score is a sum over the history."""

    def __init__(self, shrink=5.0, note="none"):
        self.shrink = shrink

    def fit(self, purchases, items):
        bought = pd.crosstab(purchases["customer"], purchases["item"]).clip(upper=1)
        self.weights = (bought.T @ bought / (bought.sum() + self.shrink)).reindex(columns=items, fill_value=0)

    def score(self, purchases, customers):
        counts = np.zeros((len(customers), len(self.weights) + 1))
        cells = (
            customers.get_indexer(purchases["customer"]),
            self.weights.index.get_indexer(purchases["item"]),
        )
        np.add.at(counts, cells, 1)
        return counts[:, :-1] @ self.weights.to_numpy()


class Saved(Together):
    def save(self, folder):
        (folder / "parts").mkdir()
        (folder / "parts" / "weights.json").write_text(json.dumps(self.weights.to_dict()))

    @classmethod
    def load(cls, folder):
        model = cls()
        model.weights = pd.DataFrame(json.loads((folder / "parts" / "weights.json").read_text()))
        return model


class ById(Together):
    """It looks a customer up, and never reads the history that it is handed."""

    def fit(self, purchases, items):
        self.counts = pd.crosstab(purchases["customer"], purchases["item"]).reindex(
            columns=items, fill_value=0
        )

    def score(self, purchases, customers):
        return self.counts.loc[customers]


if __name__.startswith("whyrec_plugin"):
    whyrec.register_model("together", Saved)
