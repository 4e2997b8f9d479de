"""The random baseline, which the BRIE paper calls RND."""

import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np

from whyrec.model import Step
from whyrec.photos.embeddings import PhotoEmbeddings
from whyrec.photos.models.base import PhotoModel
from whyrec.photos.models.explainer import PhotoExplainer
from whyrec.photos.split import Fold


class Random(PhotoModel):
    """A baseline that gives each pair of user and photo a fixed random score."""

    name = "random"
    label = "Random"
    summary = "A fixed random score for each pair of user and photo."
    explainer = PhotoExplainer("nothing")

    @classmethod
    def fit(cls, fold: Fold, settings: Any, seed: int, device: str) -> Iterator[Step]:
        yield Step(1.0, lambda: {"seed": np.array([seed])})

    @property
    def parameters(self) -> int:
        """The number of learned parameters, which is 0: the stored seed is not one."""
        return 0

    def encode(self, photos: PhotoEmbeddings) -> np.ndarray:
        """Reduce each photo to a checksum of its embedding, [photos, 1]."""
        return np.array([zlib.crc32(row.tobytes()) for row in photos.subject], float).reshape(-1, 1)

    def score(self, profile: np.ndarray, vectors: np.ndarray) -> np.ndarray:
        # A random affine map of each photo's checksum, so that a score is the same in any company.
        rng = np.random.default_rng([self.arrays["seed"][0], int(profile[0])])
        factor, shift = rng.integers(1 << 63, size=2, dtype=np.uint64)
        return (vectors[:, 0].astype(np.uint64) * (2 * factor + 1) + shift) / 2.0**64
