"""A contest as a race to watch: its verdict, its picture, and its tables."""

from dataclasses import dataclass
from functools import partial

import streamlit as st

from app.common import pictures, tables, text, waiting
from app.efficiency import snapshots
from app.efficiency.snapshots import Snapshot
from whyrec import DatasetInfo, is_read_only
from whyrec.experiments import (
    ComparisonGroup,
    TrainingSeries,
    contest_verdict,
    default_models,
    findings,
    race_table,
    stored_embedding_cost,
    why_no_verdict,
)
from whyrec.render import costs, markup
from whyrec.render.pictures.race import race_picture


@dataclass(frozen=True)
class Contest:
    """What the page shows: one group's runs on a dataset, in a race or else as they are stored."""

    info: DatasetInfo
    group: ComparisonGroup
    series: TrainingSeries | None

    def snapshot(self) -> Snapshot:
        if self.series:
            return snapshots.race_snapshot(self.series, self.group)
        return snapshots.default_runs_snapshot(self.info, self.group)


def show(contest: Contest, price: float, cost: str) -> None:
    """Show a contest against a `cost`, live until it ends. `price` is the grams of CO2 for a kWh."""
    live = contest.snapshot().live
    text.live(partial(_show_snapshot, contest, price, cost, live), waiting.POLL_SECONDS if live else None)


def _show_snapshot(contest: Contest, price: float, cost: str, live: bool) -> None:
    """Show the runs' state now."""
    snapshot, info = contest.snapshot(), contest.info
    if snapshot.live != live:
        st.rerun()
    _show_verdict(contest, snapshot)
    pictures.show(race_picture(snapshot.lanes, info.kind, price, cost, replay=not live), "race")
    with st.container():
        if live:
            _show_progress(snapshot)
        else:
            for name, job in snapshot.jobs:
                waiting.show_ended(name, job, "ended")
            _show_absent_models(contest, snapshot)
    text.note(
        "{} CO₂ is priced at {} g for each kWh.",
        contest.group.about(info.kind),
        f"{price:,.0f}",
    )
    if not (results := snapshot.results):
        return
    st.subheader("What else it shows", anchor=False)
    st.html(markup.table_html(findings(results)))
    st.subheader("What each model cost", anchor=False)
    metering, numbers = costs.metering_note(results), race_table(results)
    st.html(markup.table_html(costs.cost_table(results, price, stored_embedding_cost(info))))
    tables.offer_download(numbers.assign(co2_grams=numbers["kwh"] * price, note=metering), "costs")
    text.note("{} {} {}", metering, costs.WHAT_COUNTS, costs.caveats(results))


def _show_verdict(contest: Contest, snapshot: Snapshot) -> None:
    """Show the one sentence that answers the page, as far as the runs that have ended can."""
    results, metric = snapshot.results, costs.metric_name(contest.info)
    whole_race = list(filter(None, contest.series.results())) if contest.series else []
    if snapshot.live and len({result.label for result in results}) < 2:
        words = "The models train one at a time on this machine, and each draws its curve as it learns."
    elif snapshot.live:
        words = text.fill("<b>So far:</b> {}", contest_verdict(results))
    elif results:
        words = why_no_verdict(whole_race) or contest_verdict(results)
    elif contest.series:
        words = "This race was stopped before any model had finished."
    else:
        words = "No model of this contest has been trained."
    simulated = text.only_if(results and contest.info.simulated, f"On simulated {contest.info.user_word}s: ")
    text.lead("{}{}", simulated, words, terms=metric)


def _show_absent_models(contest: Contest, snapshot: Snapshot) -> None:
    """Name the models that a race or the store lacks, and say how to bring them in."""
    absent = [config for config, _ in snapshot.pending]
    if not contest.series:
        absent = default_models.contest_configs(contest.info, contest.group)
    ended = {result.config.label for result in snapshot.results}
    if labels := [label for label in dict.fromkeys(config.label for config in absent) if label not in ended]:
        remedy = (
            " To race them, add them to the models beside <b>Start a race</b>. They may take many minutes."
        )
        text.note(
            "Not trained: {}." + text.only_if(not contest.series and not is_read_only(), remedy),
            "; ".join(labels),
        )


def _show_progress(snapshot: Snapshot) -> None:
    """Show how many runs are done, the progress of the current one, and a button to cancel."""
    active = [(name, job) for name, job in snapshot.jobs if job.active]
    done = (
        f"{len(snapshot.results)} of {text.count(len(snapshot.results) + len(snapshot.pending), 'run')} done."
    )
    if seconds := snapshot.seconds_left:
        done += f" About {text.amount(max(1, round(seconds)), text.SECONDS)} left."
    with st.container(horizontal=True, vertical_alignment="center"):
        waiting.show_progress(*min(active, key=lambda named: named[1].state != "running"))
        st.caption(done, width="content")
        st.button("Cancel", icon=":material/stop:", on_click=_cancel, args=(snapshot,))


def _cancel(snapshot: Snapshot) -> None:
    """Cancel every job of a snapshot."""
    # The running job goes last, so that the worker finds nothing to start in its place.
    for _, job in sorted(snapshot.jobs, key=lambda named: named[1].state == "running"):
        job.cancel()
