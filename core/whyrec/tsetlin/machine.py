"""Training banks of clauses. Each bank answers one yes/no question, and learns on its own."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from whyrec.tsetlin.automata import Automata, CpuAutomata, Lesson
from whyrec.tsetlin.cuda import CudaAutomata
from whyrec.tsetlin.kernels.feedback import PLANES, POOL_OFFSETS
from whyrec.tsetlin.rules import Rules

_cluster: ContextVar[Any] = ContextVar("cluster", default=None)


@contextmanager
def spread_over(cluster: Any) -> Iterator[None]:
    """Train groups of banks elsewhere. `cluster` has a `size`, and a `map` that yields (index, result)."""
    token = _cluster.set(cluster)
    try:
        yield
    finally:
        _cluster.reset(token)


@dataclass(frozen=True)
class Machine:
    """`max_literals` 0 means no budget. A literal starts `depth` steps away from being included.

    `device` is "cpu" or "cuda". Both give the same clauses.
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
    device: str = "cpu"

    @property
    def engine(self) -> type[Automata]:
        return CudaAutomata if self.device == "cuda" else CpuAutomata

    def noise_pool(self, words: int) -> np.ndarray:
        draws = np.random.default_rng(self.seed).random(8 * POOL_OFFSETS + 64 * words)
        return np.packbits(draws < 1 / self.specificity, bitorder="little")

    def train(
        self, rows: np.ndarray, lesson: Lesson, banks: Sequence[int], epochs: int
    ) -> Iterator[tuple[float, Callable[[], Rules] | None]]:
        """Yield the share done and, where every bank has had the same epochs, a reader of their rules.

        `rows` comes from `pack_rows`. A bank's result depends on its id and the seed, never on the other
        banks or the number of threads.
        """
        bank_bytes = 8 * PLANES * self.clauses * rows.shape[1]
        group = max(1, self.engine.budget() // bank_bytes)
        if cluster := _cluster.get():
            group = min(group, -(-len(banks) // (4 * cluster.size)))
        elif len(banks) <= group:
            automata = self.engine(self, banks, rows)
            for epoch in range(epochs):
                automata.epoch(lesson)
                yield (epoch + 1) / epochs, automata.rules
            return
        groups = [banks[start : start + group] for start in range(0, len(banks), group)]
        work = partial(self._fit_group, rows, lesson, epochs)
        finished: dict[int, Rules] = {}
        for index, part in cluster.map(work, groups) if cluster else enumerate(map(work, groups)):
            finished[index] = part
            yield len(finished) / (len(groups) + 1), None
        rules = Rules.stack([finished[index] for index in range(len(groups))])
        finished.clear()
        yield 1.0, lambda: rules

    def _fit_group(self, rows: np.ndarray, lesson: Lesson, epochs: int, banks: Sequence[int]) -> Rules:
        automata = self.engine(self, banks, rows)
        for _ in range(epochs):
            automata.epoch(lesson)
        return automata.rules()

    def fit(self, rows: np.ndarray, lesson: Lesson, banks: Sequence[int], epochs: int) -> Rules:
        *_, (_, read) = self.train(rows, lesson, banks, epochs)
        assert read is not None
        return read()


def shuffled(
    positives: np.ndarray, negatives: np.ndarray, stream: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """A lesson of these rows in random order."""
    order = stream.permutation(len(positives) + len(negatives))
    return np.concatenate([positives, negatives])[order], order < len(positives)


def multi_class_lesson(rows: np.ndarray, labels: np.ndarray, classes: int) -> Lesson:
    """The standard scheme: example i teaches `rows[i]` to its own class, and to one other as a negative.

    Each class draws its share of the other examples itself, which is what makes classes independent.
    """
    by_class = np.argsort(labels, kind="stable")
    bounds = np.searchsorted(labels[by_class], np.arange(classes + 1))
    sorted_rows = rows[by_class]

    def lesson(bank: int, stream: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        start, stop = bounds[bank], bounds[bank + 1]
        others = len(rows) - (stop - start)
        count = stream.binomial(others, 1 / max(classes - 1, 1))
        picks = stream.choice(others, count, replace=False, shuffle=False)
        picks[picks >= start] += stop - start
        return shuffled(sorted_rows[start:stop], sorted_rows[picks], stream)

    return lesson
