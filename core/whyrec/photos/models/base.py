"""The base class of the photo models."""

from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np

from whyrec.model import Model, Step
from whyrec.photos.embeddings import PhotoEmbeddings
from whyrec.photos.models.explainer import PhotoExplainer
from whyrec.photos.split import Fold


class PhotoModel(Model):
    """A model that turns photos into vectors, a user into a profile, and the two into a score."""

    explainer: ClassVar[PhotoExplainer] = PhotoExplainer()

    @property
    def shares(self) -> dict[str, float]:
        """Each view's share of a score, in a model that blends views of a photo."""
        return {}

    @classmethod
    def fit(cls, fold: Fold, settings: Any, seed: int, device: str) -> Iterator[Step]:
        """Train on the fold's photos, yielding a step at each pause. By default there is nothing to learn."""
        yield Step(1.0, dict)

    def encode(self, photos: PhotoEmbeddings) -> np.ndarray:
        """Turn embeddings into the model's own vectors, [photos, d]."""
        raise NotImplementedError

    def stored_profile(self, user: int) -> np.ndarray | None:
        """Return the user's learned vector, or None if the model has no table of users."""
        return None

    def profile(self, own: np.ndarray, others: np.ndarray) -> np.ndarray:
        """Build a profile from the vectors of someone's own photos. `others` is a sample of everyone's."""
        return own.mean(axis=0)

    def score(self, profile: np.ndarray, vectors: np.ndarray) -> np.ndarray:
        """Score photo vectors [photos, d] for the user with this profile. Higher is better."""
        return vectors @ profile
