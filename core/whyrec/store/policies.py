"""Saved policies on disk: policies/<dataset's name>.json."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from whyrec.data.dataset_info import DatasetInfo
from whyrec.store.datasets import dataset_lock
from whyrec.store.files import read_json, reading, write_json
from whyrec.store.paths import folder, home


def policy_file(dataset: str) -> Path:
    return home() / "policies" / f"{dataset}.json"


def write_policy(dataset: DatasetInfo, fields: dict[str, Any]) -> None:
    with dataset_lock(dataset):
        write_json(folder("policies") / f"{dataset.name}.json", fields)


def read_policy(dataset: DatasetInfo, build: Callable[..., Any]) -> Any:
    """Call `build` with the fields of a dataset's saved policy, or with none if it has none."""
    with reading(path := policy_file(dataset.name)):
        return build(**read_json(path)) if path.exists() else build()
