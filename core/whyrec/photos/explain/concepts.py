"""How alike photos look, whatever the model, and the concepts that a dataset finds among its own photos."""

import numpy as np

from whyrec.photos.embeddings import PhotoEmbeddings
from whyrec.photos.whitening import group_sums, unit

_MAX_CONCEPTS, _PHOTOS_PER_CONCEPT = 48, 20
_ROUNDS = 6
# An item with this many photos in the sample is its own centre, so that its subject is no concept.
_LARGE_ITEM = 100


class Looks:
    """A space in which a cosine says how alike two photos look, calibrated on a `sample` of them."""

    def __init__(self, sample: PhotoEmbeddings) -> None:
        names = [name for name in ("meaning", "style") if getattr(sample, name) is not None] or ["subject"]
        items, counts = np.unique(sample.items, return_counts=True)
        self._large = items[counts >= _LARGE_ITEM]
        self._views = {}
        for name in names:
            view = getattr(sample, name)
            centres = [*(view[sample.items == item].mean(axis=0) for item in self._large), view.mean(axis=0)]
            deviation = view.std(axis=0)
            self._views[name] = np.array(centres), 1 / (deviation + 0.05 * deviation.mean() + 1e-12)

    def __call__(self, photos: PhotoEmbeddings) -> np.ndarray:
        """Return each photo's look, a unit vector, [photos, n]."""
        centre = np.where(np.isin(photos.items, self._large), np.searchsorted(self._large, photos.items), -1)
        parts = [
            unit((getattr(photos, name) - centres[centre]) * scale)
            for name, (centres, scale) in self._views.items()
        ]
        return np.hstack(parts) / len(parts) ** 0.5


class Concepts:
    """Directions around which many photos' `looks` gather, found by spherical k-means.

    A photo shows the concept that is nearest to it, if it is as near as most of that concept's photos are.
    """

    def __init__(self, looks: np.ndarray) -> None:
        count = max(1, min(_MAX_CONCEPTS, len(looks) // _PHOTOS_PER_CONCEPT))
        directions = looks[np.random.default_rng(0).choice(len(looks), count, replace=False)]
        for _ in range(_ROUNDS):
            directions = unit(group_sums(looks, (looks @ directions.T).argmax(axis=1), count))
        cosines = looks @ directions.T
        nearest = cosines.argmax(axis=1)
        kept = np.flatnonzero(np.bincount(nearest, minlength=count) >= _PHOTOS_PER_CONCEPT / 2)
        self.directions = directions[kept]
        self._bars = np.array([np.median(cosines[nearest == one, one]) for one in kept])

    def strengths(self, looks: np.ndarray) -> np.ndarray:
        """Return how strongly each photo shows each concept, [photos, concepts]. It is 0 if it does not."""
        cosines = looks @ self.directions.T
        is_nearest = cosines == cosines.max(axis=1, keepdims=True, initial=0)
        return cosines * (is_nearest & (cosines >= self._bars))
