"""The state of a set of runs at one moment: a race, a replay of one, or a dataset's default models."""

from dataclasses import dataclass, field, replace
from typing import Any

from app.common import first_launch
from whyrec import DatasetInfo, RunConfig, RunSummary, is_read_only
from whyrec.experiments import ComparisonGroup, TrainingSeries, comparison_group_of, default_models
from whyrec.jobs import RunSeries, Status, Train, find, submit
from whyrec.render.charts.training import Curve


@dataclass
class Snapshot:
    """Which of some runs have ended, and how far the others are.

    `pending` are the runs without a result, in order, and `jobs` are theirs, each with a name. Each of
    `curves` is beside its run's comparison group.
    """

    results: list[RunSummary] = field(default_factory=list)
    curves: list[tuple[ComparisonGroup, Curve]] = field(default_factory=list)
    pending: list[RunConfig] = field(default_factory=list)
    jobs: list[tuple[str, Status[Any]]] = field(default_factory=list)
    seconds_left: float | None = None

    @property
    def live(self) -> bool:
        """Whether any of its jobs is waiting or running."""
        return any(job.active for _, job in self.jobs)

    def add(self, config: RunConfig, result: RunSummary | None, events: list[dict]) -> None:
        """Add a run that has ended, or else a pending one with its training events so far."""
        group = comparison_group_of(config)
        if result:
            self.results.append(result)
            self.curves.append((group, Curve.from_run(result)))
        else:
            self.pending.append(config)
            if events:
                self.curves.append((group, Curve.from_events(config, events)))

    @property
    def groups(self) -> set[ComparisonGroup]:
        """The comparison groups of its runs, ended or pending."""
        configs = [*self.pending, *(result.config for result in self.results)]
        return {comparison_group_of(config) for config in configs}

    def within(self, group: ComparisonGroup) -> "Snapshot":
        """Keep only one comparison group's runs. The jobs stay whole, because one worker runs them all."""
        return replace(
            self,
            results=[result for result in self.results if comparison_group_of(result.config) is group],
            curves=[pair for pair in self.curves if pair[0] is group],
            pending=[config for config in self.pending if comparison_group_of(config) is group],
        )


def default_runs_snapshot(info: DatasetInfo) -> Snapshot:
    """Take a snapshot of the default race's models as stored runs, and queue any that the store lacks."""
    snapshot = Snapshot()
    shown = {config.key for config in default_models.side_by_side_configs(info)}
    for config in default_models.race_configs(info):
        job = Train(config=config)
        if is_read_only():
            snapshot.add(config, job.immediate_result(), [])
            continue
        status = submit(job, first_launch.BACKGROUND if config.key in shown else first_launch.RACE_ONLY)
        if status.result is None:
            snapshot.jobs.append((config.label, status))
        snapshot.add(config, status.result, status.events() if status.active else [])
    return snapshot


def start_series(series: TrainingSeries) -> None:
    """Store a race or a study, and have the worker carry it out."""
    submit(RunSeries(series=series.save()), again=True)


def series_status(series: TrainingSeries) -> Status[None] | None:
    """Return the status of a race's or a study's job, if it has one. A read-only dashboard shows none."""
    return None if is_read_only() else find(RunSeries(series=series))


def race_snapshot(series: TrainingSeries) -> Snapshot:
    """Take a snapshot of a race, running or ended."""
    snapshot, status = Snapshot(), series_status(series)
    events = status.events() if status and status.active else []
    for index, (config, result) in enumerate(zip(series.configs, series.results())):
        snapshot.add(config, result, [event for event in events if event["index"] == index])
    if status and status.state != "done":
        snapshot.jobs, snapshot.seconds_left = [("The race", status)], series.seconds_left(events)
    return snapshot


def replay_snapshot(whole: Snapshot, seconds: float) -> Snapshot:
    """Return a finished race as it stood after so many seconds of training."""
    snapshot = Snapshot()
    for result, (group, curve) in zip(whole.results, whole.curves):
        if seconds >= result.cost["seconds"]:
            snapshot.add(result.config, result, [])
        else:
            snapshot.pending.append(result.config)
            so_far = curve.history[curve.history["seconds"] <= seconds]
            snapshot.curves.append((group, replace(curve, history=so_far)))
        seconds -= result.cost["seconds"]
    return snapshot
