"""The `buy-again` baseline."""

import numpy as np

from whyrec.purchases.features.histories import Histories
from whyrec.purchases.features.inputs import Inputs
from whyrec.purchases.models.popularity import Popularity


class BuyAgain(Popularity):
    """A model that ranks by how often the customer has bought each item, and then by popularity."""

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
