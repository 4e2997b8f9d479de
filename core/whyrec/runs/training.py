"""Producing a run: find it in the store, or train it under the meter and store it."""

import time
from collections.abc import Callable
from contextlib import nullcontext
from typing import Any

from filelock import FileLock

from whyrec.data.library import Dataset, open_dataset
from whyrec.data.photo_data import PhotoData
from whyrec.devices import enough_memory
from whyrec.errors import SettingError
from whyrec.jobs import queue
from whyrec.metering.recorder import Listener, Recorder, history_table, reporting_to
from whyrec.purchases.features.inputs import Features
from whyrec.purchases.models.rules.clause_model import ClauseModel
from whyrec.runs.cluster import Cluster, connect
from whyrec.runs.fitting import Fitted, fit_photos, fit_purchases
from whyrec.runs.recipe import Recipe
from whyrec.runs.store import Outcome, open_run, save_run, stored_run_id
from whyrec.storage.home import folder

Fit = Callable[[Recorder], Fitted]


def train(
    dataset: str,
    model: str,
    seed: int = 0,
    device: str = "auto",
    *,
    force: bool = False,
    scheduler: str | None = None,
    progress: Callable[[str, float], None] | None = None,
    **settings: Any,
) -> Any:
    """Train `model` on `dataset`, or return the stored run of the same request unless `force` is set.

    Further keywords are the model's settings. `progress` is told the stage and the share done. `scheduler` is
    the address of a Dask cluster, over which a Tsetlin model spreads its clause banks.
    """
    return produce(
        Recipe.of(dataset, model, seed, settings), device, force, reporting_to(progress), scheduler
    )


def produce(
    recipe: Recipe, device: str, force: bool, listener: Listener, scheduler: str | None = None
) -> Any:
    if scheduler and (device == "cuda" or not issubclass(recipe.model_class, ClauseModel)):
        raise SettingError("A single run can use a cluster only for 'tsetlin' or 'tsetlin-paper', on CPUs.")
    device = recipe.model_class.device_for("cpu" if scheduler and device == "auto" else device)
    if not force and (stored := stored_run_id(recipe, (device,))):
        return open_run(stored)
    fit = fitter(recipe, open_dataset(recipe.dataset), device)
    with connect(scheduler) if scheduler else nullcontext() as cluster:
        return metered(recipe, device, force, listener, fit, cluster)


def fitter(recipe: Recipe, data: Dataset, device: str) -> Fit:
    if isinstance(data, PhotoData):
        return lambda recorder: fit_photos(recipe, data, device, recorder)
    return lambda recorder: fit_purchases(recipe, data, device, recorder)


def machine_lock() -> FileLock:
    """Held around metered work. The meter reads the whole machine, so two at once would each pay for both."""
    return FileLock(folder() / "training.lock")


def metered(
    recipe: Recipe, device: str, force: bool, listener: Listener, fit: Fit, cluster: Cluster | None = None
) -> Any:
    recorder = Recorder(device, listener)
    if force or not stored_run_id(recipe, (device,)):
        recorder.stage("Waiting for another run to finish", 0, 0)
        with machine_lock():
            if force or not stored_run_id(recipe, (device,)):
                save_run(recipe, measure(recipe, recorder, fit, cluster))
    return open_run(f"{recipe.key}-{device}")


def measure(recipe: Recipe, recorder: Recorder, fit: Fit, cluster: Cluster | None = None) -> Outcome:
    """Fit under the meter, without storing anything. The caller holds `machine_lock`."""
    device = recorder.meter.device
    recorder.stage("Warming up", 0, 0)
    with enough_memory(device):
        recipe.model_class.warm_up(device)
        if recipe.dataset.kind == "purchases":
            Features.warm_up(recipe.model_class.input_kind(recipe.settings))
        with cluster.training_banks() if cluster else nullcontext(), recorder.meter:
            started = time.time()
            fitted = fit(recorder)
    recorder.note_energy()
    bill = recorder.meter.bill() | {"elapsed": time.time() - started, "overlapped": queue.busy_since(started)}
    return Outcome.of(
        fitted, cluster.with_other_hosts(bill) if cluster else bill, history_table(recorder.events)
    )
