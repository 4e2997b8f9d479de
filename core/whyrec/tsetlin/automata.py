"""The counters and weights of some banks while they train."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from whyrec.tsetlin.kernels.feedback import LOW_PLANES, PLANES, train_bank
from whyrec.tsetlin.kernels.lanes import LANE
from whyrec.tsetlin.kernels.threads import in_threads, spans
from whyrec.tsetlin.packing import aligned, pack_bits
from whyrec.tsetlin.rules import Rules

if TYPE_CHECKING:
    from whyrec.tsetlin.machine import Machine

# The rows that a bank sees in one epoch and their labels, given the bank's id and random stream.
Lesson = Callable[[int, np.random.Generator], tuple[np.ndarray, np.ndarray]]

STATE_BUDGET = 1 << 29


class Automata:
    """What the CPU's and the GPU's engines share. `rows` is uint64 [rows, words], from `pack_rows`.

    An engine holds `state`, uint64 [banks, planes, clauses, words], and `weights`, int32 [banks, clauses].
    """

    def __init__(self, machine: "Machine", banks: Sequence[int], rows: np.ndarray) -> None:
        self.machine = machine
        self.banks = banks
        self.shape = (len(banks), PLANES, machine.clauses, rows.shape[1])
        self.pool = machine.noise_pool(rows.shape[1])
        # The bits of a row that are not padding, and the planes in which a new counter has them set.
        self.real = pack_bits(np.ones((1, 2 * machine.features), bool))[0]
        self.start_planes = [plane for plane in range(PLANES) if (128 - machine.depth) >> plane & 1]
        self._streams = [np.random.default_rng([machine.seed, bank]) for bank in banks]

    @classmethod
    def budget(cls) -> int:
        """Above this many bytes of automata, banks are trained a group at a time and kept only as rules."""
        raise NotImplementedError

    def epoch(self, lesson: Lesson) -> None:
        raise NotImplementedError

    def rules(self) -> Rules:
        raise NotImplementedError

    def _next_lesson(self, index: int, lesson: Lesson) -> tuple[np.ndarray, np.ndarray, np.uint64]:
        """The rows that the bank at `index` sees next, their labels, and the seed of its feedback."""
        stream = self._streams[index]
        order, targets = lesson(self.banks[index], stream)
        seed = np.uint64(stream.bit_generator.random_raw())
        return np.ascontiguousarray(order, np.int64), np.ascontiguousarray(targets, bool), seed

    def _as_rules(self, included: np.ndarray, weights: np.ndarray) -> Rules:
        signs = np.where(np.arange(self.machine.clauses) % 2, -1, 1)
        return Rules.from_masks(included, weights * signs, self.machine.features)


class CpuAutomata(Automata):
    def __init__(self, machine: "Machine", banks: Sequence[int], rows: np.ndarray) -> None:
        super().__init__(machine, banks, rows)
        lanes = -(-2 * machine.features // (64 * LANE))
        self._top = aligned((len(banks), machine.clauses, lanes * LANE))
        self._low = aligned((len(banks), machine.clauses, lanes, LOW_PLANES, LANE))
        self.weights = np.ones((len(banks), machine.clauses), np.int32)
        self._rows = rows
        self._fresh = True

    @classmethod
    def budget(cls) -> int:
        return STATE_BUDGET

    def epoch(self, lesson: Lesson) -> None:
        machine = self.machine
        # Every counter starts below the top plane.
        start = np.zeros(self._low.shape[2:], np.uint64)
        start[:, self.start_planes] = self.real[: self._top.shape[2]].reshape(-1, 1, LANE)

        def teach(span: tuple[int, int]) -> None:
            for index in range(*span):
                # Filled here so that the work is shared by the threads and the bank is then in cache.
                if self._fresh:
                    self._low[index] = start
                order, targets, seed = self._next_lesson(index, lesson)
                train_bank(
                    self._low[index],
                    self._top[index],
                    self.weights[index],
                    self._rows,
                    order,
                    targets,
                    self.real,
                    self.pool,
                    seed,
                    machine.threshold,
                    machine.max_literals,
                    machine.max_weight,
                    machine.boost,
                )

        in_threads(teach, spans(len(self.banks)))
        self._fresh = False

    def rules(self) -> Rules:
        return self._as_rules(self._top, self.weights)

    @property
    def state(self) -> np.ndarray:
        """A copy in the layout that the engines share, for comparing them."""
        state, words = np.zeros(self.shape, np.uint64), self._top.shape[2]
        state[:, :-1, :, :words] = np.moveaxis(self._low, 3, 1).reshape(*state[:, :-1].shape[:3], words)
        state[:, -1, :, :words] = self._top
        return state
