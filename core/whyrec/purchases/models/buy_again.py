"""The customer's own most bought items."""

import numpy as np

from whyrec.purchases.features.histories import Histories
from whyrec.purchases.features.inputs import Inputs
from whyrec.purchases.models.popularity import Popularity


class BuyAgain(Popularity):
    name = "buy-again"
    label = "Buy again"
    summary = "What this customer bought most often, then the best sellers."
    facts = ("times_bought", *Popularity.facts)

    def score(self, inputs: Inputs) -> np.ndarray:
        # Popularity is a percentage, so this part never outweighs one purchase.
        return inputs.fact("times_bought") + super().score(inputs) / 101

    def influences(self, history: Histories, places: np.ndarray) -> np.ndarray:
        items, times = np.unique(history.items, return_counts=True)
        return np.where(items[:, None] == self.features.catalogue[places], times[:, None], 0.0)
