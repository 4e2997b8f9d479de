"""Storing an imported dataset."""

import dataclasses
import re
from contextlib import suppress
from pathlib import Path

import numpy as np

from whyrec.data.dataset_info import BUILTIN_NAMES, DatasetInfo
from whyrec.data.fingerprint import fingerprint
from whyrec.data.photo_data import PhotoData
from whyrec.data.purchase_data import PurchaseData
from whyrec.errors import DamagedError, DataError, Remedy
from whyrec.store import datasets
from whyrec.store.deletion import delete_unused_content
from whyrec.store.files import is_forbidden, write_json
from whyrec.store.paths import atomic_folder, folder, store_lock


def check_name(name: str) -> None:
    """Raise unless `name` is free for an imported dataset, and safe as a file's name."""
    if not isinstance(name, str) or not re.fullmatch(r"\w[\w .-]{0,63}", name):
        raise DataError(f"{name!r} cannot name a dataset. Use up to 64 letters, digits, spaces, '.' and '-'.")
    if is_forbidden(name):
        raise DataError(f"Windows allows no file named {name!r}. Choose another name.")
    if name.casefold() in BUILTIN_NAMES:
        raise DataError(f"{name!r} is a built-in dataset. Choose another name.")
    # Many file systems ignore letter case, and would overwrite the other name's file.
    for other in datasets.dataset_names():
        if other != name and other.casefold() == name.casefold():
            clash = f"{name!r} differs from dataset {other!r} only in letter case."
            raise DataError(f"{clash} Choose another name.")


def save_dataset(data: PhotoData | PurchaseData, replace: bool) -> DatasetInfo:
    """Store an imported dataset under its name, and delete what it replaces unless a run needs that."""
    info = data.info
    # Of two imports under one new name, the second finds the first.
    with store_lock():
        check_name(info.name)
        # Content from which customers were erased keeps its fingerprint, and must not get them back.
        while datasets.after_erasure(info):
            info = dataclasses.replace(info, fingerprint=fingerprint(info.fingerprint.encode()))
        # Reading the old entry also refuses to overwrite one from a newer whyrec.
        with suppress(DamagedError):
            earlier = datasets.dataset_info(info.name) if info.name in datasets.dataset_names() else info
            if not replace and earlier != info and not _is_same_import(earlier, data):
                exists = f"Dataset {info.name!r} exists. Choose another name, or "
                raise DataError(exists, Remedy("replace", True), ".")
        with atomic_folder(
            folder("datasets") / datasets.content_folder(info.name, info.fingerprint).name
        ) as draft:
            if isinstance(data, PhotoData):
                _write_photos(data, draft)
            else:
                write_purchases(data, draft)
        write_json(folder("names") / f"{info.name}.json", dataclasses.asdict(info))
        delete_unused_content()
    return info


def _is_same_import(earlier: DatasetInfo, data: PhotoData | PurchaseData) -> bool:
    """Return whether `data` is the stored dataset, but for records, which an earlier release dropped."""
    if isinstance(data, PurchaseData) and earlier.fingerprint != data.info.fingerprint:
        return data.records.extend_fingerprint(earlier.fingerprint) == data.info.fingerprint
    return earlier.fingerprint == data.info.fingerprint


def _write_photos(data: PhotoData, target: Path) -> None:
    """Write a photo dataset's tables and embeddings, and move its images in from `data.root`."""
    data.table.to_parquet(target / "photos.parquet")
    np.save(target / "subject.npy", data.subject)
    if data.style is not None:
        np.save(target / "style.npy", data.style)
    if data.meaning is not None and data.vocabulary:
        np.save(target / "meaning.npy", data.meaning)
        np.save(target / "vocabulary.npy", data.vocabulary.vectors)
        data.vocabulary.table.to_parquet(target / "vocabulary.parquet")
    if data.texture is not None:
        np.save(target / "texture.npy", data.texture)
    (data.root / "photos").rename(target / "photos")
    write_json(target / "layout.json", {"style": data.style is not None}, durable=False)


def write_purchases(data: PurchaseData, target: Path) -> None:
    for name in datasets.PURCHASE_TABLES:
        getattr(data, name).to_parquet(target / f"{name}.parquet")
    data.records.save(target)
    if len(data.details.columns):
        data.details.to_parquet(target / "details.parquet")
    if data.paid is not None:
        np.save(target / "prices.npy", data.paid)
    write_json(
        target / "layout.json", {"listed": data.listed, "prices": data.paid is not None}, durable=False
    )
