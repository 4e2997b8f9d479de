"""The Tsetlin paper's Table 2 for the dataset in hand, beside the published table."""

from typing import Any

import pandas as pd
import streamlit as st

from app.common import first_launch, leaderboard, tables, text, waiting
from app.common.purchase_pickers import Context
from whyrec import jobs
from whyrec.experiments import default_models, external_runs, published_figures
from whyrec.render import costs

METRICS = {
    "map@12": ("MAP@12", "Mean average precision of each customer’s top 12, as Kaggle defines it."),
    "map@1": ("MAP@1", "How often the first item was bought."),
    "map@100": ("MAP@100", "Mean average precision of each customer’s top 100."),
    "recall@12": ("Recall@12", "The share of a customer’s purchases that were in their top 12."),
    "repeat_map@12": ("Repeat MAP@12", "The same list, judged only by items that they had bought before."),
    "first_time_map@12": (
        "First-time MAP@12",
        "The list without what they had bought, judged by first-time purchases.",
    ),
    "paper_map@1": (
        "Paper’s MAP@1",
        "The share of purchases from the model’s catalogue that were ranked first.",
    ),
    "paper_map@12": (
        "Paper’s MAP@12",
        "The mean reciprocal rank of each catalogue purchase, or 0 beyond rank 12.",
    ),
    "paper_map@100": (
        "Paper’s MAP@100",
        "The mean reciprocal rank of each catalogue purchase, or 0 beyond rank 100.",
    ),
}
_COLUMNS = ("map@1", "map@12", "map@100", "recall@12", "repeat_map@12", "first_time_map@12", "paper_map@12")


def show(context: Context, controls: Any) -> None:
    """Show every model's test metrics on this dataset, above the paper's."""
    info, names = context.info, {key: name for key, (name, _) in METRICS.items()}
    with controls:
        metric = context.selection.choose("Metric", "metric", names, "map@12")
    if not (
        runs := [
            run for run in waiting.runs_for(default_models.all_configs(info), first_launch.BACKGROUND) if run
        ]
    ):
        return
    runs += external_runs.list_comparable(info, jobs.shared_run)
    table = leaderboard.ranked(leaderboard.reports(runs), metric)
    if not table["cases"][0]:
        st.info("No customer in the test window counts toward this metric.")
        return
    plainly = text.fill(
        "For <b>{} in 100</b> returning customers, {}’s first suggestion was bought. ",
        round(100 * table["run"][0].metrics["map@1"]),
        table["label"][0],
    )
    leaderboard.verdict(table, names[metric], plainly)
    leaderboard.chart(table, names[metric])
    text.note(
        "{} The test window is the last {} days, and {} count here; intervals resample them. {}",
        METRICS[metric][1],
        runs[0].settings["window"],
        text.count(int(table["cases"][0]), "returning customer"),
        costs.caveats(runs),
    )

    for run in runs:
        if run.imported and run.warnings:
            text.note("<b>{}</b> is imported lists. {}", run.label, " ".join(run.warnings))
    for run in external_runs.list_stored(info, jobs.shared_run):
        if run.config.dataset != info:
            text.note(
                "<b>{}</b> was judged on earlier sales, so newer lists must be imported to put it here.",
                run.label,
            )
    st.html(text.label(f"Measured here, on {info.name}"))
    rows = [
        {"Model": row.label}
        | {names[key]: row.run.metrics[key] for key in dict.fromkeys([*_COLUMNS, metric])}
        | {"Coverage@12": row.run.metrics["coverage@12"]}
        for row in table.itertuples()
    ]
    formats = {
        name: st.column_config.NumberColumn(format="%.3f", help=meaning) for name, meaning in METRICS.values()
    }
    formats["Coverage@12"] = st.column_config.NumberColumn(
        format="%.3f", help="The share of the catalogue in anyone’s top 12."
    )
    tables.show(pd.DataFrame(rows), "leaderboard", height="content", column_config=formats)
    st.html(text.label("Published, on H&M’s data"))
    leaderboard.published(published_figures.TSETLIN_TABLE, default_models.model_labels("purchases"), names, 4)
    text.note(
        "From {}. Other data and another protocol, so the two tables do not compare directly.",
        published_figures.TSETLIN_PAPER,
    )
