"""The state of a set of runs at one moment: a race, a replay of one, or a dataset's usual models."""

from dataclasses import dataclass, field, replace

from app import defaults
from app.waiting import load_run
from whyrec.data.info import DatasetInfo
from whyrec.experiments import lineup
from whyrec.experiments.leagues import League, league_of
from whyrec.experiments.series import Series
from whyrec.jobs import queue
from whyrec.jobs.queue import Job
from whyrec.metering.recorder import history_table
from whyrec.runs.recipe import Recipe
from whyrec.runs.result import Result
from whyrec.runs.store import stored_run_id
from whyrec.storage.read_only import is_read_only
from whyrec.tasks.requests import request_run
from whyrec.views.charts.training import Curve


@dataclass
class Board:
    """`pending` are the runs without a result, in order, and `jobs` are theirs, each with a name.

    Each of `curves` is beside its run's league.
    """

    results: list[Result] = field(default_factory=list)
    curves: list[tuple[League, Curve]] = field(default_factory=list)
    pending: list[Recipe] = field(default_factory=list)
    jobs: list[tuple[str, Job]] = field(default_factory=list)
    seconds_left: float | None = None

    @property
    def live(self) -> bool:
        return any(job.active for _, job in self.jobs)

    def add(self, recipe: Recipe, result: Result | None, events: list[dict]) -> None:
        if result:
            self.results.append(result)
            self.curves.append((league_of(recipe), Curve.of(result)))
        else:
            self.pending.append(recipe)
            if events:
                self.curves.append(
                    (league_of(recipe), Curve(recipe.model, recipe.label, history_table(events)))
                )

    @property
    def leagues(self) -> set[League]:
        return {league_of(recipe) for recipe in (*self.pending, *(result.recipe for result in self.results))}

    def within(self, league: League) -> "Board":
        """Its jobs stay whole, because one worker carries out every league's."""
        return replace(
            self,
            results=[result for result in self.results if league_of(result.recipe) is league],
            curves=[pair for pair in self.curves if pair[0] is league],
            pending=[recipe for recipe in self.pending if league_of(recipe) is league],
        )


def usual(info: DatasetInfo) -> Board:
    board = Board()
    shown = {recipe.key for recipe in lineup.rivals(info)}
    for recipe in lineup.entrants(info):
        priority = defaults.BACKGROUND if recipe.key in shown else defaults.RACE_ONLY
        answer = stored_run_id(recipe) if is_read_only() else request_run(recipe, priority)
        if isinstance(answer, Job):
            board.jobs.append((recipe.label, answer))
            board.add(recipe, None, answer.events() if answer.active else [])
        else:
            board.add(recipe, load_run(answer) if answer else None, [])
    return board


def job_of(series: Series) -> Job | None:
    """Asking after a job starts a worker for it, which a read-only dashboard must not."""
    return None if is_read_only() else series.job()


def of_series(series: Series, name: str) -> Board:
    board, job = Board(), job_of(series)
    events = job.events() if job and job.active else []
    for index, (recipe, result) in enumerate(zip(series.recipes, series.results())):
        board.add(recipe, result, [event for event in events if event["index"] == index])
    if job and job.state != "done":
        board.jobs, board.seconds_left = [(name, job)], series.seconds_left(events)
    return board


def replayed(whole: Board, seconds: float) -> Board:
    """A finished race as it stood after so many seconds of training."""
    board = Board()
    for result, (league, curve) in zip(whole.results, whole.curves):
        if seconds >= result.cost["seconds"]:
            board.add(result.recipe, result, [])
        else:
            board.pending.append(result.recipe)
            so_far = curve.history[curve.history["seconds"] <= seconds]
            board.curves.append((league, replace(curve, history=so_far)))
        seconds -= result.cost["seconds"]
    return board


def ahead_of(job: Job) -> int:
    """How many jobs the worker will finish first."""
    waiting = [other for other in queue.list_jobs("train") if other.active and other.id != job.id]
    return sum(
        other.state == "running" or (other.priority, other.submitted) < (job.priority, job.submitted)
        for other in waiting
    )
