"""The `popularity` baseline."""

from collections.abc import Callable
from itertools import pairwise
from typing import ClassVar

import numpy as np
import pandas as pd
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
        return self._score_facts(inputs.fact)

    def _score_facts(self, fact: Callable[[str], np.ndarray]) -> np.ndarray:
        """Return the scores of some pairs, given a function from a fact's key to its values for them."""
        recent, all_time = fact("sales_in_14_days").astype(float), fact("sales_so_far")
        return self.settings.recent * recent + (1 - self.settings.recent) * all_time

    def best(self, histories: Histories, k: int, exclude_bought: bool) -> pd.DataFrame:
        """Return what `ranking.best` does, scoring only a customer's own items and the best sellers."""
        features, sales = self.features, self.features.shop_sales(histories.day)

        def scores_of(places: np.ndarray, times: np.ndarray) -> np.ndarray:
            return self._score_facts(lambda key: times if key == "times_bought" else sales.fact(key)[places])

        times = np.zeros(len(features.catalogue), np.float32)
        order = np.argsort(-scores_of(np.arange(len(times)), times), kind="stable")
        counts = histories.counts(len(features.data.items))[:, features.catalogue]
        lists, scores = [np.zeros(0, int)], [np.zeros(0)]
        for start, stop in pairwise(counts.indptr):
            own = counts.indices[start:stop]
            times[own] = counts.data[start:stop]
            head = order[: k + len(own)]
            places = head[times[head] == 0][:k]
            if not exclude_bought:
                places = np.concatenate([places, own])
            found = scores_of(places, times[places])
            top = np.lexsort((places, -found))[:k]
            lists.append(places[top])
            scores.append(found[top])
            times[own] = 0
        rows = np.arange(len(histories)).repeat([len(places) for places in lists[1:]])
        return pd.DataFrame({"row": rows, "place": np.concatenate(lists), "score": np.concatenate(scores)})

    def explainer(self, seed: int) -> Explainer:
        return ModelAgnosticExplainer(self, seed, self.influences)

    def influences(self, history: Histories, places: np.ndarray) -> np.ndarray:
        return np.zeros((len(np.unique(history.items)), len(places)))
