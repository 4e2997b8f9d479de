"""Starting a race, watching it, and replaying it."""

import time
from datetime import datetime
from functools import partial

import streamlit as st

from app.common import first_launch, tables, text, waiting
from app.common.selection import Selection
from app.common.url_state import visit
from app.efficiency import embedding, live_charts, snapshots
from app.efficiency.snapshots import Snapshot
from whyrec import DatasetInfo, RunConfig, is_read_only, jobs
from whyrec.experiments import (
    COMPARISON_GROUPS,
    ComparisonGroup,
    TrainingSeries,
    default_models,
    list_races,
    plan_race,
    race_table,
    stored_embedding_cost,
    verdict,
)
from whyrec.render import costs
from whyrec.render.charts import training
from whyrec.render.default_examples import example_race

STORED_RUNS = "stored"
_REPLAY_SECONDS = 20


def running_race() -> TrainingSeries | None:
    """Return the race that is waiting or under way, if there is one."""
    active = {status.id for status in jobs.unfinished(jobs.RunSeries)}
    return next((series for series in list_races() if series.id in active), None)


def choose_race(selection: Selection, info: DatasetInfo) -> TrainingSeries | None:
    """Show a picker of races, which starts on the latest that is running or whole.

    The result is None if the visitor chose the dataset's stored runs.
    """
    races = {series.id: series for series in list_races(info)}
    names = {
        series.id: f"Race of {datetime.fromisoformat(series.created).astimezone():%d %b, %H:%M:%S}"
        for series in races.values()
    }
    now = running_race()
    latest = now if now and now.id in races else example_race(info)
    options = names | {STORED_RUNS: "The stored runs"}
    choice = selection.choose("Showing", "race", options, latest.id if latest else STORED_RUNS)
    if now and choice == now.id:
        selection.imply("race", choice)
    return races.get(choice)


def take_snapshot(series: TrainingSeries | None, info: DatasetInfo) -> Snapshot:
    """Take a snapshot of a race, or of the dataset's stored runs if there is no race."""
    return snapshots.race_snapshot(series) if series else snapshots.default_runs_snapshot(info)


def _start(selection: Selection, info: DatasetInfo, configs: list[RunConfig], repeats: int) -> None:
    """Start a race of these configurations, unless one is running, and point the page at it."""
    # Two tabs may each press the button, and then share one race.
    if not (series := running_race()):
        series = plan_race(info.name, [(config.model, config.changed) for config in configs], repeats)
        snapshots.start_series(series)
    selection.set("dataset", series.dataset.name)
    selection.set("race", series.id)


def _show_start_controls(selection: Selection, info: DatasetInfo) -> None:
    """Show the choice of models and repeats, and the button that starts a race."""
    options = {config.label: config for config in default_models.all_configs(info)}
    default_labels = [config.label for config in default_models.race_configs(info)]
    labels = selection.many("entrants", ["dataset"]) or default_labels
    chosen, busy = [label for label in labels if label in options], running_race() is not None
    with st.container(horizontal=True, vertical_alignment="center"):
        button, key = st.container(width="content"), f"entrants-{info.kind}"
        visit().show(key, chosen, list(options))
        with st.popover(text.count(len(chosen), "model"), key="entrants"):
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
    if button.button(
        "Start a race", icon=":material/play_arrow:", type="primary", disabled=busy or not chosen
    ):
        _start(selection, info, [options[label] for label in chosen], 3 if thrice else 1)
        st.rerun()


def show(selection: Selection, info: DatasetInfo, series: TrainingSeries | None, price: float) -> None:
    """Show a race, live, replayed or ended. `price` is the grams of CO2 for a kWh."""
    live_charts.load()
    if not is_read_only():
        _show_start_controls(selection, info)
    replaying = series is not None and st.session_state.get("replay", ("", 0))[0] == series.id
    snapshot = take_snapshot(series, info)
    live, group = replaying or snapshot.live, _choose_group(selection, snapshot)
    text.live(
        partial(_show_snapshot, info, series, group, price, live), waiting.POLL_SECONDS if live else None
    )
    if info.kind == "photos" and snapshot.results and not live:
        embedding.show(info, snapshot.results)


def _choose_group(selection: Selection, snapshot: Snapshot) -> ComparisonGroup:
    """Let the visitor choose whose verdict and charts to see, if the runs are in several groups.

    Scores from two comparison groups would not compare on one axis.
    """
    present = {group.key: group for group in COMPARISON_GROUPS if group in snapshot.groups}
    if len(present) == 1:
        return next(iter(present.values()))
    with st.container(horizontal=True, vertical_alignment="center"):
        titles = {key: group.title for key, group in present.items()}
        group = present[selection.switch("Contest", "contest", titles, label_visibility="collapsed")]
        text.note("{}", group.about)
    return group


def _show_snapshot(
    info: DatasetInfo, series: TrainingSeries | None, group: ComparisonGroup, price: float, live: bool
) -> None:
    """Show the runs' state now, with their charts and their table of costs."""
    snapshot, metric = take_snapshot(series, info), costs.metric_name(info)
    metering = costs.metering_note(snapshot.results)
    replay_id, began = st.session_state.get("replay", ("", 0))
    with st.container(key="race-status"):
        if series and replay_id == series.id:
            snapshot = _show_replay(snapshot.within(group), began)
        elif snapshot.live != live:
            st.rerun()
        elif live:
            _show_queue(snapshot, metric)
            if all(job.priority == first_launch.RACE_ONLY for _, job in snapshot.jobs if job.active):
                so_far = verdict(snapshot.within(group).results)
                st.html(text.label("So far") + text.bullets(so_far) + text.new_terms(" ".join(so_far)))
        else:
            _show_outcome(snapshot, series, group)
    shown = snapshot.within(group)
    charts = training.cost_charts([curve for _, curve in shown.curves], shown.results, metric, price)
    live_charts.show(charts, "race-charts", 330, f"{series and series.id}{info.name}{group.key}{price}")
    text.note("{} CO₂ is priced at {} g for each kWh.", metering, f"{price:,.0f}")
    if snapshot.results:
        st.subheader("What each model cost", anchor=False)
        numbers = race_table(snapshot.results)
        numbers = numbers.assign(co2_grams=numbers["kwh"] * price, note=metering)
        tables.show(costs.cost_table(snapshot.results, price, stored_embedding_cost(info)), "costs", numbers)
        text.note("{} {}", costs.WHAT_COUNTS, costs.caveats(snapshot.results))


def _show_replay(whole: Snapshot, began: float) -> Snapshot:
    """Show a replay's progress bar, and return the race as it stood at that point."""
    total = sum(result.cost["seconds"] for result in whole.results)
    speed = max(1, round(total / _REPLAY_SECONDS))
    if (clock := speed * (time.monotonic() - began)) > total + speed:
        del st.session_state["replay"]
        st.rerun()
    snapshot = snapshots.replay_snapshot(whole, clock)
    pace = "at its own pace" if speed == 1 else f"at {speed} times its speed"
    text.lead("<b>Replay.</b> Nothing is training: this is a finished race, shown again {}.", pace)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.progress(
            min(1.0, clock / total),
            f"Replay · {snapshot.pending[0].label if snapshot.pending else 'the end'}",
        )
        if st.button("Stop", icon=":material/stop:"):
            del st.session_state["replay"]
            st.rerun()
    return snapshot


def _cancel(snapshot: Snapshot) -> None:
    """Cancel every job of a snapshot."""
    # The running job goes last, so that the worker finds nothing to start in its place.
    for _, job in sorted(snapshot.jobs, key=lambda named: named[1].state == "running"):
        job.cancel()


def _show_queue(snapshot: Snapshot, metric: str) -> None:
    """Show how many runs are done, the progress of the current one, and a button to cancel."""
    active = [(name, job) for name, job in snapshot.jobs if job.active]
    name, job = min(active, key=lambda named: named[1].state != "running")
    ready = (
        f"{len(snapshot.results)} of {text.count(len(snapshot.results) + len(snapshot.pending), 'run')} done."
    )
    if job.state == "queued":
        ahead = job.jobs_ahead()
        state = f"Waiting for {text.count(ahead, 'other job')}." if ahead else "Starting."
    else:
        state = "Training now."
    left = (
        f" About {text.amount(max(1, round(snapshot.seconds_left)), text.SECONDS)} left."
        if snapshot.seconds_left
        else ""
    )
    text.lead("<b>{}</b> {}{}", state, ready, left, terms=metric)
    with st.container(horizontal=True, vertical_alignment="center"):
        waiting.show_progress(name, job)
        st.button("Cancel", icon=":material/stop:", on_click=_cancel, args=(snapshot,))
    text.note("Still to finish: {}.", "; ".join(config.label for config in snapshot.pending) or "nothing")


def _show_outcome(snapshot: Snapshot, series: TrainingSeries | None, group: ComparisonGroup) -> None:
    """Show any failures and the verdict of runs that have ended, with a button to replay a race."""
    for name, job in snapshot.jobs:
        waiting.show_ended(name, job, "ended")
    if snapshot.pending:
        text.note("Not trained: {}.", "; ".join(config.label for config in snapshot.pending))
    if results := snapshot.within(group).results:
        headline, *rest = verdict(results)
        text.lead("{}", headline, terms=headline)
        st.html(text.bullets(rest))
    if series and not snapshot.pending and st.button("Replay this race", icon=":material/replay:"):
        st.session_state["replay"] = series.id, time.monotonic()
        st.rerun()
