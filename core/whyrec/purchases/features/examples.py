"""The training set: a row for each customer in each training window, and a sample of (row, item) pairs."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from whyrec.data.time_windows import PredictionTask, Window
from whyrec.purchases.features.histories import Histories
from whyrec.purchases.features.inputs import Features

_DRAWS = 80
_PAIR_BUDGET = 1_500_000
# Why a pair is in the sample. They add up.
_DRAWN, _BOUGHT_BEFORE, _BOUGHT_NEXT = 1, 2, 4


@dataclass(frozen=True)
class Pairs:
    """The sampled (row, catalogue place) training pairs, sorted by `rows`.

    `labels` says which were bought. `facts` is [facts, pairs]. `weights` undo the sampling, and have a mean
    of 1.
    """

    rows: np.ndarray
    places: np.ndarray
    labels: np.ndarray
    weights: np.ndarray
    facts: np.ndarray


@dataclass(frozen=True)
class Examples:
    """The training set for predicting from the first day of `task`'s own window.

    Its rows are the customers of each of `windows` in turn. `bought` is 0/1 [rows, catalogue].
    """

    features: Features
    task: PredictionTask
    windows: list[Window]
    bought: sparse.csr_array
    pairs: Pairs

    @classmethod
    def build(
        cls, features: Features, task: PredictionTask, windows: list[Window], seed: int, with_pairs: bool
    ) -> "Examples":
        """Sample the training pairs from `windows`, and compute their facts.

        Without `with_pairs`, only one customer's pairs are sampled from each window.
        """
        rng = np.random.default_rng(seed)
        parts, offset = [], 0
        for window in windows:
            budget = _PAIR_BUDGET // len(windows) if with_pairs else 0
            parts.append(_sample_pairs(features, window, offset, budget, rng))
            offset += len(window.customers)
        rows, places, labels, weights, facts = (np.concatenate(column, axis=-1) for column in zip(*parts))
        pairs = Pairs(rows, places, labels, (weights / weights.mean()).astype(np.float32), facts)
        bought = sparse.vstack([window.bought for window in windows], format="csr")
        examples = cls(features, task, windows, bought, pairs)
        if features.has_paper:
            # Now, so that it counts as building features.
            _ = examples.profile
        return examples

    def histories(self, window: Window) -> Histories:
        return Histories.before(self.features.data, window.customers, window.start)

    @cached_property
    def profile(self) -> np.ndarray:
        """Each row's profile, [attributes, rows]. A basket's would be very large, and is never asked for."""
        return np.hstack([self.features.profile_values(self.histories(window)) for window in self.windows])


def _sample_pairs(
    features: Features, window: Window, offset: int, budget: int, rng: np.random.Generator
) -> tuple[np.ndarray, ...]:
    """Sample about `budget` pairs from a window whose first row is `offset`, as the fields of `Pairs`."""
    chosen = np.sort(rng.permutation(len(window.customers))[: max(1, budget // _DRAWS)])
    histories = Histories.before(features.data, window.customers[chosen], window.start)
    bought = window.bought[chosen]
    drawn, chances = features.sample_candidates(histories, _DRAWS, rng)
    marks = _DRAWN * drawn + _BOUGHT_BEFORE * features.bought_before(histories) + _BOUGHT_NEXT * bought
    marks.sort_indices()
    rows = np.arange(len(chosen)).repeat(np.diff(marks.indptr))
    # A pair that is here only because it was drawn stands for those that were not.
    weights = np.where(marks.data == _DRAWN, 1 / chances[marks.indices], 1)
    # MAP counts each customer once, so a large basket must not outvote many small ones.
    weights = weights / np.diff(bought.indptr)[rows] ** 0.5
    facts = np.empty((0, marks.nnz), np.float32)
    if features.has_facts:
        sales = features.shop_sales(window.start)
        facts = features.facts.values(histories, sales, marks.indptr, marks.indices)
    return offset + chosen[rows], marks.indices, marks.data >= _BOUGHT_NEXT, weights, facts
