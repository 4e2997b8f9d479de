"""The Tsetlin automata and clause weights of some banks while they train, and the CPU's engine."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from whyrec.tsetlin.kernels.feedback import LOW_PLANES, PLANES, POOL_OFFSETS, train_bank
from whyrec.tsetlin.kernels.lanes import LANE
from whyrec.tsetlin.kernels.threads import in_threads, spans
from whyrec.tsetlin.packing import aligned, real_bits
from whyrec.tsetlin.rules import Rules

# Given a bank's id and random generator, returns the rows that it sees in one epoch and their labels.
Sampler = Callable[[int, np.random.Generator], tuple[np.ndarray, np.ndarray]]

STATE_BUDGET = 1 << 29
# The banks whose rows for an epoch one thread holds at a time.
_MOST_SAMPLES = 16


@dataclass(frozen=True)
class Hyperparameters:
    """The size of a bank, and how it learns.

    `max_literals` 0 means no limit. A literal starts `depth` steps away from being included.
    """

    features: int
    clauses: int
    threshold: int
    specificity: float
    max_literals: int = 0
    max_weight: int = 1 << 20
    boost: bool = True
    depth: int = 1
    seed: int = 0

    @property
    def limits(self) -> tuple[int, int, int, bool]:
        """The last arguments of both engines' training kernels."""
        return self.threshold, self.max_literals, self.max_weight, self.boost

    @property
    def start_planes(self) -> list[int]:
        """The bits that are set in a new counter."""
        return [plane for plane in range(PLANES) if (128 - self.depth) >> plane & 1]

    def noise_pool(self, words: int) -> np.ndarray:
        """Return packed random bits, each set with chance 1 / specificity, to cut feedback masks from."""
        draws = np.random.default_rng(self.seed).random(8 * POOL_OFFSETS + 64 * words)
        return np.packbits(draws < 1 / self.specificity, bitorder="little")


def alternating_rules(included: np.ndarray, weights: np.ndarray, features: int) -> Rules:
    """Build rules from include masks and unsigned weights. Even clauses vote for, odd ones against."""
    return Rules.from_masks(included, weights * np.where(np.arange(weights.shape[1]) % 2, -1, 1), features)


class Automata:
    """The base of the CPU's and the GPU's training engines.

    `rows` is uint64 [rows, words], from `pack_rows`. An engine holds `state`, uint64 [banks, planes, clauses,
    words], and `weights`, int32 [banks, clauses].
    """

    def __init__(self, settings: Hyperparameters, banks: Sequence[int], rows: np.ndarray) -> None:
        self.settings = settings
        self.banks = banks
        self.shape = (len(banks), PLANES, settings.clauses, rows.shape[1])
        self.pool = settings.noise_pool(rows.shape[1])
        self.real = real_bits(settings.features)
        self._streams = [np.random.default_rng([settings.seed, bank]) for bank in banks]

    @classmethod
    def budget(cls) -> int:
        """Return the bytes of automata to hold at once. Beyond that, banks train a group at a time."""
        raise NotImplementedError

    def epoch(self, sampler: Sampler) -> None:
        """Train every bank for one epoch, on the rows that `sampler` draws for it."""
        raise NotImplementedError

    def rules(self) -> Rules:
        raise NotImplementedError

    def _next_sample(self, index: int, sampler: Sampler) -> tuple[np.ndarray, np.ndarray, np.uint64]:
        """Draw the next epoch's rows for the bank at `index`, with their labels and a feedback seed."""
        stream = self._streams[index]
        order, targets = sampler(self.banks[index], stream)
        seed = np.uint64(stream.bit_generator.random_raw())
        return np.ascontiguousarray(order, np.int64), np.ascontiguousarray(targets, bool), seed


class CpuAutomata(Automata):
    """Automata that Numba kernels train, with the banks shared among threads."""

    def __init__(self, settings: Hyperparameters, banks: Sequence[int], rows: np.ndarray) -> None:
        super().__init__(settings, banks, rows)
        lanes = -(-2 * settings.features // (64 * LANE))
        self._top = aligned((len(banks), settings.clauses, lanes * LANE))
        self._low = aligned((len(banks), settings.clauses, lanes, LOW_PLANES, LANE))
        self.weights = np.ones((len(banks), settings.clauses), np.int32)
        self._rows = rows
        self._fresh = True

    @classmethod
    def budget(cls) -> int:
        return STATE_BUDGET

    def epoch(self, sampler: Sampler) -> None:
        # Every counter starts below the top plane.
        start = np.zeros(self._low.shape[2:], np.uint64)
        start[:, self.settings.start_planes] = self.real[: self._top.shape[2]].reshape(-1, 1, LANE)

        def train_span(span: tuple[int, int]) -> None:
            # Training empties the cache, so a sample that is drawn just after it takes three times as long.
            samples = [self._next_sample(index, sampler) for index in range(*span)]
            for index, (order, targets, seed) in enumerate(samples, span[0]):
                # Filled here so that the work is shared by the threads and the bank is then in cache.
                if self._fresh:
                    self._low[index] = start
                bank = self._low[index], self._top[index], self.weights[index]
                train_bank(
                    *bank, self._rows, order, targets, self.real, self.pool, seed, *self.settings.limits
                )

        in_threads(train_span, spans(len(self.banks), largest=_MOST_SAMPLES))
        self._fresh = False

    def rules(self) -> Rules:
        return alternating_rules(self._top, self.weights, self.settings.features)

    @property
    def state(self) -> np.ndarray:
        """A copy of the counters in the layout that the engines share, for comparing them."""
        state, words = np.zeros(self.shape, np.uint64), self._top.shape[2]
        state[:, :-1, :, :words] = np.moveaxis(self._low, 3, 1).reshape(*state[:, :-1].shape[:3], words)
        state[:, -1, :, :words] = self._top
        return state
