"""A purchase run's main test figures, each with what a reader needs in order to judge it."""

from collections.abc import Mapping

import pandas as pd

from whyrec.intervals import bootstrap_mean

# For each metric: its `value`, `low`, `high` and `cases`, and each baseline's value by its name.
Figures = dict[str, dict[str, float]]
# The main metrics, with the purchases that each counts.
MAIN_METRICS = {
    "map@12": "all purchases",
    "repeat_map@12": "repeat purchases",
    "first_time_map@12": "first-time purchases",
}
BASELINE_LABELS = {"buy-again": "Buy again", "popularity": "Popularity"}
CATALOGUE_ONLY = (
    "An earlier release counted only purchases of the catalogue’s items, so this does not compare with a new "
    "run’s figures."
)


def measure_figures(cases: pd.DataFrame) -> Figures:
    """Return each main metric's mean over some test cases, its 95% interval, and its number of customers."""
    return {metric: bootstrap_mean(cases[metric], cases["customer"]) for metric in MAIN_METRICS}


def returning_customers(count: float) -> str:
    return f"{count:,.0f} returning customer{'s' * (count != 1)}"


def baseline_scores(figure: Mapping[str, float]) -> str:
    """Word the baselines' values in a figure, as "0.229 for Buy again and ...", or "" if it has none."""
    return " and ".join(
        f"{figure[name]:.3f} for {label}" for name, label in BASELINE_LABELS.items() if name in figure
    )


def figure_words(figure: Mapping[str, float]) -> str:
    """Word a figure with its interval, its customers and the baselines, to follow "MAP@12 is"."""
    if not figure["cases"]:
        return "not known, since no returning customer made such a purchase"
    words = (
        f"{figure['value']:.3f} (95% interval {figure['low']:.3f} to {figure['high']:.3f}) over "
        f"{returning_customers(figure['cases'])}"
    )
    return f"{words}, against {baselines}" if (baselines := baseline_scores(figure)) else words


def figure_columns(figure: Mapping[str, float]) -> dict[str, float]:
    """Return what stands beside a figure in a table: `low`, `high`, `customers` and each baseline's value."""
    return {"customers" if key == "cases" else key: value for key, value in figure.items() if key != "value"}
