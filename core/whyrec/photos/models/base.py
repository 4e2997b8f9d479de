"""What every photo model offers: photos become vectors, a user a profile, and the two a score."""

from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np

from whyrec.model import Model, Step
from whyrec.photos.embeddings import Photos
from whyrec.photos.split import Fold


class PhotoModel(Model):
    # It has `region_scores`.
    explains_regions: ClassVar[bool] = False
    # It has `pulls`, so phrases are its reasons. Another model's phrases only describe.
    explains_in_words: ClassVar[bool] = False
    # A score is the dot product of a stored profile and a photo's vector.
    is_dot_product: ClassVar[bool] = False

    @property
    def shares(self) -> dict[str, float]:
        """Each view's share of a score, in a model that blends views of a photo."""
        return {}

    @classmethod
    def fit(cls, fold: Fold, settings: Any, seed: int, device: str) -> Iterator[Step]:
        yield Step(1.0, dict)

    def encode(self, photos: Photos) -> np.ndarray:
        """Vectors [photos, d]."""
        raise NotImplementedError

    def stored_profile(self, user: int) -> np.ndarray | None:
        """The user's row, in a model that has a table of users."""
        return None

    def profile(self, own: np.ndarray, others: np.ndarray) -> np.ndarray:
        """A profile from the vectors of someone's photos. `others` is a sample of everyone's."""
        return own.mean(axis=0)

    def score(self, profile: np.ndarray, vectors: np.ndarray) -> np.ndarray:
        return vectors @ profile

    def pulls(self, profile: np.ndarray, vectors: np.ndarray) -> np.ndarray:
        """[photos, d]: the blend of the user's own photos whose dot product with a photo is its score."""
        raise NotImplementedError

    def region_scores(self, profile: np.ndarray, photo: Photos, cells: Photos) -> np.ndarray:
        """A score for each cell of one photo, whose mean is the photo's score."""
        raise NotImplementedError
