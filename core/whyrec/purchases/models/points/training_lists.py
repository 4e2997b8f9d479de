"""The sampled pairs that a points model learns from, and the ranking lists that they form.

Repeats and first purchases are learned apart. A customer's new items are one list. Their repeats are another,
which also has one row that stands for their best new items. So a repeat's weights are its log odds against
the new items that it competes with, and the two kinds can be merged by score.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from whyrec.data.time_windows import Window
from whyrec.purchases.features.examples import Examples, Pairs
from whyrec.purchases.features.histories import Histories
from whyrec.purchases.features.inputs import Features
from whyrec.purchases.models.points.product_rules import Strengths
from whyrec.tsetlin.packing import Columns
from whyrec.tsetlin.rules import Rules
from whyrec.tsetlin.selection.forward_selection import Weights
from whyrec.tsetlin.selection.softmax_loss import RankingLists

TOP = 12
# The fact of the obvious models, which is never ruled out.
RECENT_RANK = "place_in_14_days"
_PAIR_BUDGET = 700_000
# Beside the random draws, a customer's pairs hold this many best sellers, and as many items that rules reach.
_DRAWS, _LIKELY = 40, 15
# A repeat at rank r counts in proportion to 1 / (this + r), because only a list's top is shown. New items
# count alike, since ranking them by their own rules would make those rules look weaker than they are.
_RANK_DISCOUNT = 10
# A purchase competes this much with the others in its list. Near 0 a weight multiplies the odds of buying,
# and not the chance, so that it means the same for a weekly habit as for a rare find.
_POSITIVE_COMPETITION = 0.1


@dataclass(frozen=True)
class TrainingPairs:
    """Sampled pairs of a customer in a training window and an item, sorted by `rows` of the `Examples`.

    `labels` says which were bought. A pair that was drawn at random `stands_for` several items. `facts` is
    [facts, pairs], and `signals` [kinds, pairs] has the summed strength of each kind of own rule that fires.
    """

    rows: np.ndarray
    places: np.ndarray
    windows: np.ndarray
    labels: np.ndarray
    is_repeat: np.ndarray
    stands_for: np.ndarray
    facts: np.ndarray
    signals: np.ndarray

    @classmethod
    def sample(
        cls, examples: Examples, strengths_on: Callable[[int], Strengths], rng: np.random.Generator
    ) -> "TrainingPairs":
        """Sample each training window's pairs, and compute their facts and signals."""
        parts, first_row, budget = [], 0, _PAIR_BUDGET // len(examples.windows)
        for number, window in enumerate(examples.windows):
            rows, places, *columns = _sample_window(
                examples.features, window, strengths_on(window.start), budget, rng
            )
            parts.append((first_row + rows, places, np.full(len(rows), number), *columns))
            first_row += len(window.customers)
        return cls(*(np.concatenate(column, axis=-1) for column in zip(*parts)))

    def only(self, kept: np.ndarray) -> "TrainingPairs":
        return TrainingPairs(*(column[..., kept] for column in vars(self).values()))

    def ranks(self, scores: np.ndarray, apart: bool = False) -> np.ndarray:
        """Estimate each pair's rank among its customer's items, or `apart` among those of its kind."""
        lists = 2 * self.rows + (self.is_repeat & apart)
        # One sort by list and then by falling score. A score is far smaller than the gap between two lists.
        order = np.argsort(1000.0 * lists - scores)
        reached = self.stands_for[order].cumsum(dtype=float)
        starts = _bounds(lists[order])
        ranks = np.empty(len(order))
        ranks[order] = reached - np.r_[0, reached][starts[:-1]].repeat(np.diff(starts))
        return ranks

    def average_precisions(self, scores: np.ndarray) -> np.ndarray:
        """Estimate each customer's AP@12 under these scores, in order of row."""
        rows, ranks = self.rows[self.labels], self.ranks(scores)[self.labels]
        ranks, starts = ranks[np.lexsort((ranks, rows))], _bounds(rows)
        hits = 1 + np.arange(len(rows)) - starts[:-1].repeat(np.diff(starts))
        return np.add.reduceat(hits / ranks * (ranks <= TOP), starts[:-1]) / np.diff(starts).clip(max=TOP)


def _bounds(lists: np.ndarray) -> np.ndarray:
    """Return where each run of equal values starts, and then where the last ends."""
    return np.r_[np.flatnonzero(np.diff(lists, prepend=-1)), len(lists)]


def _sample_window(
    features: Features, window: Window, strengths: Strengths, budget: int, rng: np.random.Generator
) -> tuple[np.ndarray, ...]:
    """Sample about `budget` pairs of a window, as the fields of `TrainingPairs` apart from `windows`.

    Every repeat, purchase and likely item is in, so the top of each list is whole.
    """
    data, shuffled = features.data, rng.permutation(len(window.customers))[: 1 + budget // _DRAWS]
    sizes = np.diff(
        features.bought_before(Histories.before(data, window.customers[shuffled], window.start)).indptr
    )
    chosen = np.sort(shuffled[: 1 + np.searchsorted((sizes + _DRAWS + 2 * _LIKELY).cumsum(), budget)])
    histories = Histories.before(data, window.customers[chosen], window.start)
    before = features.bought_before(histories)
    totals = strengths.totals(histories)

    sold = data.sales(window.start - 14, window.start)[features.catalogue]
    best = np.argsort(-sold, kind="stable")[:_LIKELY]
    best_sellers = sparse.csr_array(
        (
            np.ones(len(chosen) * len(best)),
            np.tile(best, len(chosen)),
            len(best) * np.arange(len(chosen) + 1),
        ),
        before.shape,
    )
    sure = (best_sellers + _best_reached(sum(totals), before, np.log1p(sold))).sign()
    pairs = Pairs.sample(features, histories, window.bought[chosen], _DRAWS, rng, sure)
    fired = [_values_at(total, pairs) for total in totals]
    signals = np.array([*fired, strengths.head_starts[pairs.places]], np.float32) * ~pairs.is_repeat
    stands_for = pairs.weights.astype(np.float32)
    return chosen[pairs.rows], pairs.places, pairs.labels, pairs.is_repeat, stands_for, pairs.facts, signals


def _values_at(table: sparse.csr_array, pairs: Pairs) -> np.ndarray:
    """Return a table's value for each pair. The others are masked first, since a look-up sorts the table."""
    where = pairs.rows, pairs.places
    wanted = table * sparse.csr_array((np.ones(len(pairs.rows), np.float32), where), table.shape)
    wanted.sum_duplicates()
    return wanted[where] if wanted.nnz else np.zeros(len(pairs.rows))


def _best_reached(
    strength: sparse.csr_array, before: sparse.csr_array, appeal: np.ndarray
) -> sparse.csr_array:
    """Mark each customer's likeliest new items among those that rules reach, by strength and `appeal`."""
    reached = (strength - strength * before).tocoo()
    rows, places = reached.coords
    order = np.argsort(1000.0 * rows - reached.data - appeal[places])
    kept = order[np.arange(len(order)) - np.searchsorted(rows, rows) < _LIKELY]
    return sparse.csr_array((np.ones(len(kept)), (rows[kept], places[kept])), before.shape)


class TrainingLists:
    """Builds the ranking lists of some training pairs, under whatever scores the rules give so far."""

    def __init__(self, features: Features, pairs: TrainingPairs) -> None:
        self.pairs, self._encoding = pairs, features.fact_encoding
        self._columns = self._encoding.columns(pairs.facts)
        self._bits = self._encoding.bits(pairs.facts)
        # Equal scores go by recent sales, as they do in a list.
        self.tie_breaks = -1e-4 * np.log(pairs.facts[features.facts.rows[RECENT_RANK]], dtype=float)

    def scores(self, weights: Weights) -> np.ndarray:
        """Return each pair's score under some shared rules."""
        return Rules.from_lists([weights], len(self._encoding)).scores(self._columns)[:, 0]

    @cached_property
    def shares(self) -> np.ndarray:
        """The share of purchases that reach each threshold, with a little of the share of all pairs."""
        pairs = self.pairs
        return 0.98 * self._bits[pairs.labels].mean(axis=0) + 0.02 * self._bits.mean(axis=0)

    def build(
        self, scores: np.ndarray, own_scores: np.ndarray, plain_row: np.ndarray, weighted: bool
    ) -> tuple[RankingLists, np.ndarray]:
        """Return the lists, and each of their rows' pair, or -1 for the row of a customer's best new items.

        `scores` are the shared rules', and `own_scores` become offsets. `plain_row` has the bits of a new
        item that gets no shared points. With `weighted`, the top of each list of repeats counts most.
        """
        pairs, total = self.pairs, scores + own_scores
        ranks = pairs.ranks(total + self.tie_breaks, apart=True)
        emphasis = _RANK_DISCOUNT / (_RANK_DISCOUNT + ranks * pairs.is_repeat * weighted)
        targets = pairs.labels * emphasis
        presence = pairs.stands_for * np.where(pairs.labels, _POSITIVE_COMPETITION, 1) * emphasis

        rivals, count = ~pairs.is_repeat & (ranks <= TOP), pairs.rows[-1] + 1
        odds = np.bincount(pairs.rows[rivals], (presence * np.exp(total))[rivals], count)
        extra = np.intersect1d(pairs.rows[pairs.is_repeat], np.flatnonzero(odds))
        lists = np.r_[2 * pairs.rows + pairs.is_repeat, 2 * extra + 1]
        targets = np.r_[targets, np.bincount(pairs.rows[rivals], targets[rivals], count)[extra]]
        offsets = np.r_[np.log(presence) + own_scores, np.log(odds[extra])]
        # MAP counts each customer once, so a large basket must not outvote many small ones.
        bought = np.bincount(lists, np.r_[pairs.labels, targets[len(total) :] > 0])[lists]
        kept = np.flatnonzero(bought)
        kept = kept[np.argsort(lists[kept], kind="stable")]
        targets = targets[kept] / np.sqrt(bought[kept])
        targets *= np.count_nonzero(targets) / targets.sum()

        source = np.where(kept < len(total), kept, -1)
        bits = self._bits[source]
        bits[source < 0] = plain_row
        arrays = _bounds(lists[kept]), targets.astype(np.float32), offsets[kept].astype(np.float32)
        return RankingLists(bits, Columns.from_bits(bits), *arrays), source


def without_window(lists: RankingLists, in_window: np.ndarray) -> RankingLists:
    """Return the same lists with next to no weight on the rows `in_window`."""
    return replace(lists, targets=lists.targets * np.where(in_window, np.float32(1e-6), np.float32(1)))
