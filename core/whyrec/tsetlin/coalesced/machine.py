"""The automata and weights of a coalesced machine, and the examples that it learns from."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from whyrec.tsetlin import cuda
from whyrec.tsetlin.coalesced import kernel


@dataclass(frozen=True)
class Batch:
    """Examples in the order of learning.

    Example i has the distinct features[row_bounds[i]:row_bounds[i + 1]]. Within its `target_bounds` are the
    `outputs` that it teaches, with `signs` of 1 for yes and -1 for no. Bounds are int64, features and outputs
    int32, and signs int8.
    """

    row_bounds: np.ndarray
    features: np.ndarray
    target_bounds: np.ndarray
    outputs: np.ndarray
    signs: np.ndarray

    @classmethod
    def from_matrices(cls, rows: sparse.csr_array, targets: sparse.csr_array) -> "Batch":
        """Make a batch from 0/1 [examples, features], and signs [examples, outputs]."""
        lists = rows.indptr, rows.indices, targets.indptr, targets.indices, targets.data
        types = np.int64, np.int32, np.int64, np.int32, np.int8
        return cls(*(array.astype(kind, copy=False) for array, kind in zip(lists, types)))


@dataclass(frozen=True)
class CoalescedSettings:
    """The size of a coalesced machine, and how it learns.

    An output stops teaching when its votes reach `threshold`. A clause's automata move with a chance of its
    feedback over `resistance`, which is at most 65,535. They start `depth` steps from inclusion. Unless
    `signed`, no weight falls below 0.
    """

    features: int
    outputs: int
    clauses: int
    max_literals: int
    threshold: int
    resistance: int
    depth: int
    signed: bool
    seed: int


class CoalescedMachine:
    """A coalesced machine while it trains. `kernel.py` describes its arrays.

    Each example learns from the one before, so training runs on one thread, or on one block of a GPU's. It
    always gives the same bits, on either `device`.
    """

    def __init__(self, settings: CoalescedSettings, device: str = "cpu") -> None:
        self.settings, self.device, self._rng = settings, device, np.random.default_rng(settings.seed)
        clauses = settings.clauses
        self.states = np.full((settings.features, clauses), 1 - settings.depth, np.int8)
        self.members = np.full((clauses, settings.max_literals), -1, np.int32)
        first_weights = np.array([-settings.signed, 1], np.int16)
        self.weights = first_weights[self._rng.integers(2, size=(settings.outputs, clauses), dtype=np.uint8)]
        self.bias = np.zeros(settings.outputs, np.int64)
        self._noise = self._rng.integers(1 << 16, size=kernel.NOISE_OFFSETS + clauses, dtype=np.uint16)

    def start_with(self, features: np.ndarray, depth: int) -> None:
        """Give each clause one of `features` before training, so that its weights learn from the outset."""
        self.members[:, 0] = features
        self.states[features, np.arange(len(features))] = depth

    def learn(self, batch: Batch) -> None:
        """Learn from each example of a batch in turn."""
        settings = self.settings
        offsets = self._rng.integers(kernel.NOISE_OFFSETS, size=len(batch.row_bounds) - 1)
        chances = settings.threshold, settings.resistance
        limits = *chances, -kernel.MAX_WEIGHT * settings.signed, 1 - settings.depth
        changed: list[np.ndarray] = [self.states, self.members, self.weights, self.bias]
        read = *vars(batch).values(), offsets, self._noise
        if self.device == "cpu":
            kernel.learn(*changed, *read, *limits)
            return
        import cupy

        # The arrays stay in main memory between batches, since copying them takes far less time than a batch.
        arrays = [*map(cupy.asarray, (*changed, *read)), *cupy.empty((2, settings.clauses), np.int32)]
        numbers = len(offsets), *self.members.shape, *limits
        cuda.launch("learn_coalesced", 1, cuda.block_size(settings.clauses), arrays, numbers)
        for array, learned in zip(changed, arrays):
            array[...] = cupy.asnumpy(learned)

    def included(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return each included literal's clause, feature and depth from 1, by clause and deepest first."""
        clauses, slots = np.nonzero(self.members >= 0)
        features = self.members[clauses, slots]
        depths = self.states[features, clauses]
        order = np.lexsort((features, -depths, clauses))
        return clauses[order], features[order], depths[order]


def warm_up(device: str) -> None:
    """Compile the kernel for `device`, by training a tiny machine."""
    one = sparse.csr_array([[1]])
    machine = CoalescedMachine(CoalescedSettings(1, 1, 1, 1, 1, 1, 1, True, 0), device)
    machine.learn(Batch.from_matrices(one, one))
