"""Starting a race, watching it, and replaying it."""

import time
from collections.abc import Callable
from datetime import datetime
from functools import partial
from typing import Any

import streamlit as st
from whyrec.jobs.requests import request_run

from app.common import first_launch, tables, text, waiting
from app.common.selection import Selection
from app.efficiency import boards, embedding, live_charts
from app.efficiency.boards import Board
from whyrec.data.dataset_info import DatasetInfo
from whyrec.experiments import (
    COMPARISON_GROUPS,
    ComparisonGroup,
    default_models,
    list_races,
    plan_race,
    race_table,
    verdict,
)
from whyrec.experiments.embedding_cost import embedding_cost
from whyrec.experiments.series import Series
from whyrec.jobs import queue
from whyrec.render import costs
from whyrec.render.charts import training
from whyrec.runs.config import RunConfig
from whyrec.store.read_only import is_read_only

USUAL = "stored"
_REPLAY_SECONDS = 20


def running() -> Series | None:
    active = {job.id for job in queue.list_jobs("train") if job.active} if not is_read_only() else set()
    return next((series for series in list_races() if series.id in active), None)


def pick(selection: Selection, info: DatasetInfo) -> Series | None:
    """A race, by default the latest that is running or whole. None means the dataset's stored runs."""
    races = {series.id: series for series in list_races(info)}
    names = {
        series.id: f"Race of {datetime.fromisoformat(series.created).astimezone():%d %b, %H:%M:%S}"
        for series in races.values()
    }
    now = running()
    latest = next((key for key, series in races.items() if series is now or all(series.results())), USUAL)
    choice = selection.choose("Showing", "race", names | {USUAL: "The stored runs"}, latest)
    if now and choice == now.id:
        selection.imply("race", choice)
    return races.get(choice)


def read(series: Series | None, info: DatasetInfo) -> Board:
    return boards.of_series(series, "The race") if series else boards.usual(info)


def _start(selection: Selection, info: DatasetInfo, entrants: list[RunConfig], repeats: int) -> None:
    # Two tabs may each press the button, and then share one race.
    if not (series := running()):
        series = plan_race(info.name, [(config.model, config.changed) for config in entrants], repeats)
        series.request()
    selection.set("dataset", series.dataset.name)
    selection.set("race", series.id)


def _starter(selection: Selection, info: DatasetInfo) -> None:
    options = {config.label: config for config in default_models.everyone(info)}
    usual, busy = [config.label for config in default_models.entrants(info)], running() is not None
    with st.container(horizontal=True, vertical_alignment="center"):
        button, key = st.container(width="content"), f"entrants-{info.kind}"
        with st.popover(text.count(len(st.session_state.get(key, usual)), "model"), key="entrants"):
            chosen = st.multiselect("Models to race", list(options), usual, key=key, width=520, wrap=True)
        thrice = st.toggle("Three runs each", help="Shows whether a difference is within noise.")
    if button.button(
        "Start a race", icon=":material/play_arrow:", type="primary", disabled=busy or not chosen
    ):
        _start(selection, info, [options[label] for label in chosen], 3 if thrice else 1)
        st.rerun()


def show(selection: Selection, info: DatasetInfo, series: Series | None, price: float) -> None:
    live_charts.load()
    if not is_read_only():
        _starter(selection, info)
    replaying = series is not None and st.session_state.get("replay", ("", 0))[0] == series.id
    board = read(series, info)
    live, group = replaying or board.live, _league(selection, board)
    text.live(partial(_board, info, series, group, price, live), waiting.POLL_SECONDS if live else None)
    if info.kind == "photos" and board.results and not live:
        embedding.show(info, board.results)


def _league(selection: Selection, board: Board) -> ComparisonGroup:
    """The one whose verdict and charts are shown. Scores from two would not compare on one axis."""
    present = {group.key: group for group in COMPARISON_GROUPS if group in board.groups}
    if len(present) == 1:
        return next(iter(present.values()))
    with st.container(horizontal=True, vertical_alignment="center"):
        titles = {key: group.title for key, group in present.items()}
        group = present[selection.switch("Contest", "contest", titles, label_visibility="collapsed")]
        text.note("{}", group.about)
    return group


def _board(
    info: DatasetInfo, series: Series | None, group: ComparisonGroup, price: float, live: bool
) -> None:
    board, metric = read(series, info), costs.metric_name(info)
    metering = costs.metering_note(board.results)
    replay_id, began = st.session_state.get("replay", ("", 0))
    with st.container(key="race-status"):
        if series and replay_id == series.id:
            board = _replay(board.within(group), began)
        elif board.live != live:
            st.rerun()
        elif live:
            _queue(board, metric)
            if all(job.priority == first_launch.RACE_ONLY for _, job in board.jobs if job.active):
                so_far = verdict(board.within(group).results)
                st.html(text.label("So far") + text.bullets(so_far) + text.new_terms(" ".join(so_far)))
        else:
            _outcome(board, series, group)
    shown = board.within(group)
    charts = training.cost_charts([curve for _, curve in shown.curves], shown.results, metric, price)
    live_charts.show(charts, "race-charts", 330, f"{series and series.id}{info.name}{group.key}{price}")
    text.note("{} CO₂ is priced at {} g for each kWh.", metering, f"{price:,.0f}")
    if board.results:
        st.subheader("What each model cost", anchor=False)
        numbers = race_table(board.results)
        numbers = numbers.assign(co2_grams=numbers["kwh"] * price, note=metering)
        tables.show(costs.cost_table(board.results, price, embedding_cost(info)), "costs", numbers)
        text.note("{} {}", costs.WHAT_COUNTS, costs.caveats(board.results))


def _replay(whole: Board, began: float) -> Board:
    total = sum(result.cost["seconds"] for result in whole.results)
    speed = max(1, round(total / _REPLAY_SECONDS))
    if (clock := speed * (time.monotonic() - began)) > total + speed:
        del st.session_state["replay"]
        st.rerun()
    board = boards.replayed(whole, clock)
    pace = "at its own pace" if speed == 1 else f"at {speed} times its speed"
    text.lead("<b>Replay.</b> Nothing is training: this is a finished race, shown again {}.", pace)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.progress(
            min(1.0, clock / total), f"Replay · {board.pending[0].label if board.pending else 'the end'}"
        )
        if st.button("Stop", icon=":material/stop:"):
            del st.session_state["replay"]
            st.rerun()
    return board


def _cancel(board: Board) -> None:
    # The running job goes last, so that the worker finds nothing to start in its place.
    for _, job in sorted(board.jobs, key=lambda named: named[1].state == "running"):
        queue.cancel(job.lane, job.id)


def _queue(board: Board, metric: str) -> None:
    active = [(name, job) for name, job in board.jobs if job.active]
    name, job = min(active, key=lambda named: named[1].state != "running")
    ready = f"{len(board.results)} of {text.count(len(board.results) + len(board.pending), 'run')} done."
    if job.state == "queued":
        ahead = boards.ahead_of(job)
        state = f"Waiting for {text.count(ahead, 'other job')}." if ahead else "Starting."
    else:
        state = "Training now."
    left = (
        f" About {text.amount(max(1, round(board.seconds_left)), text.SECONDS)} left."
        if board.seconds_left
        else ""
    )
    text.lead("<b>{}</b> {}{}", state, ready, left, terms=metric)
    with st.container(horizontal=True, vertical_alignment="center"):
        waiting.show_progress(name, job)
        st.button("Cancel", icon=":material/stop:", on_click=_cancel, args=(board,))
    text.note("Still to finish: {}.", "; ".join(config.label for config in board.pending) or "nothing")


def _outcome(board: Board, series: Series | None, group: ComparisonGroup) -> None:
    by_key = {config.key: config for config in board.pending}
    for name, job in board.jobs:
        retry: Callable[[], Any] = (
            series.request if series else partial(request_run, by_key[job.id], again=True)
        )
        waiting.show_ended(name, job, "board", retry)
    if board.pending:
        text.note("Not trained: {}.", "; ".join(config.label for config in board.pending))
    if results := board.within(group).results:
        headline, *rest = verdict(results)
        text.lead("{}", headline, terms=headline)
        st.html(text.bullets(rest))
    if series and not board.pending and st.button("Replay this race", icon=":material/replay:"):
        st.session_state["replay"] = series.id, time.monotonic()
        st.rerun()
