"""What the two leaderboards share: intervals as a table, a chart and a verdict."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
import streamlit as st

from app.common import plots, tables, text, waiting
from whyrec.render.charts import scores


@st.cache_data(show_spinner="Resampling for intervals", max_entries=200)
def _report(run_id: str, options: dict[str, Any]) -> pd.DataFrame:
    return waiting.load_run(run_id).evaluate(**options)


def reports(runs: Sequence[Any], **options: Any) -> dict[Any, pd.DataFrame]:
    return {run: _report(run.id, options) for run in runs}


def ranked(reports: Mapping[Any, pd.DataFrame], metric: str) -> pd.DataFrame:
    """[run, model, label, value, low, high, cases], best first."""
    rows = [
        {"run": run, "model": run.model, "label": run.config.label, **report.loc[metric]}
        for run, report in reports.items()
    ]
    return pd.DataFrame(rows).sort_values("value", ascending=False, kind="stable", ignore_index=True)


def verdict(table: pd.DataFrame, metric: str, plainly: str = "") -> None:
    best = table.iloc[0]
    close = table["label"][1:][table["high"][1:] >= best["low"]].tolist()
    others = "; ".join(close) if len(close) <= 2 else f"{len(close)} others"
    doubt = f" Its interval overlaps with {others}, so the order is not certain." if close else ""
    template = "{}<b>{}</b> has the highest {}, <b>{}</b>.{}"
    text.lead(template, plainly, best["label"], metric, f"{best['value']:.3f}", doubt, terms=metric)


def chart(table: pd.DataFrame, metric: str, chance: float | None = None) -> None:
    plots.show(
        scores.intervals(table, f"{metric} on the test data", metric, chance),
        "intervals",
        f"Each model's {metric} with its interval",
    )


def interval(row: pd.Series) -> str:
    return "no cases" if not row["cases"] else f"{row['value']:.3f} ({row['low']:.3f}–{row['high']:.3f})"


def published(
    table: pd.DataFrame, labels: Mapping[str, str], columns: Mapping[str, str], digits: int
) -> None:
    shown = table.rename(index=labels, columns=columns).map(lambda value: f"{value:.{digits}f}")
    tables.show(shown.rename_axis("Model").reset_index(), "published-figures")
