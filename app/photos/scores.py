"""The Scores view: the BRIE paper's Table 2 and Figure 4 on this dataset, beside the published table."""

from typing import Any

import pandas as pd
import streamlit as st
from markupsafe import Markup

from app.common import leaderboard, plots, tables, text, waiting
from app.photos.context import Context
from whyrec.experiments import default_models, published_figures
from whyrec.render.charts import scores
from whyrec.render.charts.theme import plain
from whyrec.render.photos import photo_reasons

# What each kind of model reads.
INPUTS = {"full": "full inputs", "paper": "the paper’s inputs"}


def show(context: Context, controls: Any) -> None:
    """Draw the Scores view, with its pickers in `controls`."""
    info, labels, selection = context.info, default_models.model_labels("photos"), context.selection
    with controls:
        k = int(selection.choose("Recall and NDCG of", "k", {str(k): f"Top {k}" for k in range(1, 11)}, "10"))
        city = selection.choose(
            "The paper’s city", "city", {city: city for city in published_figures.BRIE_TABLES}, "Barcelona"
        )
    answer, configs = st.container(), default_models.all_configs(info)
    if not (runs := [run for run in waiting.runs_for(configs) if run]):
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
    inputs = table["run"].map(lambda run: run.config.input_kind)
    groups = {kind: table[inputs == kind] for kind in INPUTS if (inputs == kind).any()}
    with answer:
        if len(runs) < len(configs):
            text.lead(
                "{} of {} models have trained. No winner is named until all have.", len(runs), len(configs)
            )
        else:
            text.lead("{}", text.join((_verdict(*group) for group in groups.items()), " "), terms="MAUC")
    if info.simulated:
        text.note(
            "<b>These {}s are simulated</b>, so this says nothing of which model is better. Choose the "
            "flowers dataset for real people.",
            info.user_word,
        )
    with st.grid(2, min_column_width=420):
        for kind, members in groups.items():
            title = f"With {INPUTS[kind]}"
            chart = scores.intervals(members, title, "MAUC", 0.5)
            chart.update_xaxes(range=[min(0.5, table["low"].min()) - 0.02, table["high"].max() + 0.02])
            chart.update_yaxes(range=[-0.6, len(members) - 0.4])
            plots.show(chart, f"intervals-{kind}", f"{title}: each one's MAUC with its interval")

    ours, theirs = st.columns([2, 1], gap="medium")
    with ours:
        st.html(text.label(f"Measured here, on {info.name}"))
        names = {"mauc": "MAUC", f"recall@{k}": f"Recall@{k}", f"ndcg@{k}": f"NDCG@{k}"}
        rows = [
            {"Model": run.label, "Inputs": text.sentence(kind)}
            | {name: leaderboard.interval(reports[run].loc[key]) for key, name in names.items()}
            for kind, members in groups.items()
            for run in members["run"]
        ]
        tables.show(pd.DataFrame(rows), "scores")
        counts = reports[runs[0]]["cases"].astype(int)
        text.note("{}", photo_reasons.metrics_sentence(counts, k, info.user_word))
        text.note("{}", photo_reasons.views_sentence(context.data))
    with theirs:
        st.html(text.label(f"Published, on TripAdvisor in {city}"))
        columns = {"mauc": "MAUC", "recall@10": "Recall@10", "ndcg@10": "NDCG@10"}
        leaderboard.published(published_figures.BRIE_TABLES[city][list(columns)], labels, columns, 3)
        text.note(
            "From {}. Other data and another encoder, so the two tables do not compare directly.",
            published_figures.BRIE_PAPER,
        )
    curves = {(run.model, run.label): run.by_activity() for run in runs}
    alt = "Median percentile against the least number of training photos"
    plots.show(scores.by_activity(curves, plain(info.user_word)), "activity", alt)


def _verdict(kind: str, table: pd.DataFrame) -> Markup:
    """Name the best of the models that read one kind of input, and say if another is too close to call."""
    best = table.iloc[0]
    doubt = text.only_if((table["high"].iloc[1:] >= best["low"]).any(), ", by too little to be sure")
    template = "With {}, <b>{}</b> has the highest MAUC, <b>{}</b>{}."
    return text.fill(template, INPUTS[kind], best["run"].model_label, f"{best['value']:.3f}", doubt)
