"""Ranking metrics for purchases."""

import numpy as np
import pandas as pd
from scipy import sparse

from whyrec.data.time_windows import Window
from whyrec.intervals import bootstrap_mean
from whyrec.purchases.features.histories import Histories
from whyrec.purchases.models.base import PurchaseModel
from whyrec.purchases.models.ranking import best_and_new

CUTS = (1, 12, 100)
LIST_LENGTH = 12


def average_precision(hits: np.ndarray, bought: np.ndarray, k: int) -> np.ndarray:
    """Return each customer's AP@k as Kaggle defines it, from bool `hits` [customers, ranks].

    `bought` counts each customer's purchases. The result is NaN for one who bought nothing.
    """
    hits = hits[:, :k]
    precision = hits.cumsum(axis=1) / np.arange(1, hits.shape[1] + 1)
    return (precision * hits).sum(axis=1) / np.where(bought > 0, np.minimum(k, bought), np.nan)


def _row_counts(matrix: sparse.csr_array) -> np.ndarray:
    return matrix.sum(axis=1).astype(int)


def _as_table(lists: pd.DataFrame, customers: int, length: int) -> np.ndarray:
    """Turn lists of [row, place] into places [customers, ranks], with -1 where a list has ended."""
    rows = lists["row"].to_numpy(int)
    ranks = np.arange(len(rows)) - np.searchsorted(rows, rows)
    table = np.full((customers, length), -1)
    table[rows[ranks < length], ranks[ranks < length]] = lists["place"].to_numpy()[ranks < length]
    return table


def evaluate_lists(
    catalogue: np.ndarray, window: Window, histories: Histories, lists: pd.DataFrame, new_lists: pd.DataFrame
) -> pd.DataFrame:
    """Return every ranking metric for each `customer` of a window, with their `top` list.

    The lists are [row, place], best first for each row. `new_lists` leave out what was bought before. A
    purchase outside the catalogue is a miss, except in the paper's metric, which leaves it out.
    """
    customers, bought = len(window.customers), window.counted
    tops, new_tops = _as_table(lists, customers, max(CUTS)), _as_table(new_lists, customers, LIST_LENGTH)

    def hits_among(wanted: sparse.csr_array, places: np.ndarray) -> np.ndarray:
        hits = places >= 0
        if hits.any():
            hits[places >= 0] = wanted[hits.nonzero()[0], catalogue[places[hits]]] > 0
        return hits

    hits, count = hits_among(bought, tops), _row_counts(bought)
    cases = {f"map@{k}": average_precision(hits, count, k) for k in CUTS}
    cases[f"recall@{LIST_LENGTH}"] = hits[:, :LIST_LENGTH].sum(axis=1) / count

    repeats = bought * histories.matrix(bought.shape[1])
    for name, wanted, places in (("repeat", repeats, tops), ("first_time", bought - repeats, new_tops)):
        found, most = hits_among(wanted, places[:, :LIST_LENGTH]), _row_counts(wanted)
        cases[f"{name}_map@{LIST_LENGTH}"] = average_precision(found, most, LIST_LENGTH)

    reciprocal, ranked = hits / np.arange(1, hits.shape[1] + 1), _row_counts(bought[:, catalogue])
    for k in CUTS:
        cases[f"paper_map@{k}"] = reciprocal[:, :k].sum(axis=1) / np.where(ranked > 0, ranked, np.nan)
    top = pd.Series([row[row >= 0] for row in tops[:, :LIST_LENGTH]], dtype=object)
    return pd.DataFrame(cases).assign(bought=count, in_catalogue=ranked, top=top, customer=window.customers)


def evaluate_window(model: PurchaseModel, window: Window) -> pd.DataFrame:
    """Score a held-out window, and return a row of metrics for each `customer` in it."""
    histories = Histories.before(model.features.data, window.customers, window.start)
    lists = new_lists = pd.DataFrame({"row": [], "place": []})
    if len(histories):
        lists, new_lists = best_and_new(model, histories, max(CUTS), LIST_LENGTH)
    return evaluate_lists(model.features.catalogue, window, histories, lists, new_lists)


def evaluate_test(model: PurchaseModel) -> pd.DataFrame:
    return evaluate_window(model, model.test_window())


def _metric_names(cases: pd.DataFrame) -> list[str]:
    return [name for name in cases if "@" in name]


def _weights(cases: pd.DataFrame, name: str) -> pd.Series:
    """Return each case's weight in a mean: its catalogue purchases for the paper's metric, else 1 or 0."""
    if name.startswith("paper_"):
        # A run that counted only the catalogue's purchases has no column of its own for them.
        return cases.get("in_catalogue", cases["bought"])
    return cases[name].notna().astype(int)


def summarise(cases: pd.DataFrame, catalogue_size: int) -> dict[str, float]:
    """Return each metric's mean over `cases`, and the share of the catalogue that their lists cover."""
    means = {}
    for name in _metric_names(cases):
        weights = _weights(cases, name)
        means[name] = float((cases[name] * weights).sum() / weights.sum()) if weights.any() else np.nan
    shown = len(np.unique(np.concatenate(cases["top"].tolist()))) if len(cases) else np.nan
    return means | {f"coverage@{LIST_LENGTH}": shown / catalogue_size}


def report(cases: pd.DataFrame) -> pd.DataFrame:
    """Return [value, low, high, cases] for each metric, with a 95% interval from resampling customers."""
    rows = {}
    for name in _metric_names(cases):
        values = cases[name].repeat(_weights(cases, name))
        rows[name] = bootstrap_mean(values.reset_index(drop=True), pd.Series(values.index))
    return pd.DataFrame.from_dict(rows, orient="index")
