"""The datasets of a store.

Content lives in datasets/<fingerprint>/, and names/<name>.json points to it. So importing under an old name
is one atomic write, and the runs of the earlier content still open.
"""

import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from functools import lru_cache
from pathlib import Path
from typing import get_args

import numpy as np
import pandas as pd

from whyrec.arguments import Name, public
from whyrec.data.appended_purchases import Addition, joined
from whyrec.data.dataset_info import DatasetInfo, Kind
from whyrec.data.photo_data import PhotoData
from whyrec.data.purchase_data import PurchaseData
from whyrec.data.vocabulary import Vocabulary
from whyrec.errors import DamagedError, DataError, StoreError, unknown
from whyrec.importers.advice import remedy
from whyrec.store import builtin_datasets, windows
from whyrec.store.files import read_json, reading, verify, write_json
from whyrec.store.paths import atomic_folder, folder, home, store_lock

Dataset = PhotoData | PurchaseData
_PURCHASE_TABLES = ("purchases", "customers", "items")
_loading = threading.Lock()


def dataset_names() -> list[str]:
    return [*builtin_datasets.NAMES, *sorted(path.stem for path in (home() / "names").glob("*.json"))]


def dataset_info(name: str) -> DatasetInfo:
    if name not in (names := dataset_names()):
        raise unknown("dataset", name, names)
    if name in builtin_datasets.NAMES:
        return builtin_datasets.builtin_info(name)
    with reading(path := name_file(name)):
        return DatasetInfo(**read_json(path))


@public
def list_datasets(kind: Name | None = None) -> list[DatasetInfo]:
    """List the built-in and imported datasets.

    A damaged one is left out. Asking for it by name says what is wrong with it.

    Parameters
    ----------
    kind : {"photos", "purchases"}, optional
        List only the datasets of this kind.

    Returns
    -------
    list of DatasetInfo
        Each has `name`, `kind`, `counts`, `left_out`, `notes` and `caveat`.
    """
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


def open_photos(info: DatasetInfo) -> PhotoData:
    data = open_dataset(info)
    assert isinstance(data, PhotoData)
    return data


def open_purchases(info: DatasetInfo) -> PurchaseData:
    data = open_dataset(info)
    assert isinstance(data, PurchaseData)
    return data


def content_folder(fingerprint: str) -> Path:
    return home() / "datasets" / fingerprint


def name_file(name: str) -> Path:
    return home() / "names" / f"{name}.json"


def require_stored(info: DatasetInfo) -> None:
    """Raise if this version of the dataset has left the store."""
    if info.name in builtin_datasets.NAMES:
        return
    if not name_file(info.name).exists():
        raise StoreError(f"Dataset {info.name!r} has been deleted. Import it again to use it.")
    if content_folder(info.fingerprint).exists():
        return
    if dataset_info(info.name).fingerprint != info.fingerprint:
        raise StoreError(f"Dataset {info.name!r} has been replaced. Start again with its new data.")
    raise DamagedError(f"{content_folder(info.fingerprint)} is damaged or missing. Import it again.")


@contextmanager
def dataset_lock(info: DatasetInfo) -> Iterator[None]:
    """Store something that was made from a dataset. No deletion can come between the check and the block."""
    with store_lock():
        try:
            require_stored(info)
        except StoreError as error:
            raise StoreError(f"Nothing was stored. {error}") from None
        yield


def forget_loaded() -> None:
    _load.cache_clear()


@lru_cache(maxsize=6)
def _load(store: Path, info: DatasetInfo) -> Dataset:
    if info.name in builtin_datasets.NAMES:
        return builtin_datasets.load_builtin(info)
    require_stored(info)
    root = content_folder(info.fingerprint)
    verify(root)
    layout = read_json(root / "layout.json")
    with reading(root):
        if info.kind == "photos":
            style = np.load(root / "style.npy", mmap_mode=windows.mapping()) if layout["style"] else None
            subject = np.load(root / "subject.npy", mmap_mode=windows.mapping())
            table = pd.read_parquet(root / "photos.parquet")
            if info.text_encoder is None:
                return PhotoData(info, table, subject, style, root)
            words = Vocabulary(pd.read_parquet(root / "vocabulary.parquet"), np.load(root / "vocabulary.npy"))
            meaning = np.load(root / "meaning.npy", mmap_mode=windows.mapping())
            return PhotoData(info, table, subject, style, root, meaning, words)
        if not (bases := layout.get("bases")):
            return _purchases_in(root, info)
        first, *later = map(content_folder, bases)
        for base in (first, *later):
            verify(base)
        return joined(info, _purchases_in(first, info), [Addition.load(one) for one in (*later, root)])


def _purchases_in(root: Path, info: DatasetInfo) -> PurchaseData:
    layout = read_json(root / "layout.json")
    tables = {name: pd.read_parquet(root / f"{name}.parquet") for name in _PURCHASE_TABLES}
    paid = np.load(root / "prices.npy") if layout.get("prices") else None
    return PurchaseData(info, **tables, listed=layout["listed"], paid=paid)


def bases_of(fingerprint: str) -> list[str]:
    """The contents that this one was appended to, earliest first."""
    return read_json(content_folder(fingerprint) / "layout.json").get("bases", [])


def save_addition(earlier: DatasetInfo, info: DatasetInfo, addition: Addition) -> None:
    """Store `info`, which is `earlier` with an addition. The caller holds `store_lock`."""
    with atomic_folder(folder("datasets") / info.fingerprint) as draft:
        addition.save(draft)
        write_json(draft / "layout.json", {"bases": [*bases_of(earlier.fingerprint), earlier.fingerprint]})
    write_json(name_file(info.name), asdict(info))


def check_name(name: str) -> None:
    if not isinstance(name, str) or not re.fullmatch(r"\w[\w .-]{0,63}", name):
        raise DataError(f"{name!r} cannot name a dataset. Use up to 64 letters, digits, spaces, '.' and '-'.")
    if windows.is_forbidden(name):
        raise DataError(f"Windows allows no file named {name!r}. Choose another name.")
    if name.casefold() in builtin_datasets.NAMES:
        raise DataError(f"{name!r} is a built-in dataset. Choose another name.")
    # Many file systems ignore letter case, and would overwrite the other name's file.
    for other in dataset_names():
        if other != name and other.casefold() == name.casefold():
            raise DataError(
                f"{name!r} differs from dataset {other!r} only in letter case. Choose another name."
            )


def save_dataset(data: Dataset, replace: bool) -> DatasetInfo:
    """Store a dataset under its name. A photo dataset's images move in from `data.root`.

    The caller holds `store_lock`, so of two imports under one new name the second finds the first.
    """
    info = data.info
    check_name(info.name)
    # Reading the old entry also refuses to overwrite one from a newer whyrec.
    with suppress(DamagedError):
        earlier = dataset_info(info.name) if info.name in dataset_names() else info
        if earlier.fingerprint != info.fingerprint and not replace:
            how = remedy("replace=True", "--replace", "tick “Replace its data”")
            raise DataError(f"Dataset {info.name!r} exists. Choose another name, or {how}.")
    with atomic_folder(folder("datasets") / info.fingerprint) as draft:
        if isinstance(data, PhotoData):
            data.table.to_parquet(draft / "photos.parquet")
            np.save(draft / "subject.npy", data.subject)
            if data.style is not None:
                np.save(draft / "style.npy", data.style)
            if data.meaning is not None and data.vocabulary:
                np.save(draft / "meaning.npy", data.meaning)
                np.save(draft / "vocabulary.npy", data.vocabulary.vectors)
                data.vocabulary.table.to_parquet(draft / "vocabulary.parquet")
            (data.root / "photos").rename(draft / "photos")
            write_json(draft / "layout.json", {"style": data.style is not None})
        else:
            for name in _PURCHASE_TABLES:
                getattr(data, name).to_parquet(draft / f"{name}.parquet")
            if data.paid is not None:
                np.save(draft / "prices.npy", data.paid)
            write_json(draft / "layout.json", {"listed": data.listed, "prices": data.paid is not None})
    write_json(folder("names") / f"{info.name}.json", asdict(info))
    return info
