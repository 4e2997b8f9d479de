"""Finding many customers' top items: from a shared order where a model has one, or by scoring everything."""

from collections.abc import Iterator
from itertools import starmap

import numpy as np
import pandas as pd
from scipy import sparse

from whyrec.purchases.features.histories import Histories
from whyrec.purchases.models.base import PurchaseModel
from whyrec.purchases.models.shared_order import has_shared_order, shared_order

# Pairs scored at once. Facts take about 100 bytes a pair and should stay in cache; bare scores take 4.
_FACT_PAIRS = 1 << 16
_BARE_PAIRS = 1 << 24
# Customers ranked at once from a shared order. Each may reach thousands of items.
_CUSTOMERS = 1024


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


def best(
    model: PurchaseModel,
    histories: Histories,
    k: int,
    exclude_bought: bool,
    barred: sparse.csr_array | None = None,
    allowed: np.ndarray | None = None,
) -> pd.DataFrame:
    """Return up to k catalogue places for each row of `histories`, best first, as [row, place, score].

    Equal scores keep the catalogue's order. `barred` [customers, catalogue] is nonzero for what a customer
    may not be offered, and `allowed` masks the places that anyone may.
    """
    size = len(model.features.catalogue)
    allowed = np.ones(size, bool) if allowed is None else allowed
    barred = sparse.csr_array((len(histories), size), dtype=bool) if barred is None else barred != 0
    if exclude_bought:
        barred = barred + (model.features.bought_before(histories) != 0)
    tops = _from_shared_order if has_shared_order(model) else _from_all_scores
    return pd.concat(starmap(_as_table, tops(model, histories, k, allowed, barred)), ignore_index=True)


def best_and_new(
    model: PurchaseModel, histories: Histories, k: int, new_k: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the `best` k of all items and the best `new_k` never bought, scoring everything at most once."""
    if has_shared_order(model):
        return best(model, histories, k, False), best(model, histories, new_k, True)
    before, lists, new_lists = model.features.bought_before(histories), [], []
    for rows, scores in scores_in_batches(model, histories):
        lists.append(_as_table(rows.start, *_top(scores, k)))
        new_lists.append(
            _as_table(rows.start, *_top(np.where(before[rows].toarray(), -np.inf, scores), new_k))
        )
    return pd.concat(lists, ignore_index=True), pd.concat(new_lists, ignore_index=True)


def _top(scores: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    places = top_places(scores, k)
    return places, np.take_along_axis(scores, places, 1)


def _as_table(first_row: int, places: np.ndarray, scores: np.ndarray) -> pd.DataFrame:
    """Tabulate a batch's top places and scores [customers, k], without those that are barred."""
    kept = np.isfinite(scores)
    return pd.DataFrame({"row": first_row + kept.nonzero()[0], "place": places[kept], "score": scores[kept]})


def _from_shared_order(
    model: PurchaseModel, histories: Histories, k: int, allowed: np.ndarray, barred: sparse.csr_array
) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
    """Yield each batch's first row, and its top places and their scores [customers, k]."""
    order = shared_order(model, histories.day)
    for start in range(0, len(histories), _CUSTOMERS):
        stop = start + _CUSTOMERS
        yield start, *order.top(histories.slice(start, stop), k, allowed, barred[start:stop])


def _from_all_scores(
    model: PurchaseModel, histories: Histories, k: int, allowed: np.ndarray, barred: sparse.csr_array
) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
    """Yield the same as `_from_shared_order`, for any model."""
    for rows, scores in scores_in_batches(model, histories):
        if barred.nnz or not allowed.all():
            scores = np.where(allowed & ~barred[rows].toarray(), scores, -np.inf)
        yield rows.start, *_top(scores, k)
