"""The models compared on a dataset: a leaderboard for each contest, and what a switch would lose."""

from typing import Any

import pandas as pd
import streamlit as st

from app.common import leaderboard, tables, text, waiting
from app.common.purchase_pickers import Context
from app.recommendations import compare_runs
from whyrec import DatasetInfo, PurchaseRun, jobs
from whyrec.experiments import (
    FULL_INPUT_GROUP,
    default_models,
    external_runs,
    published_figures,
    split_by_group,
)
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
    """Show today's leaderboard beside a switch between two models, and then the paper's contest."""
    info, names = context.info, {key: name for key, (name, _) in METRICS.items()}
    with controls:
        metric = context.selection.choose("Metric", "metric", names, "map@12")
    board, switch = st.columns(2, gap="large")
    compare_runs.show(context, controls, switch)
    configs = default_models.all_configs(info)
    with board:
        chart = st.container()
        runs = [run for run in waiting.runs_for(configs, jobs.SPARE_TIME, "leaderboard") if run]
    is_whole = len(runs) == len(configs)
    runs += external_runs.list_comparable(info, jobs.shared_run)
    tables_by_group = {
        group: leaderboard.ranked(leaderboard.reports(members), metric)
        for group, members in split_by_group(runs).items()
    }
    if (today := tables_by_group.get(FULL_INPUT_GROUP)) is None:
        return
    if not today["cases"][0]:
        text.lead("No customer in the test window counts toward {}.", names[metric])
        return
    opening = "" if is_whole else "Of the models that have trained so far, "
    leaderboard.verdict(today, names[metric], opening)
    with chart:
        leaderboard.chart(today, FULL_INPUT_GROUP, names[metric])
        text.note(
            "{} The test window is the last {} days, and {} count here; intervals resample them. {}",
            METRICS[metric][1],
            runs[0].settings["window"],
            text.count(int(today["cases"][0]), "returning customer"),
            costs.caveats(runs),
        )
        _show_own_models_notes(info, runs)
    for group, table in tables_by_group.items():
        st.subheader(f"{group.title}, measured on {text.markdown(info.name)}", anchor=False)
        text.note("{} Scores compare only within a contest.", group.about(info.kind))
        _show_table(table, metric, f"leaderboard-{group.key}")
    st.subheader("Published, on H&M’s data", anchor=False)
    leaderboard.published(published_figures.TSETLIN_TABLE, default_models.model_labels("purchases"), names, 4)
    text.note(
        "From {}. Other data and another protocol, so it does not compare directly with the tables above.",
        published_figures.TSETLIN_PAPER,
    )


def _show_own_models_notes(info: DatasetInfo, runs: list[PurchaseRun]) -> None:
    """Give imported lists' warnings, and name the user's own runs that are too old to be compared."""
    for run in runs:
        if run.imported and run.warnings:
            text.note("<b>{}</b> is imported lists. {}", run.label, " ".join(run.warnings))
    for run in external_runs.list_stored(info, jobs.shared_run):
        if run.config.dataset != info:
            text.note(
                "<b>{}</b> was judged on earlier sales, so newer lists must be imported to put it here.",
                run.label,
            )


def _show_table(ranked: pd.DataFrame, metric: str, name: str) -> None:
    """Show the main test metrics of one contest's runs, and the chosen `metric`."""
    rows = [
        {"Model": row.label}
        | {METRICS[key][0]: row.run.metrics[key] for key in dict.fromkeys([*_COLUMNS, metric])}
        | {"Coverage@12": row.run.metrics["coverage@12"]}
        for row in ranked.itertuples()
    ]
    meanings = [*METRICS.values(), ("Coverage@12", "The share of the catalogue in anyone’s top 12.")]
    formats = {
        title: st.column_config.NumberColumn(format="%.3f", help=meaning) for title, meaning in meanings
    }
    tables.show(pd.DataFrame(rows), name, height="content", column_config=formats)
