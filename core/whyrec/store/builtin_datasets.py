"""The datasets that ship under assets/. Each folder's dataset.json is its `DatasetInfo`."""

from dataclasses import replace
from functools import cache

import numpy as np

from whyrec.data.dataset_info import DatasetInfo
from whyrec.data.photo_data import PhotoData
from whyrec.data.purchase_data import PurchaseData
from whyrec.data.vocabulary import Vocabulary
from whyrec.importers.photos.photo_table import read_photo_table
from whyrec.importers.photos.phrase_table import DEFAULT_VOCABULARY, read_phrases
from whyrec.importers.read_purchases import read_purchases
from whyrec.store.files import read_json
from whyrec.store.paths import BUNDLE

ASSETS = BUNDLE / "assets"
NAMES = ("restaurants", "flowers", "giftshop")


@cache
def builtin_info(name: str) -> DatasetInfo:
    return DatasetInfo(**read_json(ASSETS / name / "dataset.json"))


@cache
def builtin_vocabulary() -> Vocabulary:
    """With the default text encoder's vectors."""
    return Vocabulary(read_phrases(DEFAULT_VOCABULARY), np.load(ASSETS / "vocabulary.npy"))


def load_builtin(info: DatasetInfo) -> PhotoData | PurchaseData:
    root = ASSETS / info.name
    if info.kind == "purchases":
        sales, items, customers = (
            root / file for file in ("transactions.parquet", "items.csv", "customers.csv")
        )
        return replace(read_purchases(info.name, sales, items, customers), info=info)
    table = read_photo_table(root / "photos.csv", None)[0].table.reset_index(drop=True)
    with np.load(root / "embeddings.npz") as vectors:
        data = PhotoData(info, table.assign(file=table["photo"]), vectors["subject"], vectors["style"], root)
    # An earlier release's runs know the dataset without words.
    if info.text_encoder is None:
        return data
    with np.load(root / "meaning.npz") as vectors:
        return replace(data, meaning=vectors["meaning"], vocabulary=builtin_vocabulary())
