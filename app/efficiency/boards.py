"""The state of a set of runs at one moment: a race, a replay of one, or a dataset's usual models."""

from dataclasses import dataclass, field, replace

from whyrec.jobs.requests import request_run

from app.common import first_launch
from app.common.waiting import load_run
from whyrec.data.dataset_info import DatasetInfo
from whyrec.experiments import ComparisonGroup, comparison_group_of, default_models
from whyrec.experiments.series import Series
from whyrec.jobs import queue
from whyrec.jobs.queue import Job
from whyrec.render.charts.training import Curve
from whyrec.runs.config import RunConfig
from whyrec.runs.run import RunSummary
from whyrec.store.read_only import is_read_only


@dataclass
class Board:
    """`pending` are the runs without a result, in order, and `jobs` are theirs, each with a name.

    Each of `curves` is beside its run's league.
    """

    results: list[RunSummary] = field(default_factory=list)
    curves: list[tuple[ComparisonGroup, Curve]] = field(default_factory=list)
    pending: list[RunConfig] = field(default_factory=list)
    jobs: list[tuple[str, Job]] = field(default_factory=list)
    seconds_left: float | None = None

    @property
    def live(self) -> bool:
        return any(job.active for _, job in self.jobs)

    def add(self, config: RunConfig, result: RunSummary | None, events: list[dict]) -> None:
        if result:
            self.results.append(result)
            self.curves.append((comparison_group_of(config), Curve.from_run(result)))
        else:
            self.pending.append(config)
            if events:
                self.curves.append((comparison_group_of(config), Curve.from_events(config, events)))

    @property
    def groups(self) -> set[ComparisonGroup]:
        return {
            comparison_group_of(config)
            for config in (*self.pending, *(result.config for result in self.results))
        }

    def within(self, group: ComparisonGroup) -> "Board":
        """Its jobs stay whole, because one worker carries out every league's."""
        return replace(
            self,
            results=[result for result in self.results if comparison_group_of(result.config) is group],
            curves=[pair for pair in self.curves if pair[0] is group],
            pending=[config for config in self.pending if comparison_group_of(config) is group],
        )


def usual(info: DatasetInfo) -> Board:
    board = Board()
    shown = {config.key for config in default_models.rivals(info)}
    for config in default_models.entrants(info):
        priority = first_launch.BACKGROUND if config.key in shown else first_launch.RACE_ONLY
        answer = config.stored_run_id() if is_read_only() else request_run(config, priority)
        if isinstance(answer, Job):
            board.jobs.append((config.label, answer))
            board.add(config, None, answer.events() if answer.active else [])
        else:
            board.add(config, load_run(answer) if answer else None, [])
    return board


def job_of(series: Series) -> Job | None:
    """Asking after a job starts a worker for it, which a read-only dashboard must not."""
    return None if is_read_only() else series.job()


def of_series(series: Series, name: str) -> Board:
    board, job = Board(), job_of(series)
    events = job.events() if job and job.active else []
    for index, (config, result) in enumerate(zip(series.configs, series.results())):
        board.add(config, result, [event for event in events if event["index"] == index])
    if job and job.state != "done":
        board.jobs, board.seconds_left = [(name, job)], series.seconds_left(events)
    return board


def replayed(whole: Board, seconds: float) -> Board:
    """A finished race as it stood after so many seconds of training."""
    board = Board()
    for result, (group, curve) in zip(whole.results, whole.curves):
        if seconds >= result.cost["seconds"]:
            board.add(result.config, result, [])
        else:
            board.pending.append(result.config)
            so_far = curve.history[curve.history["seconds"] <= seconds]
            board.curves.append((group, replace(curve, history=so_far)))
        seconds -= result.cost["seconds"]
    return board


def ahead_of(job: Job) -> int:
    """How many jobs the worker will finish first."""
    waiting = [other for other in queue.list_jobs("train") if other.active and other.id != job.id]
    return sum(
        other.state == "running" or (other.priority, other.submitted) < (job.priority, job.submitted)
        for other in waiting
    )
