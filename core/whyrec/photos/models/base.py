"""What every photo model offers: photos become vectors, a user a profile, and the two a score."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from whyrec.data.photo_data import PhotoData
from whyrec.model import Model, Step
from whyrec.photos.split import Fold


@dataclass(frozen=True)
class Photos:
    """Embeddings [photos, n], with each photo's item, or -1 for a photo from outside the dataset."""

    subject: np.ndarray
    style: np.ndarray | None
    items: np.ndarray

    @classmethod
    def of(cls, data: PhotoData, rows: np.ndarray) -> "Photos":
        style = None if data.style is None else np.asarray(data.style[rows], np.float32)
        return cls(np.asarray(data.subject[rows], np.float32), style, data.item_of[rows])

    @classmethod
    def from_outside(cls, subject: np.ndarray, style: np.ndarray | None) -> "Photos":
        """One photo, from its embeddings [n]."""
        styles = None if style is None else style[None].astype(np.float32)
        return cls(subject[None].astype(np.float32), styles, np.array([-1]))


class PhotoModel(Model):
    # It has `region_scores`.
    explains_regions: ClassVar[bool] = False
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

    def region_scores(self, profile: np.ndarray, photo: Photos, cells: Photos) -> np.ndarray:
        """A score for each cell of one photo, whose mean is the photo's score."""
        raise NotImplementedError
