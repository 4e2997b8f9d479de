"""Runs on disk: runs/<id>/ holds a manifest, the model, its context, its test cases and its history."""

import logging
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from safetensors import SafetensorError
from safetensors.numpy import save_file

from whyrec.arguments import Id, public
from whyrec.errors import DamagedError, SettingError, StoreError, UnknownNameError, unknown
from whyrec.metering.usage import EnergyUsage
from whyrec.model import Arrays
from whyrec.photos.run import PhotoRun
from whyrec.purchases.run import PurchaseRun
from whyrec.runs.config import RunConfig
from whyrec.runs.manifest import Manifest, StoredConfig, manifest_in
from whyrec.store.datasets import dataset_lock, require_stored
from whyrec.store.files import verify, write_json
from whyrec.store.paths import atomic_folder, folder, home
from whyrec.training.fitting import Fitted

_warn_once = cache(logging.getLogger(__name__).warning)


@dataclass(frozen=True)
class Outcome:
    """All that is stored of a run. It refers to no dataset, so it travels light from another machine."""

    fitted: Fitted
    usage: EnergyUsage
    history: pd.DataFrame


def run_ids() -> list[str]:
    return sorted(path.name for path in (home() / "runs").glob("*-*-*"))


def stored_run_id(config: RunConfig, devices: tuple[str, ...] = ("cuda", "cpu")) -> str | None:
    """A damaged run counts as absent, so that training replaces it."""
    key = config.key
    for device in devices:
        if (path := home() / "runs" / f"{key}-{device}").is_dir():
            try:
                verify(path)
            except DamagedError as error:
                _warn_once(f"A stored run is set aside: {error}")
            else:
                return path.name
    return None


def run_folder(run_id: str) -> Path:
    if run_id not in (ids := run_ids()):
        raise unknown("run", run_id, ids)
    return home() / "runs" / run_id


def read_manifest(run_id: str) -> Manifest:
    return manifest_in(run_folder(run_id))


@public
def open_run(run_id: Id) -> PhotoRun | PurchaseRun:
    """Open a stored run.

    Parameters
    ----------
    run_id : str
        A run's `id`, as `list_runs` gives it.

    Returns
    -------
    PhotoRun or PurchaseRun
        As its dataset holds photos or purchases.
    """
    manifest = read_manifest(run_id)
    kind = PhotoRun if manifest.config.dataset.kind == "photos" else PurchaseRun
    return kind(run_folder(run_id), manifest)


def open_purchase_run(run_id: str) -> PurchaseRun:
    run = open_run(run_id)
    if not isinstance(run, PurchaseRun):
        raise SettingError(f"Run {run_id!r} ranks photos. Use a run on purchases.")
    return run


@public
def list_runs() -> pd.DataFrame:
    """List the stored runs, newest first.

    Returns
    -------
    DataFrame
        [id, dataset, model, seed, device, created], a column for each metric and cost, and `problem`, which
        is empty or says why the run does not open or has no model behind it.
    """
    rows = []
    for run_id in run_ids():
        # Another process may delete a run while these are read.
        with suppress(UnknownNameError):
            rows.append(_row(run_id))
    table = pd.DataFrame(rows)
    first = ["id", "dataset", "model", "seed", "device", "created"]
    figures = [name for name in table if name not in (*first, "problem")]
    table = table.reindex(columns=[*first, *figures, "problem"])
    return table.sort_values("created", ascending=False, ignore_index=True)


def _row(run_id: str) -> dict[str, Any]:
    row: dict[str, Any] = {"id": run_id, "problem": ""}
    try:
        manifest = read_manifest(run_id)
        config = manifest.config
        row.update(dataset=config.dataset.name, model=config.model, seed=config.seed)
        row.update(device=manifest.device, created=manifest.created)
        row.update(manifest.metrics, **manifest.cost.model_dump())
        verify((run := open_run(run_id)).path)
        require_stored(config.dataset)
        row.update(
            run.cost, problem="" if run.config.model_class.is_lists else run.config.model_class.absence
        )
    except StoreError as error:
        row["problem"] = str(error)
    return row


def save_run(config: RunConfig, outcome: Outcome) -> str:
    fitted, usage = outcome.fitted, outcome.usage
    run_id = f"{config.key}-{usage.device}"
    with dataset_lock(config.dataset), atomic_folder(folder("runs") / run_id) as draft:
        size = _save_arrays(fitted.arrays, draft / "model.safetensors")
        _save_arrays(fitted.context, draft / "context.safetensors")
        fitted.cases.to_parquet(draft / "cases.parquet")
        outcome.history.to_parquet(draft / "history.parquet")
        usage = usage.changed(cost=usage.cost.changed(parameters=fitted.parameters, bytes=size))
        manifest = Manifest(
            **{name: getattr(usage, name) for name in EnergyUsage.model_fields},
            recipe=StoredConfig(**config.to_json()),
            version=config.model_class.version,
            created=datetime.now(UTC).isoformat(timespec="milliseconds"),
            metrics=fitted.metrics,
            validation=fitted.validation,
            cases=len(fitted.cases),
            twin=fitted.twin,
        )
        write_json(draft / "manifest.json", manifest.model_dump())
    return run_id


def _save_arrays(arrays: Arrays, path: Path) -> int:
    try:
        save_file({name: np.ascontiguousarray(array) for name, array in arrays.items()}, path)
    except SafetensorError as error:
        raise OSError(str(error)) from error
    return path.stat().st_size
