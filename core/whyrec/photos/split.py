"""The split of photos into training, validation and test."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from whyrec.data.photo_data import SPLITS, PhotoData

TRAIN, VALIDATION, TEST = range(3)


def split_photos(data: PhotoData, seed: int) -> np.ndarray:
    """Assign each photo to TRAIN, VALIDATION or TEST, as int8 [photos].

    A table's own `split` column is followed. Otherwise a user with two items or more gives their photos of
    one item to the test set, and then those of another to validation.
    """
    if "split" in data.table:
        return data.table["split"].map(SPLITS.index).to_numpy(np.int8)
    visits, visit_of = np.unique(data.user_of * len(data.items) + data.item_of, return_inverse=True)
    users = visits // len(data.items)
    shuffled = np.lexsort((np.random.default_rng(seed).random(len(visits)), users))
    place = np.empty(len(visits), int)
    place[shuffled] = np.arange(len(visits)) - np.searchsorted(users, users)
    count = np.bincount(users)[users]
    part = np.select([(place == 0) & (count > 1), (place == 1) & (count > 2)], [TEST, VALIDATION], TRAIN)
    return part[visit_of].astype(np.int8)


@dataclass(frozen=True, eq=False)
class Fold:
    """The rows that a model is fitted on, and the held-out rows that it is then evaluated on."""

    data: PhotoData
    rows: np.ndarray
    held_out: np.ndarray

    @classmethod
    def from_split(cls, data: PhotoData, split: np.ndarray, part: int) -> "Fold":
        """Build the fold that holds out `part` of a split, and trains on the parts before it."""
        return cls(data, np.flatnonzero(split < part), np.flatnonzero(split == part))

    @cached_property
    def item_bounds(self) -> np.ndarray:
        """The position in `rows` at which each item's photos start, and then the end, [items + 1]."""
        return np.searchsorted(self.data.item_of[self.rows], np.arange(len(self.data.items) + 1))

    @cached_property
    def photo_counts(self) -> np.ndarray:
        return np.bincount(self.data.user_of[self.rows], minlength=len(self.data.users))

    @cached_property
    def _by_user(self) -> tuple[np.ndarray, np.ndarray]:
        """The training rows sorted by user, and the position at which each user's start."""
        order = np.argsort(self.data.user_of[self.rows], kind="stable")
        return self.rows[order], np.concatenate([[0], self.photo_counts.cumsum()])

    def user_photos(self, user: int) -> np.ndarray:
        """Return the rows of a user's training photos."""
        rows, bounds = self._by_user
        return rows[bounds[user] : bounds[user + 1]]

    def item_photos(self, item: int) -> np.ndarray:
        """Return the rows of an item's training photos."""
        return self.rows[self.item_bounds[item] : self.item_bounds[item + 1]]
