"""Uncertainty of a mean, by resampling people."""

import numpy as np
import pandas as pd

RESAMPLES = 1000
_DRAWS_AT_ONCE = 1 << 16


def bootstrap_mean(values: pd.Series, people: pd.Series) -> dict[str, float]:
    """Return the mean of the values that are not NaN, with a 95% interval from resampling people."""
    totals = values.dropna().groupby(people).agg(["sum", "count"]).to_numpy(float)
    if not len(totals):
        return {"value": np.nan, "low": np.nan, "high": np.nan, "cases": 0}
    low, high = ratio_interval(totals)
    return {
        "value": float(values.mean()),
        "low": low,
        "high": high,
        "cases": int(values.count()),
    }


def ratio_interval(totals: np.ndarray) -> tuple[float, float]:
    """Return a 95% interval for the first column's sum over the second's, from a row for each person."""
    rng, count = np.random.default_rng(0), len(totals)
    batch, sums = max(1, _DRAWS_AT_ONCE // max(1, count)), []
    for done in range(0, RESAMPLES, batch):
        drawn = rng.integers(count, size=(min(batch, RESAMPLES - done), count))
        # Each resample counts its people in a range of its own.
        drawn += count * np.arange(len(drawn))[:, None]
        times = np.bincount(drawn.ravel(), minlength=drawn.size).reshape(len(drawn), 1, count)
        sums.append((times @ totals)[:, 0])
    draws = np.concatenate(sums)
    low, high = np.quantile(draws[:, 0] / draws[:, 1], [0.025, 0.975])
    return float(low), float(high)
