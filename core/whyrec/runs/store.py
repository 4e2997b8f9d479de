"""Runs on disk: runs/<id>/ holds a manifest, the model, its context, its test cases and its history."""

import logging
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from safetensors import SafetensorError
from safetensors.numpy import save_file

from whyrec.errors import DamagedError, StoreError, unknown
from whyrec.model import Arrays
from whyrec.runs.fitting import Fitted
from whyrec.runs.photo_run import PhotoRun
from whyrec.runs.purchase_run import PurchaseRun
from whyrec.runs.recipe import Recipe
from whyrec.storage.files import read_json, verify, write_json
from whyrec.storage.home import atomic_folder, folder, home, remove_folder

_warn_once = cache(logging.getLogger(__name__).warning)


@dataclass(frozen=True)
class Outcome:
    """All that is stored of a run. It refers to no dataset, so it travels light from another machine."""

    model: Arrays
    context: Arrays
    cases: pd.DataFrame
    history: pd.DataFrame
    manifest: dict[str, Any]

    @classmethod
    def of(cls, fitted: Fitted, bill: dict[str, Any], history: pd.DataFrame) -> "Outcome":
        manifest = bill | {
            "metrics": fitted.metrics,
            "validation": fitted.validation,
            "cases": len(fitted.cases),
            "cost": bill["cost"] | {"parameters": int(fitted.model.parameters)},
        }
        return cls(fitted.model.arrays, fitted.context, fitted.cases, history, manifest)


def run_ids() -> list[str]:
    return sorted(path.name for path in (home() / "runs").glob("*-*"))


def stored_run_id(recipe: Recipe, devices: tuple[str, ...] = ("cuda", "cpu")) -> str | None:
    """A damaged run counts as absent, so that training replaces it."""
    key = recipe.key
    for device in devices:
        if (path := home() / "runs" / f"{key}-{device}").is_dir():
            try:
                verify(path)
            except DamagedError as error:
                _warn_once(f"A stored run is set aside: {error}")
            else:
                return path.name
    return None


def _path(run_id: str) -> Path:
    if run_id not in (ids := run_ids()):
        raise unknown("run", run_id, ids)
    return home() / "runs" / run_id


def open_run(run_id: str) -> Any:
    """A stored run by its id: a `PhotoRun` or a `PurchaseRun`."""
    verify(path := _path(run_id), "manifest.json")
    manifest = read_json(path / "manifest.json")
    return (PhotoRun if manifest["recipe"]["dataset"]["kind"] == "photos" else PurchaseRun)(path, manifest)


def delete_run(run_id: str) -> None:
    remove_folder(_path(run_id))


def list_runs() -> pd.DataFrame:
    """A row for each stored run, newest first: id, dataset, model, seed, device, created, metrics and cost.

    `problem` is empty, or says why the run does not open.
    """
    rows = []
    for run_id in run_ids():
        row = {"id": run_id, "problem": ""}
        try:
            run = open_run(run_id)
            row |= {name: getattr(run, name) for name in ("dataset", "model", "seed", "device")}
            row |= {"created": run.manifest["created"], **run.metrics, **run.cost}
            verify(run.path)
        except StoreError as error:
            row["problem"] = str(error)
        rows.append(row)
    table, first = pd.DataFrame(rows), ["id", "dataset", "model", "seed", "device", "created"]
    table = table.reindex(columns=[*first, *table.columns.difference([*first, "problem"], False), "problem"])
    return table.sort_values("created", ascending=False, ignore_index=True)


def save_run(recipe: Recipe, outcome: Outcome) -> str:
    run_id = f"{recipe.key}-{outcome.manifest['device']}"
    with atomic_folder(folder("runs") / run_id) as draft:
        size = _save_arrays(outcome.model, draft / "model.safetensors")
        _save_arrays(outcome.context, draft / "context.safetensors")
        outcome.cases.to_parquet(draft / "cases.parquet")
        outcome.history.to_parquet(draft / "history.parquet")
        manifest = outcome.manifest | {
            "recipe": recipe.to_json(),
            "version": recipe.model_class.version,
            "created": datetime.now(UTC).isoformat(timespec="milliseconds"),
            "cost": outcome.manifest["cost"] | {"bytes": size},
        }
        write_json(draft / "manifest.json", manifest)
    return run_id


def _save_arrays(arrays: Arrays, path: Path) -> int:
    try:
        save_file({name: np.ascontiguousarray(array) for name, array in arrays.items()}, path)
    except SafetensorError as error:
        raise OSError(str(error)) from error
    return path.stat().st_size
