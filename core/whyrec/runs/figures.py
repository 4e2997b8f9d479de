"""A purchase run's main test figures, each with what a reader needs in order to judge it."""

import pandas as pd

from whyrec.intervals import bootstrap_mean

# For each metric: its `value`, `low`, `high` and `cases`, and each baseline's value by its name.
Figures = dict[str, dict[str, float]]
MAIN_METRICS = ("map@12", "repeat_map@12", "first_time_map@12")


def measure_figures(cases: pd.DataFrame) -> Figures:
    """Return each main metric's mean over some test cases, its 95% interval, and its number of customers."""
    return {metric: bootstrap_mean(cases[metric], cases["customer"]) for metric in MAIN_METRICS}
