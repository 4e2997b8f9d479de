"""Scoring the whole catalogue for many customers, and taking each one's top items."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from whyrec.purchases.features.histories import Histories
from whyrec.purchases.models.base import PurchaseModel

# Pairs scored at once. Facts take about 100 bytes a pair and should stay in cache; bare scores take 4.
_FACT_PAIRS = 1 << 16
_BARE_PAIRS = 1 << 24


def scores_in_batches(model: PurchaseModel, histories: Histories) -> Iterator[tuple[slice, np.ndarray]]:
    """Yield slices of the rows of `histories`, each with its scores [customers, catalogue]."""
    features = model.features
    pairs = _FACT_PAIRS if features.has_facts else _BARE_PAIRS
    step = max(8, min(4096, pairs // len(features.catalogue)))
    for start in range(0, len(histories), step):
        inputs = features.inputs(histories.slice(start, start + step))
        yield slice(start, start + step), model.score(inputs)


def top_places(scores: np.ndarray, k: int) -> np.ndarray:
    """Return each row's k highest-scoring columns, best first. Equal scores keep their column order."""
    k = min(k, scores.shape[1])
    bar = np.partition(scores, -k, axis=1)[:, -k, None]
    tops = np.empty((len(scores), k), np.int64)
    for row, (values, reach) in enumerate(zip(scores, scores >= bar)):
        places = np.flatnonzero(reach)
        tops[row] = places[np.argsort(-values[places], kind="stable")[:k]]
    return tops


def best(model: PurchaseModel, histories: Histories, k: int, exclude_bought: bool) -> pd.DataFrame:
    """Return up to k catalogue places for each row of `histories`, best first, as [row, place, score]."""
    before = model.features.bought_before(histories) if exclude_bought else None
    parts = []
    for rows, scores in scores_in_batches(model, histories):
        if before is not None:
            scores = np.where(before[rows].toarray(), -np.inf, scores)
        places = top_places(scores, k)
        top_scores = np.take_along_axis(scores, places, 1)
        kept = np.isfinite(top_scores)
        batch_rows, _ = kept.nonzero()
        found = {"row": rows.start + batch_rows, "place": places[kept], "score": top_scores[kept]}
        parts.append(pd.DataFrame(found))
    return pd.concat(parts, ignore_index=True)
