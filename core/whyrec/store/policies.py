"""Saved policies and control groups on disk: policies/<dataset>.json and groups/<dataset>/groups.parquet."""

from collections.abc import Callable
from datetime import date
from pathlib import Path
from typing import Any

import pandas as pd

from whyrec.data.dataset_info import DatasetInfo
from whyrec.store.datasets import bases_of, content_folder, dataset_lock
from whyrec.store.files import atomic_file, read_json, reading, write_json, writing
from whyrec.store.paths import folder, home

_GROUP_TYPES = {"customer": "str", "day": "int64", "share": "float64", "control": "bool"}


def policy_file(dataset: str) -> Path:
    return home() / "policies" / f"{dataset}.json"


def write_policy(dataset: DatasetInfo, fields: dict[str, Any]) -> None:
    with dataset_lock(dataset):
        write_json(folder("policies") / f"{dataset.name}.json", fields)


def read_policy(dataset: DatasetInfo, build: Callable[..., Any]) -> Any:
    """Call `build` with the fields of a dataset's saved policy, or with none if it has none."""
    with reading(path := policy_file(dataset.name)):
        if not path.exists():
            return build()
        # An earlier release did not date the stock, which is no newer than the file.
        return build(**{"stock_date": date.fromtimestamp(path.stat().st_mtime)} | read_json(path))


def import_stamp(dataset: DatasetInfo) -> str:
    """Return text that stays the same while sales are added, and changes with each new import."""
    if dataset.is_builtin:
        return ""
    first = [*bases_of(dataset), dataset.fingerprint][0]
    return f"{content_folder(dataset.name, first).stat().st_mtime_ns // 10**6:x}"


def groups_folder(dataset: str) -> Path:
    return home() / "groups" / dataset


def read_groups(dataset: DatasetInfo) -> pd.DataFrame:
    """Read who has been in which group: [customer, day, share, control], in order of day."""
    with reading(path := groups_folder(dataset.name) / "groups.parquet"):
        if not path.exists():
            return pd.DataFrame(columns=list(_GROUP_TYPES)).astype(_GROUP_TYPES)
        return pd.read_parquet(path, page_checksum_verification=True)


def change_groups(dataset: DatasetInfo, change: Callable[[pd.DataFrame], pd.DataFrame]) -> None:
    """Replace the record of the groups with what `change` makes of it."""
    with dataset_lock(dataset):
        records = change(read_groups(dataset)).astype(_GROUP_TYPES)
        with writing(path := folder("groups", dataset.name) / "groups.parquet"), atomic_file(path) as draft:
            records.to_parquet(draft, index=False, write_page_checksum=True)
