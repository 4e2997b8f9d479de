"""The one way in which a run comes to be: find it in the store, or fit it under the meter and store it.

A fresh training, a final one, an update and an edit all pass through `produce_run`.
"""

import logging
import time
from contextlib import nullcontext
from typing import Any

import pandas as pd

from whyrec.cluster.client import Cluster, connect
from whyrec.data.photo_data import PhotoData
from whyrec.devices import enough_memory
from whyrec.errors import SettingError
from whyrec.metering.recorder import Listener, TrainingRecorder, history_table
from whyrec.metering.usage import EnergyUsage
from whyrec.model import quoted_names
from whyrec.purchases.run import PurchaseRun
from whyrec.runs.config import RunConfig
from whyrec.runs.saving import Fitted, save_run
from whyrec.store.datasets import Dataset, open_dataset
from whyrec.store.jobs import unmetered_work_since
from whyrec.store.paths import training_lock
from whyrec.training.fit import Revision, fit_photos, fit_purchases
from whyrec.training.registry import MODELS, with_current_model
from whyrec.training.stored_runs import open_run


def ignore_event(event: dict[str, Any]) -> None:
    """Ignore a training's progress."""


def produce_run(
    config: RunConfig,
    device: str = "auto",
    force: bool = False,
    listener: Listener = ignore_event,
    scheduler: str | None = None,
    revision: Revision | None = None,
) -> Any:
    """Return the stored run of a configuration, making it first if there is none or `force` is set.

    With a `revision` the model is made from another run's, on the device that is named.
    """
    if revision is None:
        config = with_current_model(config)
        device = _choose_device(config, device, scheduler)
    if not force and (stored := config.stored_run_id(device)):
        # A plugin with no `save` is gone once its process has ended, and is trained again.
        if not (run := open_run(stored)).unavailable:
            return run
        force = True
    data, twin = open_dataset(config.dataset), revision.figures_of if revision else None
    if revision and (original := revision.cost_of):
        # Nothing is trained, so there is nothing to meter, and no other run to wait for.
        assert not isinstance(data, PhotoData)
        fitted = fit_purchases(config, data, "cpu", TrainingRecorder("cpu", listener), twin, revision)
        return open_run(save_run(config, fitted, original.manifest, original.history))
    if config.is_final and twin is None:
        twin = produce_run(config.twin, device, force, listener, scheduler)

    recorder = TrainingRecorder(device, listener)
    recorder.stage("Waiting for another run to finish", 0, 0)
    with connect(scheduler) if scheduler else nullcontext() as cluster, training_lock():
        # The run that was awaited may have been this very one.
        if force or not (stored := config.stored_run_id(device)):
            stored = save_run(config, *fit_under_meter(config, data, recorder, cluster, twin, revision))
    return open_run(stored)


def _choose_device(config: RunConfig, requested: str, scheduler: str | None) -> str:
    """Return "cpu" or "cuda", and raise if the model cannot use the device or cluster that is asked for."""
    if scheduler:
        if requested == "cuda" or not config.model_class.spreads:
            able = [model for models in MODELS.values() for model in models.values() if model.spreads]
            raise SettingError(f"A single run can use a cluster only for {quoted_names(able)}, on CPUs.")
        if requested == "auto":
            requested = "cpu"
    return config.device_for(requested)


def fit_under_meter(
    config: RunConfig,
    data: Dataset,
    recorder: TrainingRecorder,
    cluster: Cluster | None = None,
    twin: PurchaseRun | None = None,
    revision: Revision | None = None,
) -> tuple[Fitted, EnergyUsage, pd.DataFrame]:
    """Warm up and fit, and return the model, its usage and its history. The caller holds `training_lock`."""
    device = recorder.meter.device
    recorder.stage("Warming up", 0, 0)
    with enough_memory(device):
        config.model_class.warm_up(device)
        config.model_class.warm_up_inputs(config.settings)
        with cluster.training_banks() if cluster else nullcontext(), recorder.meter:
            started = time.time()
            if isinstance(data, PhotoData):
                fitted = fit_photos(config, data, device, recorder)
            else:
                fitted = fit_purchases(config, data, device, recorder, twin, revision)
    recorder.note_energy()
    usage = recorder.meter.usage(overlapped=unmetered_work_since(started))
    return fitted, cluster.with_other_hosts(usage) if cluster else usage, history_table(recorder.events)


def log_warnings(run: Any) -> Any:
    """Log the reasons not to trust a purchase run, and return the run."""
    for warning in run.warnings if isinstance(run, PurchaseRun) else ():
        logging.getLogger("whyrec").warning(warning)
    return run
