"""A dataset's current run, whose lists are sent: choosing it, keeping it up to date, and pruning its past."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace
from typing import Any

from whyrec.arguments import Name, public
from whyrec.errors import SettingError, StoreError, UnknownNameError, WhyrecError
from whyrec.metering.recorder import Listener
from whyrec.purchases.run import PurchaseRun
from whyrec.runs.config import RunConfig
from whyrec.store.datasets import bases_of, dataset_info
from whyrec.store.deletion import delete_run
from whyrec.store.files import is_read_only
from whyrec.store.runs import CurrentRuns, change_current, read_current, run_ids
from whyrec.store.scenarios import read_scenario, scenario_files
from whyrec.training.driver import produce_run
from whyrec.training.edit_run import AnyPurchaseRun
from whyrec.training.registry import make_config
from whyrec.training.stored_runs import open_purchase_run, shared_run, shared_runs
from whyrec.training.update import config_of_update, first_run_id, produce_update

MAILING_MODEL = "card"
# The settings of a model whose lists are sent.
FOR_SENDING: dict[str, Any] = {"final": True, "catalogue": "all"}
# The weeks whose runs stay, for `changes` and for a way back.
KEPT_WEEKS = 4


@public
def current_run(dataset: Name) -> PurchaseRun | None:
    """Open the run whose lists are sent. Training another run never changes it.

    Args:
        dataset: A dataset of purchases.

    Returns:
        The run that `set_current_run` or the weekly command last chose, or None if there is none. If its
        week of sales has been taken back, it is the run of the week before. `update` brings it up to date.
    """
    info = dataset_info(dataset)
    if not (history := read_current(dataset).history):
        return None
    if history[-1] not in (stored := run_ids()):
        raise StoreError(
            f"The current run of {dataset!r}, {history[-1]}, has been deleted. Make another run current, or "
            "train new rules with whyrec weekly --fresh."
        )
    if (run := shared_run(history[-1])).config.dataset.fingerprint == info.fingerprint or info.is_builtin:
        return run
    versions = {info.fingerprint, *bases_of(info)}
    earlier = (shared_run(run_id) for run_id in reversed(history) if run_id in stored)
    same_line = (one for one in earlier if first_run_id(one) == first_run_id(run))
    return next((one for one in same_line if one.config.dataset.fingerprint in versions), run)


@public
def set_current_run(run: AnyPurchaseRun) -> None:
    """Make a run the one whose lists are sent, by the commands and the Lists page.

    Updates that were current over four runs ago are deleted, unless a scenario or another run needs them.

    Args:
        run: A stored run on purchases.

    Examples:
        >>> whyrec.set_current_run(whyrec.train("shop", "card", final=True))
        >>> run = whyrec.update(whyrec.current_run("shop"))
    """
    make_current(run)


def make_current(run: PurchaseRun, trained: Collection[str] = (), followed: str | None = None) -> None:
    """Make a run current, and prune the earlier ones.

    `trained` are the runs that the weekly job has just made, which may be pruned in their turn. `followed`
    is a run that the job's command line names, and which must therefore stay.
    """
    if run.refuses_edits or run.id not in run_ids():
        raise SettingError(run.refuses_edits or f"Run {run.id} is not stored. Store it with edit_clauses.")

    def add(current: CurrentRuns) -> CurrentRuns:
        stored = set(run_ids())
        history = [one for one in current.history if one != run.id and one in stored]
        weekly = sorted({*current.trained, *trained} & stored)
        return CurrentRuns([*history, run.id], weekly, followed or current.followed)

    _prune(change_current(run.config.dataset, add))


def _prune(current: CurrentRuns) -> None:
    """Delete the routine runs of earlier weeks, with their twins, unless something refers to them."""
    if not (old := current.history[:-KEPT_WEEKS]):
        return
    runs = {run.id: run for run in shared_runs(lambda model, key: True)}
    unwanted = {
        one
        for run_id in runs.keys() & set(old)
        for one in (run_id, runs[run_id].manifest.twin)
        if one in runs and (one in current.trained or runs[one].config.updated_from)
    }
    unwanted -= {current.followed, *current.history[-KEPT_WEEKS:]}
    for scenario_id in scenario_files():
        with suppress(StoreError, UnknownNameError):
            unwanted.discard(read_scenario(scenario_id, dict)["run"])
    while needed := unwanted & {
        other
        for one in runs.keys() - unwanted
        for other in (runs[one].manifest.twin, first_run_id(runs[one]))
    }:
        unwanted -= needed
    # Twins go first, so that an interruption leaves none that the history cannot find.
    for run_id in sorted(unwanted, key=lambda one: one in old):
        with suppress(UnknownNameError):
            delete_run(run_id)


def weekly_config(
    dataset: str, model: str, settings: Mapping[str, Any] | None = None, seed: int = 0
) -> RunConfig:
    return make_config(dataset, model, seed, FOR_SENDING | dict(settings or {}))


def matching_current_run(
    dataset: str, model: str | None, settings: Mapping[str, Any], seed: int = 0
) -> PurchaseRun | None:
    """Return the current run, unless there is none, or another model, setting or seed is asked for."""
    # Only a request that names no model fails if the current run has been deleted.
    run = None
    with suppress(StoreError) if model else nullcontext():
        run = current_run(dataset)
    if run is None or model not in (None, run.model) or seed not in (0, run.seed):
        return None
    asked = make_config(dataset, run.model, seed, settings).settings if settings else None
    return (
        run
        if all(getattr(asked, name) == getattr(run.config.settings, name, None) for name in settings)
        else None
    )


def run_to_send(
    dataset: str, model: str | None = None, settings: Mapping[str, Any] | None = None, seed: int = 0
) -> PurchaseRun | None:
    """Return the stored run to make lists from, which may need an update, or None if one must be trained.

    It is the current run, unless something else is asked for. Then it is the newest unedited run of that.
    """
    if run := matching_current_run(dataset, model, settings or {}, seed):
        return run
    config = weekly_config(dataset, model or MAILING_MODEL, settings, seed)
    alike = [run for run in _runs_like(config) if not run.config.user_edits]
    return max(alike, key=lambda run: (run.config.dataset == config.dataset, run.created), default=None)


def _runs_like(config: RunConfig) -> list[PurchaseRun]:
    """Return the stored runs with this model, seed and settings, on any version of the dataset."""
    return [run for run in shared_runs(lambda model, key: model == config.model) if _is_like(run, config)]


def _is_like(run: PurchaseRun, config: RunConfig) -> bool:
    own = run.dataset, run.model, run.seed, dict(run.config.settings)
    return own == (config.dataset.name, config.model, config.seed, dict(config.settings))


def produce_run_to_send(
    dataset: str,
    model: str | None,
    settings: Mapping[str, Any],
    listener: Listener,
    seed: int = 0,
    device: str = "auto",
) -> PurchaseRun:
    """Return `run_to_send` on the dataset as it now stands, updating or training it if need be."""
    if run := run_to_send(dataset, model, settings, seed):
        return produce_update(run, listener)
    return produce_run(
        weekly_config(dataset, model or MAILING_MODEL, settings, seed), device, listener=listener
    )


def is_sent_anyway(run: PurchaseRun) -> bool:
    """Return whether the weekly job would send this run: the current one, its update or the usual first."""
    with suppress(WhyrecError):
        if current := current_run(run.dataset):
            return run.config.key in (current.config.key, config_of_update(current).key)
        return _is_like(run, weekly_config(run.dataset, MAILING_MODEL)) and not run.config.user_edits
    return False


def note_sending(run: PurchaseRun) -> None:
    """Make a run whose lists were written the current one, if the weekly job would have sent it too."""
    if is_sent_anyway(run) and not is_read_only():
        make_current(run)


def open_run_on(dataset: str, run_id: str) -> PurchaseRun:
    if (run := open_purchase_run(run_id)).dataset != dataset:
        raise SettingError(f"Run {run_id} is on {run.dataset!r}. Name a run on {dataset!r}.")
    return run


class WeeklyJob:
    """The weekly job's choice of run. Making one raises at once if it cannot be met.

    It carries on the current run, unless it is given another `model`, other `settings`, a run to follow, or
    is told to train `fresh` rules.
    """

    def __init__(
        self, dataset: str, model: str | None, settings: Mapping[str, Any], run_id: str | None, fresh: bool
    ) -> None:
        if run_id and (fresh or settings):
            raise SettingError("--run cannot go with --fresh or --set.")
        self.dataset, self.model, self.settings, self.fresh = dataset, model, settings, fresh
        self.followed = open_run_on(dataset, run_id) if run_id else None
        if not self.followed and (fresh or not run_to_send(dataset, model, settings)):
            self._fresh_config()

    @contextmanager
    def sending(self, listener: Listener) -> Iterator[PurchaseRun]:
        """Yield the run on the dataset as it now stands. It becomes current if the block succeeds."""
        before = set(run_ids())
        if self.followed:
            run = produce_update(self._latest_in_line(self.followed), listener)
        elif self.fresh:
            run = produce_run(self._fresh_config(), listener=listener)
        else:
            run = produce_run_to_send(self.dataset, self.model, self.settings, listener)
        yield run
        make_current(run, {run.id, run.manifest.twin} - before, self.followed.id if self.followed else None)

    def _fresh_config(self) -> RunConfig:
        """Return the configuration for new rules: the current run's, unless something else is asked for."""
        with suppress(StoreError):
            if run := matching_current_run(self.dataset, self.model, self.settings):
                return replace(run.config, dataset=dataset_info(self.dataset), edits=())
        return weekly_config(self.dataset, self.model or MAILING_MODEL, self.settings)

    def _latest_in_line(self, followed: PurchaseRun) -> PurchaseRun:
        """Return the run that carries on `followed`: the current run if that does, or its last update."""
        line = [run for run in _runs_like(followed.config) if first_run_id(run) == first_run_id(followed)]
        with suppress(StoreError):
            if (current := current_run(self.dataset)) and current.id in {run.id for run in line}:
                return current
        return max(line, key=lambda run: run.created, default=followed)
