"""The two obvious models, `popularity` and `buy-again`."""

from typing import ClassVar

import numpy as np
from pydantic import Field

from whyrec.data.time_windows import ProtocolSettings
from whyrec.purchases.explain.explainer import Explainer
from whyrec.purchases.explain.model_agnostic import ModelAgnosticExplainer
from whyrec.purchases.features.histories import Histories
from whyrec.purchases.features.inputs import Inputs
from whyrec.purchases.models.base import PurchaseModel


class PopularitySettings(ProtocolSettings):
    """The settings of `popularity`."""

    recent: float = Field(0.9, ge=0, le=1, description="The weight of the last 14 days against all sales")


class Popularity(PurchaseModel):
    """A model that gives everyone the same best sellers, by a mix of recent and long-run sales."""

    name = "popularity"
    label = "Popularity"
    summary = "The same best sellers for everyone, by recent and long-run sales."
    schema = PopularitySettings
    facts: ClassVar[tuple[str, ...]] = ("sales_in_14_days", "sales_so_far")

    def score(self, inputs: Inputs) -> np.ndarray:
        recent, all_time = inputs.fact("sales_in_14_days").astype(float), inputs.fact("sales_so_far")
        return self.settings.recent * recent + (1 - self.settings.recent) * all_time

    def explainer(self, seed: int) -> Explainer:
        return ModelAgnosticExplainer(self, seed, self.influences)

    def influences(self, history: Histories, places: np.ndarray) -> np.ndarray:
        return np.zeros((len(np.unique(history.items)), len(places)))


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
