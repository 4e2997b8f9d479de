"""A fitted photo model at work on a dataset: profiles and rankings."""

from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache

import numpy as np
import pandas as pd

from whyrec.photos.embeddings import Photos
from whyrec.photos.models.base import PhotoModel
from whyrec.photos.split import Fold
from whyrec.photos.whitening import unit
from whyrec.photos.words.phrasebook import Phrasebook

# The scores of the photos in some rows, given those rows and their vectors.
Scorer = Callable[[np.ndarray, np.ndarray], np.ndarray]

# Up to this many photos, all are encoded at first use. Beyond it, only a view of every photo waits for that.
_ENCODE_ALL = 20_000


class Ranker:
    def __init__(self, model: PhotoModel, fold: Fold) -> None:
        self.model, self.fold, self.data = model, fold, fold.data
        self.item_vectors = lru_cache(8)(lambda item: self.vectors(self.data.item_rows(item)))

    @cached_property
    def all_vectors(self) -> np.ndarray:
        count = len(self.data.table)
        first = self.model.encode(Photos.of(self.data, np.arange(1)))
        vectors = np.empty((count, first.shape[1]), first.dtype)
        for rows in np.array_split(np.arange(count), 1 + count // 4096):
            vectors[rows] = self.model.encode(Photos.of(self.data, rows))
        return vectors

    def vectors(self, rows: np.ndarray) -> np.ndarray:
        if len(self.data.table) <= _ENCODE_ALL or "all_vectors" in vars(self):
            return self.all_vectors[rows]
        return self.model.encode(Photos.of(self.data, rows))

    @cached_property
    def everyone(self) -> np.ndarray:
        """The vectors of a sample of the training photos, [photos, d]."""
        sample = np.random.default_rng(0).choice(self.fold.rows, min(256, len(self.fold.rows)), replace=False)
        return self.vectors(np.sort(sample))

    def profile_from(self, vectors: np.ndarray) -> np.ndarray:
        """The profile of someone known only by these photos. With none, they count as average."""
        return self.model.profile(vectors if len(vectors) else self.everyone, self.everyone)

    def profile(self, user: int) -> np.ndarray:
        history = self.fold.history(user)
        stored = self.model.stored_profile(user) if len(history) else None
        return self.profile_from(self.vectors(history)) if stored is None else stored

    def scores(self, profile: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return self.model.score(profile, self.vectors(rows)).astype(float)

    @cached_property
    def phrasebook(self) -> Phrasebook:
        return Phrasebook(self.data, self.fold.rows)

    @cached_property
    def _sample_vectors(self) -> np.ndarray:
        return self.vectors(self.phrasebook.rows)

    def directions(self, phrases: np.ndarray, without: np.ndarray) -> np.ndarray:
        """Unit vectors [phrases, d], each from the mean photo to the mean of those that show the phrase.

        The rows in `without` have no part in it. Otherwise a rare phrase would point at the very photos
        that it is to explain, and take credit for whatever else they share.
        """
        book = self.phrasebook
        kept = ~np.isin(book.rows, without)[:, None]
        showing = book.shown_in_sample[:, phrases] & kept
        weights = showing - kept * (showing.sum(axis=0) / max(1, kept.sum()))
        return unit(weights.T.astype(np.float32) @ self._sample_vectors)

    def captions(self, photos: Sequence[str], most: int) -> list[list[str]]:
        """The phrases that each photo shows most clearly. A dataset without words has none."""
        if self.data.meaning is None:
            return [[] for _ in photos]
        return self.phrasebook.captions(self.phrasebook.meanings(self.data.photos.get_indexer(photos)), most)

    def best_of_each_item(self, scorer: Scorer, own: np.ndarray) -> pd.DataFrame:
        """[row, score] for each item's best photo that is not in rows `own`, best first."""
        parts = 1 + len(self.all_vectors) // 16384
        chunks = zip(
            np.array_split(np.arange(len(self.all_vectors)), parts), np.array_split(self.all_vectors, parts)
        )
        scores = np.concatenate([scorer(rows, vectors) for rows, vectors in chunks])
        scores[own] = -np.inf
        best = np.maximum.reduceat(scores, self.data.item_bounds[:-1])
        rows = np.flatnonzero((scores == best[self.data.item_of]) & np.isfinite(scores))
        _, first_of_each_item = np.unique(self.data.item_of[rows], return_index=True)
        rows = rows[first_of_each_item]
        return pd.DataFrame({"row": rows, "score": scores[rows]}).sort_values(
            "score", ascending=False, kind="stable"
        )

    def ranking(self, scorer: Scorer, item: int) -> pd.DataFrame:
        """[row, score] for every photo of an item, best first."""
        rows = self.data.item_rows(item)
        table = pd.DataFrame({"row": rows, "score": scorer(rows, self.item_vectors(item))})
        return table.sort_values("score", ascending=False, kind="stable", ignore_index=True)
