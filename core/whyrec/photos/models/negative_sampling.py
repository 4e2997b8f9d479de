"""Negative sampling: (photo, negative photo) pairs, in batches that touch few distinct photos.

Projecting a photo costs far more than scoring a pair. So a batch is a tile of photos, each paired several
times with negatives from that same tile. A tile is made of random small groups of one item's photos, which
keeps every negative uniform over the photos that it may be; only which pairs share a step is affected.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

_GROUP_SIZE = 16
_PAIRS_PER_VISIT = 10
_CANDIDATES = 3


@dataclass(frozen=True)
class PairBatch:
    """A batch of training pairs.

    Pair i is `photos[positives[i]]` against `photos[negatives[i]]`. Photos are positions in the fold.
    """

    photos: np.ndarray
    positives: np.ndarray
    negatives: np.ndarray


class NegativeSampler:
    """A sampler that pairs each training photo with other users' photos.

    `users` and `items` give each training photo's owner and item, sorted by item and then by user.

    With `same_item`, half the negatives are other users' photos of the same item, where it has any. The rest
    are other users' photos from anywhere, or with `other_items` only from other items. With `unit_vectors`,
    [photos, n], a negative is the least like the user's mean among three draws: a reliable negative.
    """

    def __init__(
        self,
        users: np.ndarray,
        items: np.ndarray,
        rng: np.random.Generator,
        same_item: bool = True,
        other_items: bool = False,
        unit_vectors: np.ndarray | None = None,
    ) -> None:
        self.users, self.items, self.rng = users, items, rng
        self.same_item, self.other_items, self.unit_vectors = same_item, other_items, unit_vectors
        self.item_start, self.item_size = _run_starts_and_lengths(items)
        self.own_start, self.own_size = _run_starts_and_lengths(items * (users.max() + 1) + users)
        if unit_vectors is not None:
            self.means = np.zeros((users.max() + 1, unit_vectors.shape[1]), np.float32)
            np.add.at(self.means, users, unit_vectors)

    def epoch(self, pairs: int, batch: int) -> Iterator[PairBatch]:
        """Yield one epoch of `pairs` pairs for each photo, in batches of `batch` pairs or slightly fewer."""
        visits = -(-pairs // _PAIRS_PER_VISIT)
        for turns in np.array_split(np.arange(pairs), visits):
            order, groups = self._shuffled_groups()
            tiles = min(-(-len(order) * len(turns) // batch), len(order))
            for tile in np.array_split(np.arange(len(order)), tiles):
                drawn = self._make_batch(order[tile], groups[tile], turns)
                if len(drawn.positives):
                    yield drawn

    def _shuffled_groups(self) -> tuple[np.ndarray, np.ndarray]:
        """Shuffle the photos in small groups of one item. Return their order, and each one's group."""
        count = len(self.items)
        within_items = np.argsort(self.items + self.rng.random(count))
        pieces = -(-self.item_size // _GROUP_SIZE)
        group = self.item_start + (np.arange(count) - self.item_start) % pieces
        keys = self.rng.permutation(count)[group]
        order = np.argsort(keys, kind="stable")
        return within_items[order], keys[order]

    def _make_batch(self, tile: np.ndarray, groups: np.ndarray, turns: np.ndarray) -> PairBatch:
        """Pair each photo of a tile with one negative for each of `turns`. Even turns use the same item."""
        positives = np.tile(np.arange(len(tile)), len(turns))
        has_rivals = (self.own_size[tile] < self.item_size[tile])[positives]
        same = np.repeat((turns % 2 == 0) & self.same_item, len(tile)) & has_rivals
        start, size = _run_starts_and_lengths(groups)
        low, span = np.where(same, start[positives], 0), np.where(same, size[positives], len(tile))

        negatives, valid = self._draw_negatives(tile, positives, same, low, span)
        if self.unit_vectors is not None:
            means = self.means[self.users[tile]][positives]
            for _ in range(_CANDIDATES - 1):
                others, usable = self._draw_negatives(tile, positives, same, low, span)
                difference = self.unit_vectors[others] - self.unit_vectors[negatives]
                less_alike = np.einsum("ij,ij->i", means, difference) < 0
                negatives = np.where(usable & (less_alike | ~valid), others, negatives)
                valid |= usable
        photos, places = np.unique(np.concatenate([tile, negatives[valid]]), return_inverse=True)
        return PairBatch(photos, places[positives[valid]], places[len(tile) :])

    def _draw_negatives(
        self, tile: np.ndarray, positives: np.ndarray, same: np.ndarray, low: np.ndarray, span: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Draw a negative photo for each pair, and return them with a mask of the draws that succeeded.

        The first draw is from the `span` photos of the tile that start at `low`. `same` marks the pairs
        whose negative must be of the same item.
        """
        anchors = tile[positives]
        step = 1 + (self.rng.random(len(anchors)) * (span - 1)).astype(int)
        negatives = tile[low + (positives - low + step) % span]

        # A draw that hit the user's own photo is made again from all the photos, outside the tile too.
        again = np.flatnonzero(same & (self.users[negatives] == self.users[anchors]))
        anchor = anchors[again]
        rival = self.item_start[anchor] + self.rng.integers(self.item_size[anchor] - self.own_size[anchor])
        # The draw is among the others' photos, so it steps over the run of the user's own.
        negatives[again] = np.where(rival < self.own_start[anchor], rival, rival + self.own_size[anchor])
        again = np.flatnonzero(~same)
        for attempt in range(20):
            if attempt:
                negatives[again] = self.rng.integers(len(self.users), size=len(again))
            clash = self.users[negatives[again]] == self.users[anchors[again]]
            if self.other_items and self.item_size[0] < len(self.items):
                clash |= self.items[negatives[again]] == self.items[anchors[again]]
            if not len(again := again[clash]):
                break
        valid = np.ones(len(anchors), bool)
        valid[again] = False
        return negatives, valid


def _run_starts_and_lengths(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return, for each entry of sorted `keys`, where its run of equal keys starts, and its length."""
    starts = np.flatnonzero(np.diff(keys, prepend=keys[0] - 1))
    sizes = np.diff(starts, append=len(keys))
    return starts.repeat(sizes), sizes.repeat(sizes)
