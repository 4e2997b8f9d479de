"""What the photo and purchase leaderboards share: a table of intervals, a chart and a verdict."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
import streamlit as st

from app.common import plots, tables, text
from whyrec import jobs
from whyrec.experiments import ComparisonGroup
from whyrec.render.charts import scores


@st.cache_data(show_spinner="Resampling for intervals", max_entries=200)
def _report(run_id: str, options: dict[str, Any]) -> pd.DataFrame:
    """Return a stored run's test metrics with intervals, from a cache."""
    return jobs.shared_run(run_id).evaluate(**options)


def reports(runs: Sequence[Any], **options: Any) -> dict[Any, pd.DataFrame]:
    """Return each run's table of test metrics with intervals. `options` go to `run.evaluate`."""
    return {run: _report(run.id, options) for run in runs}


def ranked(reports: Mapping[Any, pd.DataFrame], metric: str) -> pd.DataFrame:
    """Rank the runs by one metric, best first, as [run, model, label, value, low, high, cases]."""
    rows = [
        {"run": run, "model": run.model, "label": run.label, **report.loc[metric]}
        for run, report in reports.items()
    ]
    return pd.DataFrame(rows).sort_values("value", ascending=False, kind="stable", ignore_index=True)


def verdict(table: pd.DataFrame, metric: str, opening: str = "") -> None:
    """Show a sentence that names the best model and any that are too close to call, after `opening`."""
    best = table.iloc[0]
    close = table["label"][1:][table["high"][1:] >= best["low"]].tolist()
    others = "; ".join(close) if len(close) <= 2 else f"{len(close)} others"
    doubt = f" Its interval overlaps with {others}, so the order is not certain." if close else ""
    template = "{}<b>{}</b> has the highest {}, <b>{}</b>.{}"
    text.lead(template, opening, best["label"], metric, f"{best['value']:.3f}", doubt, terms=metric)


def chart(table: pd.DataFrame, group: ComparisonGroup, metric: str) -> None:
    """Show the score of each model in a contest, with its interval."""
    figure = scores.intervals(table, f"{group.title}: {metric} on the test data", metric)
    plots.show(figure, f"intervals-{group.key}", f"Each model's {metric} with its interval")


def interval(row: pd.Series) -> str:
    """Format a metric with its interval, such as "0.712 (0.690–0.731)"."""
    return "no cases" if not row["cases"] else f"{row['value']:.3f} ({row['low']:.3f}–{row['high']:.3f})"


def published(
    table: pd.DataFrame, labels: Mapping[str, str], columns: Mapping[str, str], digits: int
) -> None:
    """Show a table of a paper's figures, with our names for its models and columns."""
    shown = table.rename(index=labels, columns=columns).map(lambda value: f"{value:.{digits}f}")
    tables.show(shown.rename_axis("Model").reset_index(), "published-figures")
