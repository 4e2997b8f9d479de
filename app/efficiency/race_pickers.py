"""Choosing a stored race, and starting a new one."""

from datetime import datetime

import streamlit as st

from app.common import text
from app.common.selection import Selection
from app.common.url_state import visit
from app.efficiency import snapshots
from whyrec import DatasetInfo, RunConfig, jobs
from whyrec.experiments import (
    ComparisonGroup,
    TrainingSeries,
    comparison_group_of,
    default_models,
    list_races,
    plan_race,
)
from whyrec.render.default_examples import example_race

STORED_RUNS = "stored"


def running_race() -> TrainingSeries | None:
    """Return the race that is waiting or under way, if there is one."""
    active = {status.id for status in jobs.unfinished(jobs.RunSeries)}
    return next((series for series in list_races() if series.id in active), None)


def choose_race(selection: Selection, info: DatasetInfo, group: ComparisonGroup) -> TrainingSeries | None:
    """Show a picker of a contest's races, which starts on the latest that is running or whole.

    The result is None if the visitor chose the dataset's stored runs.
    """
    races = {series.id: series for series in list_races(info, group)}
    names = {
        series.id: f"Race of {datetime.fromisoformat(series.created).astimezone():%d %b, %H:%M:%S}"
        for series in races.values()
    }
    now = running_race()
    latest = now if now and now.id in races else example_race(info, group)
    options = names | {STORED_RUNS: "The stored runs"}
    choice = selection.choose("Showing", "race", options, latest.id if latest else STORED_RUNS)
    if now and choice == now.id:
        selection.imply("race", choice)
    return races.get(choice)


def show_start_controls(selection: Selection, info: DatasetInfo, group: ComparisonGroup) -> None:
    """Show the choice of a contest's models and of repeats, and the button that starts their race."""
    entrants = (config for config in default_models.all_configs(info) if comparison_group_of(config) is group)
    options = {config.label: config for config in entrants}
    default_labels = [config.label for config in default_models.opening_configs(info, group)]
    labels = selection.many("entrants", ["dataset", "view"]) or default_labels
    chosen, key = [label for label in labels if label in options], f"entrants-{info.kind}-{group.key}"
    visit().show(key, chosen, list(options))
    with st.popover(text.count(len(chosen), "model"), key="entrants", width="stretch"):
        st.multiselect(
            "Models to race",
            list(options),
            chosen,
            key=key,
            # An empty list would leave the URL, and so mean the default.
            on_change=lambda: selection.set("entrants", *st.session_state[key] or ["none"]),
            width=520,
            wrap=True,
        )
        thrice = selection.toggle(
            "Three runs each", "thrice", help="Shows whether a difference is within noise."
        )
    st.button(
        "Start a race",
        icon=":material/flag:",
        disabled=not chosen or running_race() is not None,
        width="stretch",
        on_click=_start,
        args=(selection, info, [options[label] for label in chosen], 3 if thrice else 1),
    )


def _start(selection: Selection, info: DatasetInfo, configs: list[RunConfig], repeats: int) -> None:
    """Start a race of these configurations, unless one is running, and point the page at it."""
    # Two tabs may each press the button, and then share one race.
    if not (series := running_race()):
        series = plan_race(info.name, [(config.model, config.changed) for config in configs], repeats)
        snapshots.start_series(series)
    selection.set("dataset", series.dataset.name)
    selection.set("race", series.id)
