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
_DRAWN, _SURE, _BOUGHT_BEFORE, _BOUGHT_NEXT = 1, 2, 4, 8


@dataclass(frozen=True)
class Pairs:
    """Sampled (row, catalogue place) pairs, sorted by `rows`.

    `labels` says which were bought next, and `is_repeat` which had been bought before. `weights` undo the
    sampling. `facts` is [facts, pairs].
    """

    rows: np.ndarray
    places: np.ndarray
    labels: np.ndarray
    is_repeat: np.ndarray
    weights: np.ndarray
    facts: np.ndarray

    @classmethod
    def sample(
        cls,
        features: Features,
        histories: Histories,
        bought: sparse.csr_array,
        draws: int,
        rng: np.random.Generator,
        sure: sparse.csr_array | None = None,
    ) -> "Pairs":
        """Pair each customer with their past items, those `bought` next, any `sure` ones, and random `draws`.

        `bought` and `sure` are 0/1 [customers, catalogue]. A weight is how many items a pair stands for.
        """
        drawn, chances = features.sample_candidates(histories, draws, rng)
        marks = _DRAWN * drawn + _BOUGHT_BEFORE * features.bought_before(histories) + _BOUGHT_NEXT * bought
        if sure is not None:
            marks += _SURE * sure
        marks.sort_indices()
        rows, places = np.arange(len(histories)).repeat(np.diff(marks.indptr)), marks.indices
        why = marks.data.astype(int)
        # A pair that is here only because it was drawn stands for those that were not.
        weights = np.where(why == _DRAWN, 1 / chances[places], 1)
        facts = np.empty((0, len(places)), np.float32)
        if features.has_facts:
            facts = features.facts.values(histories, features.shop_sales(histories.day), marks.indptr, places)
        return cls(rows, places, why >= _BOUGHT_NEXT, why & _BOUGHT_BEFORE > 0, weights, facts)


@dataclass(frozen=True)
class Examples:
    """The training set for predicting from the first day of `task`'s own window.

    Its rows are the customers of each of `windows` in turn. Each part is built when it is first read.
    """

    features: Features
    task: PredictionTask
    windows: list[Window]
    seed: int

    @cached_property
    def bought(self) -> sparse.csr_array:
        """What each row bought in its window, 0/1 [rows, catalogue]."""
        return sparse.vstack([window.bought for window in self.windows], format="csr")

    @cached_property
    def profile(self) -> np.ndarray:
        """Each row's profile, [attributes, rows]. A basket's would be very large, and is never asked for."""
        data = self.features.data
        histories = (Histories.before(data, window.customers, window.start) for window in self.windows)
        return np.hstack([self.features.profile_values(some) for some in histories])

    @cached_property
    def pairs(self) -> Pairs:
        """A sample of each window's pairs, whose weights have a mean of 1."""
        rng, customers = np.random.default_rng(self.seed), _PAIR_BUDGET // len(self.windows) // _DRAWS
        parts, first_row = [], 0
        for window in self.windows:
            chosen = np.sort(rng.permutation(len(window.customers))[:customers])
            histories = Histories.before(self.features.data, window.customers[chosen], window.start)
            bought = window.bought[chosen]
            pairs = Pairs.sample(self.features, histories, bought, _DRAWS, rng)
            # MAP counts each customer once, so a large basket must not outvote many small ones.
            weights = pairs.weights / np.diff(bought.indptr)[pairs.rows] ** 0.5
            parts.append(vars(pairs) | {"rows": first_row + chosen[pairs.rows], "weights": weights})
            first_row += len(window.customers)
        joined = {name: np.concatenate([part[name] for part in parts], axis=-1) for name in parts[0]}
        joined["weights"] = (joined["weights"] / joined["weights"].mean()).astype(np.float32)
        return Pairs(**joined)
