"""The datasets that ship under assets/, ready to load. tools/build_assets.py derives what is loaded here."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd

from whyrec.data.dataset_info import BUILTIN_NAMES, DatasetInfo
from whyrec.data.photo_data import PhotoData
from whyrec.data.vocabulary import Vocabulary
from whyrec.store.files import read_json
from whyrec.store.paths import BUNDLE

ASSETS = BUNDLE / "assets"
NAMES = BUILTIN_NAMES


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
