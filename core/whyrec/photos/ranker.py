"""The ranker, which applies a fitted photo model to a dataset."""

from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache

import numpy as np
import pandas as pd

from whyrec.photos.embeddings import PhotoEmbeddings
from whyrec.photos.explain.traits import Traits
from whyrec.photos.models.base import PhotoModel
from whyrec.photos.split import Fold
from whyrec.photos.whitening import unit
from whyrec.photos.words.phrase_tagger import PhraseTagger

# The scores of the photos in some rows, given those rows and their vectors.
Scorer = Callable[[np.ndarray, np.ndarray], np.ndarray]

# Up to this many photos, all are encoded at first use. Beyond it, only a view of every photo waits for that.
_ENCODE_ALL = 20_000
_CALIBRATION_PHOTOS = 4096


class Ranker:
    """A fitted model with its fold. It caches photo vectors, builds profiles, and ranks photos by row."""

    def __init__(self, model: PhotoModel, fold: Fold) -> None:
        self.model, self.fold, self.data = model, fold, fold.data
        self.item_vectors = lru_cache(8)(lambda item: self.vectors(self.data.item_rows(item)))

    @cached_property
    def all_vectors(self) -> np.ndarray:
        """The model's vector of every photo in the dataset, [photos, d]."""
        count = len(self.data.table)
        first = self.model.encode(PhotoEmbeddings.from_rows(self.data, np.arange(1)))
        vectors = np.empty((count, first.shape[1]), first.dtype)
        for rows in np.array_split(np.arange(count), 1 + count // 4096):
            vectors[rows] = self.model.encode(PhotoEmbeddings.from_rows(self.data, rows))
        return vectors

    def vectors(self, rows: np.ndarray) -> np.ndarray:
        """Return the model's vectors of the photos in `rows`, [photos, d]."""
        if len(self.data.table) <= _ENCODE_ALL or "all_vectors" in vars(self):
            return self.all_vectors[rows]
        return self.model.encode(PhotoEmbeddings.from_rows(self.data, rows))

    @cached_property
    def sample_vectors(self) -> np.ndarray:
        """The vectors of a sample of the training photos, [photos, d]."""
        sample = np.random.default_rng(0).choice(self.fold.rows, min(256, len(self.fold.rows)), replace=False)
        return self.vectors(np.sort(sample))

    def profile_from(self, vectors: np.ndarray) -> np.ndarray:
        """Build the profile of someone known only by these photo vectors. With none, they are average."""
        return self.model.profile(vectors if len(vectors) else self.sample_vectors, self.sample_vectors)

    def profile(self, user: int) -> np.ndarray:
        """Return a user's learned profile, or else build one from their training photos."""
        user_photos = self.fold.user_photos(user)
        stored = self.model.stored_profile(user) if len(user_photos) else None
        return self.profile_from(self.vectors(user_photos)) if stored is None else stored

    def scores(self, profile: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return self.model.score(profile, self.vectors(rows)).astype(float)

    @cached_property
    def _calibration_rows(self) -> np.ndarray:
        return np.sort(np.random.default_rng(0).permutation(self.fold.rows)[:_CALIBRATION_PHOTOS])

    @cached_property
    def _calibration_vectors(self) -> tuple[np.ndarray, np.ndarray]:
        """The calibration photos' vectors, and their mean."""
        vectors = self.vectors(self._calibration_rows)
        return vectors, vectors.mean(axis=0)

    @cached_property
    def tagger(self) -> PhraseTagger:
        """The phrase tagger, calibrated on the training photos. A dataset without words raises."""
        return PhraseTagger(self.data, self._calibration_rows)

    @cached_property
    def traits(self) -> Traits:
        """The dataset's traits, calibrated on the training photos."""
        return Traits(self.data, self._calibration_rows, self.tagger if self.data.vocabulary else None)

    def trait_directions(self, traits: np.ndarray, without: np.ndarray) -> np.ndarray:
        """Return unit vectors [traits, d], each from the mean photo to the mean of those with the trait.

        The rows in `without` have no part in it. Otherwise a rare trait would point at the very photos
        that it is to explain, and take credit for whatever else they share.
        """
        kept = ~np.isin(self._calibration_rows, without)[:, None]
        showing = self.traits.sample_tags[:, traits] & kept
        weights = showing - kept * (showing.sum(axis=0) / max(1, kept.sum()))
        return unit(weights.T.astype(np.float32) @ self._calibration_vectors[0])

    def photo_directions(self, vectors: np.ndarray) -> np.ndarray:
        """Return unit vectors, each from the mean photo to one of these."""
        return unit(vectors - self._calibration_vectors[1])

    def captions(self, photos: Sequence[PhotoEmbeddings], top: int) -> list[list[str]]:
        """Return the `top` phrases that each photo shows most clearly. A dataset without words has none."""
        meanings = [photo.meaning for photo in photos if photo.meaning is not None]
        return self.tagger.captions(np.vstack(meanings), top) if meanings else [[] for _ in photos]

    def best_photo_of_each_item(self, scorer: Scorer, own: np.ndarray) -> pd.DataFrame:
        """Return [row, score] for each item's best photo outside the rows in `own`, best first."""
        parts = 1 + len(self.all_vectors) // 16384
        row_chunks = np.array_split(np.arange(len(self.all_vectors)), parts)
        chunks = zip(row_chunks, np.array_split(self.all_vectors, parts))
        scores = np.concatenate([scorer(rows, vectors) for rows, vectors in chunks])
        scores[own] = -np.inf
        best = np.maximum.reduceat(scores, self.data.item_bounds[:-1])
        rows = np.flatnonzero((scores == best[self.data.item_of]) & np.isfinite(scores))
        _, first_of_each_item = np.unique(self.data.item_of[rows], return_index=True)
        rows = rows[first_of_each_item]
        table = pd.DataFrame({"row": rows, "score": scores[rows]})
        return table.sort_values("score", ascending=False, kind="stable")

    def rank_item_photos(self, scorer: Scorer, item: int) -> pd.DataFrame:
        """Return [row, score] for every photo of an item, best first."""
        rows = self.data.item_rows(item)
        scores = scorer(rows, self.item_vectors(item))
        order = np.argsort(-scores, kind="stable")
        return pd.DataFrame({"row": rows[order], "score": scores[order]})
