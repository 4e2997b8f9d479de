"""A fitted purchase model at work: from histories to scores, lists and metrics."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from whyrec.purchases.evaluation import metrics
from whyrec.purchases.features.histories import Histories
from whyrec.purchases.features.inputs import Features
from whyrec.purchases.features.protocol import Window
from whyrec.purchases.models.base import PurchaseModel

# Pairs scored at once. Facts take about 100 bytes a pair and should stay in cache; bare scores take 4.
_FACT_PAIRS = 1 << 16
_BARE_PAIRS = 1 << 24


class Recommender:
    def __init__(self, model: PurchaseModel, features: Features) -> None:
        self.model, self.features = model, features

    def scores(self, histories: Histories) -> Iterator[tuple[slice, np.ndarray]]:
        """Scores [customers, catalogue], a few customers at a time."""
        pairs = _FACT_PAIRS if self.features.has_facts else _BARE_PAIRS
        step = max(8, min(4096, pairs // len(self.features.catalogue)))
        for start in range(0, len(histories), step):
            yield (
                slice(start, start + step),
                self.model.score(self.features.inputs(histories.slice(start, start + step))),
            )

    def top(self, histories: Histories, k: int, exclude_bought: bool = False) -> pd.DataFrame:
        """[row, place, score]: up to k catalogue places for each row of `histories`, best first."""
        before = self.features.bought_before(histories) if exclude_bought else None
        parts = []
        for rows, scores in self.scores(histories):
            if before is not None:
                scores = np.where(before[rows].toarray(), -np.inf, scores)
            tops = metrics.top_places(scores, k)
            best = np.take_along_axis(scores, tops, 1)
            kept = np.isfinite(best)
            parts.append(
                pd.DataFrame(
                    {"row": rows.start + kept.nonzero()[0], "place": tops[kept], "score": best[kept]}
                )
            )
        return pd.concat(parts, ignore_index=True)

    def judge(self, window: Window) -> pd.DataFrame:
        """`metrics.judge` for a held-out window, with each row's `customer`."""
        histories = Histories.of(self.features.data, window.customers, window.start)
        before = self.features.bought_before(histories)
        parts = [
            metrics.judge(scores, window.bought[rows].toarray() > 0, before[rows].toarray() > 0)
            for rows, scores in self.scores(histories)
        ]
        nobody = np.zeros((0, 1), bool)
        cases = (
            pd.concat(parts, ignore_index=True) if parts else metrics.judge(np.zeros((0, 1)), nobody, nobody)
        )
        return cases.assign(customer=window.customers)
