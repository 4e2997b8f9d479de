"""The Scores view: the BRIE paper's Table 2 and Figure 4 on this dataset, beside the published table."""

from typing import Any

import pandas as pd
import streamlit as st

from app.common import leaderboard, plots, tables, text, waiting
from app.photos.context import Context
from whyrec.experiments import default_models, published_figures
from whyrec.render import photo_reasons
from whyrec.render.charts import scores
from whyrec.render.charts.theme import plain


def show(context: Context, controls: Any) -> None:
    """Draw the Scores view, with its pickers in `controls`."""
    info, labels, selection = context.info, default_models.model_labels("photos"), context.selection
    with controls:
        k = int(
            selection.choose(
                "Cut-off for recall and NDCG", "k", {str(k): f"Top {k}" for k in range(1, 11)}, "10"
            )
        )
        city = selection.choose(
            "The paper’s city", "city", {city: city for city in published_figures.BRIE_TABLES}, "Barcelona"
        )
    if not (runs := [run for run in waiting.runs_for(default_models.all_configs(info)) if run]):
        return
    if runs[0].cases.empty:
        st.info(
            text.markdown(
                f"This dataset has no test case. That takes a {info.user_word} with photos of two "
                f"{info.item_word}s."
            )
        )
        return
    reports = leaderboard.reports(runs, k=k)
    table = leaderboard.ranked(reports, "mauc")
    leaderboard.verdict(table, "MAUC")
    if info.simulated:
        st.warning(
            "These people are simulated, so this says nothing of which model is better. Choose the flowers "
            "dataset for real ones.",
            icon=":material/science:",
        )
    with st.grid(2, min_column_width=420):
        leaderboard.chart(table, "MAUC", chance=0.5)
        curves = {(run.model, labels[run.model]): run.by_activity() for run in runs}
        plots.show(
            scores.by_activity(curves, plain(info.user_word)),
            "activity",
            "Median percentile against the least number of training photos",
        )

    ours, theirs = st.columns([7, 4], gap="medium")
    with ours:
        st.html(text.label(f"Measured here, on {info.name}"))
        names = {"mauc": "MAUC", f"recall@{k}": f"Recall@{k}", f"ndcg@{k}": f"NDCG@{k}"}
        rows = [
            {"Model": labels[run.model]}
            | {name: leaderboard.interval(report.loc[key]) for key, name in names.items()}
            for run, report in reports.items()
        ]
        tables.show(pd.DataFrame(rows), "scores")
        counts = reports[runs[0]]["cases"].astype(int)
        text.note("{}", photo_reasons.metrics_sentence(counts, k, info.user_word))
    with theirs:
        st.html(text.label(f"Published, on TripAdvisor in {city}"))
        columns = {"mauc": "MAUC", "recall@10": "Recall@10", "ndcg@10": "NDCG@10"}
        leaderboard.published(published_figures.BRIE_TABLES[city][list(columns)], labels, columns, 3)
        text.note(
            "From {}. Other data and another encoder, so the two tables do not compare directly.",
            published_figures.BRIE_PAPER,
        )
