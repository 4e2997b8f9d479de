"""Producing a run: find it in the store, or train it under the meter and store it."""

import logging
import time
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from typing import Any, Literal, overload

from whyrec.arguments import Flag, Name, Progress, Seed, Text, public
from whyrec.cluster.client import Cluster, connect
from whyrec.data.photo_data import PhotoData
from whyrec.devices import enough_memory
from whyrec.errors import SettingError
from whyrec.jobs import queue
from whyrec.metering.meter import training_lock
from whyrec.metering.recorder import Listener, TrainingRecorder, history_table, reporting_to
from whyrec.model import either
from whyrec.photos.run import PhotoRun
from whyrec.purchases.features.inputs import Features
from whyrec.purchases.run import PurchaseRun
from whyrec.runs.config import MODELS, RunConfig
from whyrec.store.datasets import Dataset, open_dataset
from whyrec.training.final import fit_final
from whyrec.training.fitting import Fitted, fit_photos, fit_purchases
from whyrec.training.plugged import fit_plugged, fit_plugged_final
from whyrec.training.stored_runs import Outcome, open_run, save_run, stored_run_id

Fit = Callable[[TrainingRecorder], Fitted]


# With a model of whyrec's own, an editor knows which kind of run it gets.
_PhotoModel = Literal["random", "centroid", "elvis", "mf-elvis", "brie", "taste"]
_PurchaseModel = Literal[
    "popularity",
    "buy-again",
    "tsetlin-paper",
    "mlp",
    "logistic",
    "svm",
    "tree",
    "gbdt",
    "als",
    "ease",
    "card",
    "tsetlin",
]


@overload
def train(
    dataset: str,
    model: _PhotoModel,
    seed: int = 0,
    device: str = "auto",
    *,
    force: bool = False,
    scheduler: str | None = None,
    progress: Progress | None = None,
    **settings: Any,
) -> PhotoRun: ...
@overload
def train(
    dataset: str,
    model: _PurchaseModel,
    seed: int = 0,
    device: str = "auto",
    *,
    force: bool = False,
    scheduler: str | None = None,
    progress: Progress | None = None,
    **settings: Any,
) -> PurchaseRun: ...
@overload
def train(
    dataset: str,
    model: str,
    seed: int = 0,
    device: str = "auto",
    *,
    force: bool = False,
    scheduler: str | None = None,
    progress: Progress | None = None,
    **settings: Any,
) -> PhotoRun | PurchaseRun: ...
@public
def train(
    dataset: Name,
    model: Name,
    seed: Seed = 0,
    device: Name = "auto",
    *,
    force: Flag = False,
    scheduler: Text | None = None,
    progress: Progress | None = None,
    **settings: Any,
) -> PhotoRun | PurchaseRun:
    """Train a model under the meter and store it, or return the stored run of the same request.

    Parameters
    ----------
    dataset : str
        An imported dataset, or a built-in one: "giftshop", "restaurants" or "flowers".
    model : str
        For purchases: "tsetlin", "card", "tsetlin-paper", "gbdt", "tree", "mlp", "logistic", "svm",
        "als", "ease", "buy-again", "popularity", or a name from `register_model`. For photos: "taste",
        "brie", "elvis", "mf-elvis", "centroid" or "random".
    seed : int
        Seeds the model, and the split of a photo dataset.
    device : {"auto", "cpu", "cuda"}
        Where to train. "auto" takes a GPU for the models that gain from one. A run opens without it.
    force : bool
        Train again even if the run is stored.
    scheduler : str, optional
        The address of a Dask cluster, over which a Tsetlin model spreads its banks of clauses.
    progress : callable, optional
        It is told each stage's name and the share done, from 0 to 1.
    **settings
        The model's settings, such as `epochs=5`. Every purchase model has `catalogue`, the number of best
        sellers to rank or "all", and `window`, the days that it is tested on. With `final=True` it
        learns from those days too, and has the figures of its held-out twin.
        docs/models.md lists the rest.

    Returns
    -------
    PurchaseRun or PhotoRun
        The trained model, with its test `metrics` and its `cost`.

    Examples
    --------
    >>> run = whyrec.train("giftshop", "tsetlin")
    >>> top = run.recommend("16401")
    >>> run.reasons("16401", top["item"][0])
    """
    config = RunConfig.of(dataset, model, seed, settings)
    run = produce(config, device, force, reporting_to(progress), scheduler)
    if isinstance(run, PurchaseRun):
        for warning in run.warnings:
            logging.getLogger("whyrec").warning(warning)
    return run


def produce(
    config: RunConfig, device: str, force: bool, listener: Listener, scheduler: str | None = None
) -> PhotoRun | PurchaseRun:
    config = config.renewed()
    if scheduler:
        if device == "cuda" or not config.model_class.spreads:
            able = either(model for models in MODELS.values() for model in models.values() if model.spreads)
            raise SettingError(f"A single run can use a cluster only for {able}, on CPUs.")
        if device == "auto":
            device = "cpu"
    device = config.model_class.device_for(device)
    if not force and (stored := stored_run_id(config, (device,))):
        # A model with no `save` is gone once its process has ended, and is trained again.
        if not (run := open_run(stored)).unavailable:
            return run
        force = True
    fit = fitter(config, open_dataset(config.dataset), device)
    if config.is_final:
        twin = produce(config.twin, device, force, listener, scheduler)
        assert isinstance(twin, PurchaseRun)
        fit = partial(
            fit_plugged_final if config.purchase_model.reads_tables else fit_final, config, twin, device
        )
    with connect(scheduler) if scheduler else nullcontext() as cluster:
        return open_run(metered(config, device, force, listener, fit, cluster))


def fitter(config: RunConfig, data: Dataset, device: str) -> Fit:
    if isinstance(data, PhotoData):
        return lambda recorder: fit_photos(config, data, device, recorder)
    if config.purchase_model.reads_tables and not config.is_final:
        return lambda recorder: fit_plugged(config, data, recorder)
    return lambda recorder: fit_purchases(config, data, device, recorder)


def metered(
    config: RunConfig, device: str, force: bool, listener: Listener, fit: Fit, cluster: Cluster | None = None
) -> str:
    """Wait for the machine, fit under the meter and store the run. It gives the run's id."""
    recorder = TrainingRecorder(device, listener)
    recorder.stage("Waiting for another run to finish", 0, 0)
    with training_lock():
        # The run that was awaited may have been this very one.
        if not force and (stored := stored_run_id(config, (device,))):
            return stored
        return save_run(config, measure(config, recorder, fit, cluster))


def measure(
    config: RunConfig, recorder: TrainingRecorder, fit: Fit, cluster: Cluster | None = None
) -> Outcome:
    """Fit under the meter, without storing anything. The caller holds `training_lock`."""
    device = recorder.meter.device
    recorder.stage("Warming up", 0, 0)
    with enough_memory(device):
        config.model_class.warm_up(device)
        if config.dataset.kind == "purchases" and not config.purchase_model.reads_tables:
            model_class = config.purchase_model
            Features.warm_up(model_class.input_kind(config.settings), model_class.facts)
        with cluster.training_banks() if cluster else nullcontext(), recorder.meter:
            started = time.time()
            fitted = fit(recorder)
    recorder.note_energy()
    usage = recorder.meter.usage(overlapped=queue.busy_since(started))
    if cluster:
        usage = cluster.with_other_hosts(usage)
    return Outcome(fitted, usage, history_table(recorder.events))
