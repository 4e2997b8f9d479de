"""Finding and loading the datasets of a store, and those that are built in.

Content lives in datasets/<fingerprint>/, and names/<name>.json points to it. So importing under an old name
is one atomic write, and the runs of the earlier content still open. Two names may share one content, so an
erasure of customers moves it to datasets/<name>.<fingerprint>/.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache, lru_cache
from pathlib import Path
from typing import Annotated, Any, get_args

import numpy as np
import pandas as pd
from pydantic import InstanceOf

from whyrec.arguments import Expected, Name, public
from whyrec.data.appended_purchases import PurchaseAddition, apply_additions
from whyrec.data.dataset_info import BUILTIN_NAMES, DatasetInfo, Kind
from whyrec.data.photo_data import PhotoData, Vocabulary
from whyrec.data.purchase_data import PurchaseData
from whyrec.data.records import Records
from whyrec.errors import DamagedError, StoreError, unknown
from whyrec.store.files import mmap_mode, read_json, reading, verify
from whyrec.store.paths import BUNDLE, home, store_lock

Dataset = PhotoData | PurchaseData
PURCHASE_TABLES = ("purchases", "customers", "items")
# After an erasure, the item ids of an appended version, in the order in which its runs know them.
ITEM_ORDER = "item-order.parquet"
_loading = threading.Lock()
# The built-in datasets, which tools/build_assets.py derives.
ASSETS = BUNDLE / "assets"


@public
def dataset_names() -> list[str]:
    """List the names of all datasets, with any that is damaged.

    Returns:
        The built-in datasets' names, and then the imported ones' in order.
    """
    return [*BUILTIN_NAMES, *sorted(path.stem for path in (home() / "names").glob("*.json"))]


@public
def dataset_info(name: Name) -> DatasetInfo:
    """Return a dataset's summary, without loading it.

    Args:
        name: A built-in or imported dataset.

    Returns:
        The summary, as `list_datasets` gives it.
    """
    if name not in (names := dataset_names()):
        raise unknown("dataset", name, names)
    if name in BUILTIN_NAMES:
        return builtin_info(name)
    with reading(path := name_file(name)):
        return DatasetInfo(**read_json(path))


@public
def list_datasets(kind: Name | None = None) -> list[DatasetInfo]:
    """List the built-in and imported datasets.

    A damaged one is left out. Asking for it by name says what is wrong with it.

    Args:
        kind: "photos" or "purchases", to list only the datasets of that kind.

    Returns:
        Their summaries. Each has `name`, `kind`, `counts`, `left_out`, `notes`, `caveat` and `reading`.
    """
    if kind not in (None, *get_args(Kind)):
        raise unknown("kind of dataset", kind, get_args(Kind))
    infos = []
    for name in dataset_names():
        with suppress(StoreError):
            infos.append(dataset_info(name))
    return [info for info in infos if kind in (None, info.kind)]


@public
def open_dataset(
    info: Annotated[DatasetInfo, Expected("a dataset's summary", InstanceOf[DatasetInfo])],
) -> Dataset:
    """Load a dataset's tables. The last few that were loaded stay in memory.

    Args:
        info: The dataset's summary, from `dataset_info`.

    Returns:
        The same object as the `data` of a run on it.
    """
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


def erased_folder(name: str, fingerprint: str) -> Path:
    return home() / "datasets" / f"{name}.{fingerprint}"


def content_folder(name: str, fingerprint: str) -> Path:
    """Return the folder of one version of a dataset."""
    own = erased_folder(name, fingerprint)
    return own if own.exists() else own.with_name(fingerprint)


def name_file(name: str) -> Path:
    """Return the file that holds a dataset's summary, and so points to its content."""
    return home() / "names" / f"{name}.json"


def require_stored(info: DatasetInfo) -> None:
    """Raise if this version of the dataset has left the store."""
    if info.name in BUILTIN_NAMES:
        return
    if not name_file(info.name).exists():
        raise StoreError(f"Dataset {info.name!r} has been deleted. Import it again to use it.")
    if (root := content_folder(info.name, info.fingerprint)).exists():
        return
    if dataset_info(info.name).fingerprint != info.fingerprint:
        raise StoreError(f"Dataset {info.name!r} has been replaced. Start again with its new data.")
    raise DamagedError(f"{root} is missing. Import it again.")


@contextmanager
def dataset_lock(info: DatasetInfo) -> Iterator[None]:
    """Hold the store's lock while the block stores something that was made from a dataset.

    It raises if the dataset has gone, and no deletion can come between that check and the block.
    """
    with store_lock():
        try:
            require_stored(info)
        except StoreError as error:
            raise StoreError(f"Nothing was stored. {error}") from None
        if after_erasure(info).get("counts", info.counts) != info.counts:
            raise StoreError("Nothing was stored, since customers were erased meanwhile. Open the run again.")
        yield


def forget_loaded() -> None:
    _load.cache_clear()


@lru_cache(maxsize=6)
def _load(store: Path, info: DatasetInfo) -> Dataset:
    """Read a dataset from disk. `store` is there so that the cache keeps two stores apart."""
    if info.name in BUILTIN_NAMES:
        if info.kind == "photos":
            return load_builtin_photos(info)
        return _read_purchases(ASSETS / info.name / "imported", info)
    require_stored(info)
    root = content_folder(info.name, info.fingerprint)
    verify(root)
    layout = read_json(root / "layout.json")
    with reading(root):
        if info.kind == "photos":
            subject, style, meaning, texture = (
                np.load(path, mmap_mode=mmap_mode()) if path.exists() else None
                for path in (root / f"{name}.npy" for name in ("subject", "style", "meaning", "texture"))
            )
            assert subject is not None
            table, words = pd.read_parquet(root / "photos.parquet"), None
            if info.text_encoder is not None:
                words = Vocabulary(
                    pd.read_parquet(root / "vocabulary.parquet"), np.load(root / "vocabulary.npy")
                )
            return PhotoData(info, table, subject, style, root, meaning, words, texture)
        data = (
            _read_appended(root, info, layout["bases"])
            if layout.get("bases")
            else _read_purchases(root, info)
        )
        return _with_gaps(data, layout.get("erased", {}).get("gaps", {}))


def _read_purchases(root: Path, info: DatasetInfo) -> PurchaseData:
    layout = read_json(root / "layout.json")
    tables = {name: pd.read_parquet(root / f"{name}.parquet") for name in PURCHASE_TABLES}
    if (root / "details.parquet").exists():
        tables["details"] = pd.read_parquet(root / "details.parquet")
    paid = np.load(root / "prices.npy") if layout.get("prices") else None
    return PurchaseData(info, **tables, listed=layout["listed"], paid=paid, records=Records.load(root))


def _read_appended(root: Path, info: DatasetInfo, bases: list[str]) -> PurchaseData:
    first, *later = (content_folder(info.name, base) for base in bases)
    for base in (first, *later):
        verify(base)
    additions = [PurchaseAddition.load(one) for one in (*later, root)]
    order = pd.read_parquet(root / ITEM_ORDER)["item"] if (root / ITEM_ORDER).exists() else None
    return apply_additions(info, _read_purchases(first, info), additions, order)


def _with_gaps(data: PurchaseData, gaps: dict[str, list[int]]) -> PurchaseData:
    """Give a place to each category that left with erased customers, since runs know categories by place."""
    columns = {}
    for name, places in gaps.items():
        names = list(data.customers[name].cat.categories)
        for place in places:
            names.insert(place, f"(erased {place})")
        columns[name] = data.customers[name].cat.set_categories(names)
    return replace(data, customers=data.customers.assign(**columns)) if gaps else data


def bases_of(info: DatasetInfo) -> list[str]:
    """Return the fingerprints of the contents that this one was appended to, earliest first."""
    return read_json(content_folder(info.name, info.fingerprint) / "layout.json").get("bases", [])


def after_erasure(info: DatasetInfo) -> dict[str, Any]:
    """Return what an erasure of customers noted of this content, which is empty if there was none."""
    with suppress(StoreError):
        return read_json(content_folder(info.name, info.fingerprint) / "layout.json").get("erased", {})
    return {}


@cache
def builtin_info(name: str) -> DatasetInfo:
    return DatasetInfo(**read_json(ASSETS / name / "dataset.json"))


@cache
def builtin_vocabulary() -> Vocabulary:
    """Return the default phrases, with the default text encoder's vectors."""
    return Vocabulary(pd.read_parquet(ASSETS / "vocabulary.parquet"), np.load(ASSETS / "vocabulary.npy"))


def load_builtin_photos(info: DatasetInfo) -> PhotoData:
    root = ASSETS / info.name
    table = pd.read_parquet(root / "imported" / "photos.parquet")
    with np.load(root / "embeddings.npz") as vectors:
        data = PhotoData(info, table, vectors["subject"], vectors["style"], root)
    # Some stored runs know the dataset without words.
    if info.text_encoder is None:
        return data
    with np.load(root / "meaning.npz") as vectors, np.load(root / "texture.npz") as packed:
        texture = packed["steps"] * packed["step"] + packed["mean"]
        return replace(data, meaning=vectors["meaning"], vocabulary=builtin_vocabulary(), texture=texture)
