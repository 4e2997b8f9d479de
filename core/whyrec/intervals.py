"""Uncertainty of a mean, by resampling people."""

import numpy as np
import pandas as pd

RESAMPLES = 1000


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
    draws = np.array(
        [np.bincount(rng.integers(count, size=count), minlength=count) @ totals for _ in range(RESAMPLES)]
    )
    low, high = np.quantile(draws[:, 0] / draws[:, 1], [0.025, 0.975])
    return float(low), float(high)
