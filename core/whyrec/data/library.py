"""The datasets of a store.

Content lives in datasets/<fingerprint>/, and names/<name>.json points to it. So importing under an old name
is one atomic write, and the runs of the earlier content still open.
"""

import re
import threading
from contextlib import suppress
from dataclasses import asdict
from functools import lru_cache
from pathlib import Path
from typing import get_args

import numpy as np
import pandas as pd

from whyrec.data import builtin
from whyrec.data.info import DatasetInfo, Kind
from whyrec.data.photo_data import PhotoData
from whyrec.data.purchase_data import PurchaseData
from whyrec.errors import DamagedError, DataError, StoreError, unknown
from whyrec.storage.files import read_json, reading, verify, write_json
from whyrec.storage.home import atomic_folder, folder, home

Dataset = PhotoData | PurchaseData
_loading = threading.Lock()


def dataset_names() -> list[str]:
    return [*builtin.NAMES, *sorted(path.stem for path in (home() / "names").glob("*.json"))]


def dataset_info(name: str) -> DatasetInfo:
    if name not in (names := dataset_names()):
        raise unknown("dataset", name, names)
    if name in builtin.NAMES:
        return builtin.builtin_info(name)
    with reading(path := home() / "names" / f"{name}.json"):
        return DatasetInfo(**read_json(path))


def list_datasets(kind: Kind | None = None) -> list[DatasetInfo]:
    """Those that open. Asking for a damaged one by name says what is wrong with it."""
    if kind not in (None, *get_args(Kind)):
        raise unknown("kind of dataset", kind, get_args(Kind))
    infos = []
    for name in dataset_names():
        with suppress(StoreError):
            infos.append(dataset_info(name))
    return [info for info in infos if kind in (None, info.kind)]


def open_dataset(info: DatasetInfo) -> Dataset:
    with _loading:
        return _load(home(), info)


@lru_cache(maxsize=6)
def _load(store: Path, info: DatasetInfo) -> Dataset:
    if info.name in builtin.NAMES:
        return builtin.load_builtin(info)
    root = store / "datasets" / info.fingerprint
    verify(root)
    layout = read_json(root / "layout.json")
    with reading(root):
        if info.kind == "photos":
            style = np.load(root / "style.npy", mmap_mode="r") if layout["style"] else None
            subject = np.load(root / "subject.npy", mmap_mode="r")
            return PhotoData(info, pd.read_parquet(root / "photos.parquet"), subject, style, root)
        tables = [pd.read_parquet(root / f"{name}.parquet") for name in ("purchases", "customers", "items")]
        return PurchaseData(info, tables[0], tables[1], tables[2], layout["listed"])


def check_name(name: str) -> None:
    if not isinstance(name, str) or not re.fullmatch(r"\w[\w .-]{0,63}", name):
        raise DataError(f"{name!r} cannot name a dataset. Use up to 64 letters, digits, spaces, '.' and '-'.")
    if name.casefold() in builtin.NAMES:
        raise DataError(f"{name!r} is a built-in dataset. Choose another name.")
    # Many file systems ignore letter case, and would overwrite the other name's file.
    for other in dataset_names():
        if other != name and other.casefold() == name.casefold():
            raise DataError(
                f"{name!r} differs from dataset {other!r} only in letter case. Choose another name."
            )


def save_dataset(data: Dataset, replace: bool) -> DatasetInfo:
    """Store a dataset under its name. A photo dataset's images move in from `data.root`."""
    info = data.info
    # Reading the old entry also refuses to overwrite one from a newer whyrec.
    with suppress(DamagedError):
        earlier = dataset_info(info.name) if info.name in dataset_names() else info
        if earlier.fingerprint != info.fingerprint and not replace:
            raise DataError(
                f"Dataset {info.name!r} exists. Choose another name, or pass replace=True (--replace)."
            )
    with atomic_folder(folder("datasets") / info.fingerprint) as draft:
        if isinstance(data, PhotoData):
            data.table.to_parquet(draft / "photos.parquet")
            np.save(draft / "subject.npy", data.subject)
            if data.style is not None:
                np.save(draft / "style.npy", data.style)
            (data.root / "photos").rename(draft / "photos")
            write_json(draft / "layout.json", {"style": data.style is not None})
        else:
            for name in ("purchases", "customers", "items"):
                getattr(data, name).to_parquet(draft / f"{name}.parquet")
            write_json(draft / "layout.json", {"listed": data.listed})
    write_json(folder("names") / f"{info.name}.json", asdict(info))
    return info
