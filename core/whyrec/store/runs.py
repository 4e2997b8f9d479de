"""Runs on disk: runs/<id>/ holds a manifest, the model, its context, its test cases and its history.

titles/<id>.json has the name that a user gave it. current/<dataset>.json names the run whose lists are sent.
"""

import logging
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from safetensors.numpy import load_file, save

from whyrec.data.dataset_info import DatasetInfo
from whyrec.errors import DamagedError, unknown
from whyrec.model import Arrays
from whyrec.store.datasets import dataset_lock
from whyrec.store.files import read_json, reading, verify, write_json
from whyrec.store.paths import atomic_folder, folder, home

_warn_once = cache(logging.getLogger(__name__).warning)


def run_ids(model: str | None = None) -> list[str]:
    """List the ids of the stored runs, or of one model's. An id is MODEL-DIGEST-DEVICE."""
    ids = sorted(path.name for path in (home() / "runs").glob("*-*-*"))
    return [run_id for run_id in ids if model in (None, run_id.rsplit("-", 2)[0])]


def find_run_id(key: str, devices: tuple[str, ...]) -> str | None:
    """Return the id of the run with this key on the first of `devices` that has one.

    A damaged run counts as absent, so that training replaces it.
    """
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
    """Return a stored run's folder, or raise with the nearest ids."""
    if run_id not in (ids := run_ids()):
        raise unknown("run", run_id, ids)
    return home() / "runs" / run_id


def run_version(run_id: str) -> tuple[Path, float]:
    """Return a run's folder and the time of its writing, which changes when it is trained afresh."""
    path = home() / "runs" / Path(run_id).name
    return path, path.stat().st_mtime if path.name == run_id and path.exists() else 0


def _read_checked(path: Path, read: Callable[[Path], Any]) -> Any:
    with reading(path):
        verify(path.parent, path.name)
        return read(path)


def read_manifest(run: Path, parse: Callable[[dict[str, Any]], Any]) -> Any:
    """Read the manifest in a run's folder, and treat a failure of `parse` as damage to the file."""
    return _read_checked(run / "manifest.json", lambda path: parse(read_json(path)))


def read_table(run: Path, name: str) -> pd.DataFrame:
    return _read_checked(run / f"{name}.parquet", pd.read_parquet)


def read_arrays(run: Path, name: str) -> Arrays:
    return _read_checked(run / f"{name}.safetensors", load_file)


def dataset_of_run(run_id: str) -> DatasetInfo:
    """Return the dataset that a run was made on, even if this whyrec does not know its model."""
    return read_manifest(run_folder(run_id), lambda manifest: DatasetInfo(**manifest["recipe"]["dataset"]))


def write_run(
    run_id: str,
    dataset: DatasetInfo,
    arrays: Mapping[str, Arrays],
    tables: Mapping[str, pd.DataFrame],
    manifest: Callable[[int], dict[str, Any]],
) -> None:
    """Store a run's files, all or none. `manifest` is given the size in bytes of the "model" arrays."""
    with dataset_lock(dataset), atomic_folder(folder("runs") / run_id) as draft:
        for name, group in arrays.items():
            contiguous = {key: np.ascontiguousarray(array) for key, array in group.items()}
            # The library's own writer makes a file that only its owner can read.
            (draft / f"{name}.safetensors").write_bytes(save(contiguous))
        for name, table in tables.items():
            table.to_parquet(draft / f"{name}.parquet")
        write_json(draft / "manifest.json", manifest((draft / "model.safetensors").stat().st_size))


def title_file(run_id: str) -> Path:
    """Return the file of a run's given name. It is outside the run's folder, which a race replaces."""
    return home() / "titles" / f"{run_id}.json"


def read_title(run_id: str) -> str:
    """Return the name that a user gave a run, or "" if there is none that can be read."""
    with suppress(DamagedError), reading(path := title_file(run_id)):
        return str(read_json(path)["title"]) if path.exists() else ""
    return ""


def write_title(run_id: str, title: str) -> None:
    with dataset_lock(dataset_of_run(run_id)):
        write_json(folder("titles") / f"{run_id}.json", {"title": title})


@dataclass(frozen=True)
class CurrentRuns:
    """The runs whose lists have been sent for a dataset, by id.

    `history` ends with the current one. `trained` are those that a weekly job made, and not a user.
    `followed` is the one that a job's command line last named.
    """

    history: list[str] = field(default_factory=list)
    trained: list[str] = field(default_factory=list)
    followed: str = ""


def current_file(dataset: str) -> Path:
    return home() / "current" / f"{dataset}.json"


def read_current(dataset: str) -> CurrentRuns:
    with reading(path := current_file(dataset)):
        return CurrentRuns(**read_json(path)) if path.exists() else CurrentRuns()


def change_current(dataset: DatasetInfo, change: Callable[[CurrentRuns], CurrentRuns]) -> CurrentRuns:
    """Store and return what `change` makes of a dataset's current runs. A damaged record starts afresh."""
    with dataset_lock(dataset):
        try:
            current = change(read_current(dataset.name))
        except DamagedError:
            current = change(CurrentRuns())
        write_json(folder("current") / f"{dataset.name}.json", asdict(current))
    return current
