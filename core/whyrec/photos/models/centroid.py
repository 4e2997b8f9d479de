"""The paper's CNT."""

import numpy as np

from whyrec.photos.embeddings import Photos
from whyrec.photos.models.base import PhotoModel


class Centroid(PhotoModel):
    name = "centroid"
    label = "Centroid"
    summary = "The nearer a photo's embedding is to the mean of the user's own, the higher it scores."

    def encode(self, photos: Photos) -> np.ndarray:
        return photos.subject

    def score(self, profile: np.ndarray, vectors: np.ndarray) -> np.ndarray:
        return -np.linalg.norm(vectors - profile, axis=1)
