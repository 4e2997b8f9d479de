"""The centroid baseline, which the BRIE paper calls CNT."""

import numpy as np

from whyrec.photos.embeddings import PhotoEmbeddings
from whyrec.photos.models.base import PhotoModel


class Centroid(PhotoModel):
    """A baseline that prefers photos near the mean embedding of the user's own."""

    name = "centroid"
    label = "Centroid"
    summary = "The nearer a photo's embedding is to the mean of the user's own, the higher it scores."

    def encode(self, photos: PhotoEmbeddings) -> np.ndarray:
        return photos.subject

    def score(self, profile: np.ndarray, vectors: np.ndarray) -> np.ndarray:
        return -np.linalg.norm(vectors - profile, axis=1)
