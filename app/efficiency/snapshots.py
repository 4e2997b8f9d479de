"""The state of a contest's runs at one moment: those of a race, or a dataset's default models."""

from dataclasses import dataclass, field
from typing import Any

from app.common import first_launch
from whyrec import DatasetInfo, RunConfig, RunSummary, is_read_only
from whyrec.experiments import (
    ComparisonGroup,
    TrainingSeries,
    comparison_group_of,
    default_models,
)
from whyrec.jobs import RunSeries, Status, Train, find, submit
from whyrec.render.pictures import race


@dataclass
class Snapshot:
    """Which of some runs have ended, and how far the others are.

    `pending` are the runs without a result, each with its training events so far. `jobs` are theirs, each
    with a name.
    """

    results: list[RunSummary] = field(default_factory=list)
    pending: list[tuple[RunConfig, list[dict[str, Any]]]] = field(default_factory=list)
    jobs: list[tuple[str, Status[Any]]] = field(default_factory=list)
    seconds_left: float | None = None

    @property
    def live(self) -> bool:
        """Whether any of its jobs is waiting or running."""
        return any(job.active for _, job in self.jobs)

    @property
    def lanes(self) -> list[race.Lane]:
        """A lane for each model that has ended, and for those that still may."""
        return race.lanes(self.results, self.pending if self.live else ())

    def add(self, config: RunConfig, result: RunSummary | None, events: list[dict[str, Any]]) -> None:
        """Add a run that has ended, or else a pending one."""
        if result:
            self.results.append(result)
        else:
            self.pending.append((config, events))


def default_runs_snapshot(info: DatasetInfo, group: ComparisonGroup) -> Snapshot:
    """Take a snapshot of a contest's default models. Its opening ones are queued, if the store lacks them."""
    snapshot, opening = Snapshot(), [config.key for config in default_models.opening_configs(info, group)]
    for config in default_models.contest_configs(info, group):
        job = Train(config=config)
        if is_read_only() or config.key not in opening:
            if stored := job.immediate_result():
                snapshot.add(config, stored, [])
            continue
        status = submit(job, first_launch.BACKGROUND)
        if status.result is None:
            snapshot.jobs.append((config.label, status))
        snapshot.add(config, status.result, status.events() if status.state == "running" else [])
    return snapshot


def start_series(series: TrainingSeries) -> None:
    """Store a race or a study, and have the worker carry it out."""
    submit(RunSeries(series=series.save()), again=True)


def series_status(series: TrainingSeries) -> Status[None] | None:
    """Return the status of a race's or a study's job, if it has one. A read-only dashboard shows none."""
    return None if is_read_only() else find(RunSeries(series=series))


def race_snapshot(series: TrainingSeries, group: ComparisonGroup) -> Snapshot:
    """Take a snapshot of one contest of a race, running or ended."""
    snapshot, status = Snapshot(), series_status(series)
    events = status.events() if status and status.active else []
    for index, (config, result) in enumerate(zip(series.configs, series.results())):
        if comparison_group_of(config) is group:
            snapshot.add(config, result, [event for event in events if event["index"] == index])
    if status and status.state != "done":
        snapshot.jobs, snapshot.seconds_left = [("The race", status)], series.seconds_left(events)
    return snapshot
