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
    def input_kind(cls, settings: Any) -> str:
        """Say what it reads: "paper" for the subject alone, as in the paper, or "full" for every view."""
        return getattr(settings, "inputs", "paper")

    @classmethod
    def warm_up_inputs(cls, settings: Any) -> None:
        """Import the SVD that whitens the views, so that the import does not count as training."""
        if cls.input_kind(settings) == "full":
            import sklearn.utils.extmath  # noqa: F401

    @classmethod
    def fit(cls, fold: Fold, settings: Any, seed: int, device: str) -> Iterator[Step]:
        """Train on the fold's photos, yielding a step at each pause. By default there is nothing to learn."""
        yield Step(1.0, dict)

    def encode(self, photos: PhotoEmbeddings) -> np.ndarray:
        """Turn embeddings into the model's own vectors, [photos, d]."""
        raise NotImplementedError

    def encode_cells(self, cells: PhotoEmbeddings) -> np.ndarray:
        """Turn the cells of one photo into vectors whose mean is the photo's. A linear `encode` does that."""
        return self.encode(cells)

    def effective_profiles(self, profile: np.ndarray, vectors: np.ndarray) -> np.ndarray:
        """Return, for each photo, the vector whose dot product with it is its score, if the score is one."""
        return np.broadcast_to(profile, vectors.shape)

    def stored_profile(self, user: int) -> np.ndarray | None:
        """Return the user's learned vector, or None if the model has no table of users."""
        return None

    def profile(self, own: np.ndarray, others: np.ndarray) -> np.ndarray:
        """Build a profile from the vectors of someone's own photos. `others` is a sample of everyone's."""
        return own.mean(axis=0)

    def score(self, profile: np.ndarray, vectors: np.ndarray) -> np.ndarray:
        """Score photo vectors [photos, d] for the user with this profile. Higher is better."""
        return vectors @ profile
