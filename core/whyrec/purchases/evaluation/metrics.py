"""Ranking metrics for purchases."""

import numpy as np
import pandas as pd

from whyrec.data.time_windows import Window
from whyrec.intervals import bootstrap_mean
from whyrec.purchases.features.histories import Histories
from whyrec.purchases.models.base import PurchaseModel
from whyrec.purchases.models.ranking import scores_in_batches, top_places

CUTS = (1, 12, 100)
LIST_LENGTH = 12


def average_precision(hits: np.ndarray, bought: np.ndarray, k: int) -> np.ndarray:
    """Return each customer's AP@k as Kaggle defines it, from bool `hits` [customers, ranks].

    `bought` counts each customer's purchases. The result is NaN for one who bought nothing.
    """
    hits = hits[:, :k]
    precision = hits.cumsum(axis=1) / np.arange(1, hits.shape[1] + 1)
    return (precision * hits).sum(axis=1) / np.where(bought > 0, np.minimum(k, bought), np.nan)


def evaluate_cases(scores: np.ndarray, bought: np.ndarray, before: np.ndarray) -> pd.DataFrame:
    """Return every ranking metric for each customer, with their top list and number of purchases.

    The arguments are [customers, catalogue]: the scores, what was bought next, and what was bought before.
    """
    tops = top_places(scores, max(CUTS))
    hits, count = np.take_along_axis(bought, tops, 1), bought.sum(axis=1)
    cases = {f"map@{k}": average_precision(hits, count, k) for k in CUTS}
    cases[f"recall@{LIST_LENGTH}"] = hits[:, :LIST_LENGTH].sum(axis=1) / count

    new_tops = top_places(np.where(before, -np.inf, scores), LIST_LENGTH)
    repeats, new = bought & before, bought & ~before
    for name, wanted, lists in (("repeat", repeats, tops), ("first_time", new, new_tops)):
        found = np.take_along_axis(wanted, lists, 1)
        cases[f"{name}_map@{LIST_LENGTH}"] = average_precision(found, wanted.sum(axis=1), LIST_LENGTH)

    reciprocal = hits / np.arange(1, hits.shape[1] + 1)
    cases |= {f"paper_map@{k}": reciprocal[:, :k].sum(axis=1) / count for k in CUTS}
    return pd.DataFrame(cases).assign(bought=count, top=list(tops[:, :LIST_LENGTH]))


def evaluate_window(model: PurchaseModel, window: Window) -> pd.DataFrame:
    """Score a held-out window, and return a row of metrics for each `customer` in it."""
    histories = Histories.before(model.features.data, window.customers, window.start)
    before = model.features.bought_before(histories)
    parts = [
        evaluate_cases(scores, window.bought[rows].toarray() > 0, before[rows].toarray() > 0)
        for rows, scores in scores_in_batches(model, histories)
    ]
    if not parts:
        nobody = np.zeros((0, 1), bool)
        parts = [evaluate_cases(np.zeros((0, 1)), nobody, nobody)]
    return pd.concat(parts, ignore_index=True).assign(customer=window.customers)


def evaluate_test(model: PurchaseModel) -> pd.DataFrame:
    return evaluate_window(model, model.test_window())


def _metric_names(cases: pd.DataFrame) -> list[str]:
    return [name for name in cases if "@" in name]


def _weights(cases: pd.DataFrame, name: str) -> pd.Series:
    """Return each case's weight in a metric's mean: its purchases for the paper's variant, else 1 or 0."""
    return cases["bought"] if name.startswith("paper_") else cases[name].notna().astype(int)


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
