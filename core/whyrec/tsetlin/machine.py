"""Training a Tsetlin machine. Each bank of clauses answers one yes/no question, and learns on its own.

A finished bank is reduced to its included literals, which is how a large catalogue fits in memory.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from whyrec.tsetlin.automata import Automata, CpuAutomata, Hyperparameters, Sampler
from whyrec.tsetlin.cuda import CudaAutomata
from whyrec.tsetlin.kernels.feedback import PLANES
from whyrec.tsetlin.packing import pack_rows
from whyrec.tsetlin.rules import Rules

_cluster: ContextVar[Any] = ContextVar("cluster", default=None)


@contextmanager
def train_on_cluster(cluster: Any) -> Iterator[None]:
    """Send groups of banks to `cluster` to be trained, while the `with` block lasts.

    `cluster` has a `size`, and a `map` that yields (index, result).
    """
    token = _cluster.set(cluster)
    try:
        yield
    finally:
        _cluster.reset(token)


@dataclass(frozen=True)
class Machine(Hyperparameters):
    """A trainer of clause banks on `device`, which is "cpu" or "cuda". Both give the same clauses."""

    device: str = "cpu"

    @property
    def engine(self) -> type[Automata]:
        return CudaAutomata if self.device == "cuda" else CpuAutomata

    def train(
        self, rows: np.ndarray, sampler: Sampler, banks: Sequence[int], epochs: int
    ) -> Iterator[tuple[float, Callable[[], Rules] | None]]:
        """Train the banks, yielding the share done and a function that returns their rules so far.

        That function is None unless every bank has had the same epochs. `rows` comes from `pack_rows`. A
        bank's result depends on its id and the seed, never on the other banks or the number of threads.
        """
        bank_bytes = 8 * PLANES * self.clauses * rows.shape[1]
        group = max(1, self.engine.budget() // bank_bytes)
        if cluster := _cluster.get():
            group = min(group, -(-len(banks) // (4 * cluster.size)))
        elif len(banks) <= group:
            automata = self.engine(self, banks, rows)
            for epoch in range(epochs):
                automata.epoch(sampler)
                yield (epoch + 1) / epochs, automata.rules
            return
        groups = [banks[start : start + group] for start in range(0, len(banks), group)]
        work = partial(self._fit_group, rows, sampler, epochs)
        finished: dict[int, Rules] = {}
        for index, part in cluster.map(work, groups) if cluster else enumerate(map(work, groups)):
            finished[index] = part
            yield len(finished) / (len(groups) + 1), None
        rules = Rules.stack([finished[index] for index in range(len(groups))])
        finished.clear()
        yield 1.0, lambda: rules

    def _fit_group(self, rows: np.ndarray, sampler: Sampler, epochs: int, banks: Sequence[int]) -> Rules:
        automata = self.engine(self, banks, rows)
        for _ in range(epochs):
            automata.epoch(sampler)
        return automata.rules()

    def fit(self, rows: np.ndarray, sampler: Sampler, banks: Sequence[int], epochs: int) -> Rules:
        """Train the banks with these ids for all epochs, and return their rules."""
        *_, (_, read) = self.train(rows, sampler, banks, epochs)
        assert read is not None
        return read()


def shuffle_with_labels(
    positives: np.ndarray, negatives: np.ndarray, stream: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Return the positive and negative rows in random order, with a label for each."""
    order = stream.permutation(len(positives) + len(negatives))
    return np.concatenate([positives, negatives])[order], order < len(positives)


def multi_class_sampler(rows: np.ndarray, labels: np.ndarray, classes: int) -> Sampler:
    """Return the standard multi-class sampler: each row trains its own class and one other.

    `rows[i]` is a positive for class `labels[i]`. Each class draws its share of the other examples as
    negatives itself, which is what makes classes independent.
    """
    by_class = np.argsort(labels, kind="stable")
    bounds = np.searchsorted(labels[by_class], np.arange(classes + 1))
    sorted_rows = rows[by_class]

    def sampler(bank: int, stream: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        start, stop = bounds[bank], bounds[bank + 1]
        others = len(rows) - (stop - start)
        count = stream.binomial(others, 1 / max(classes - 1, 1))
        picks = stream.choice(others, count, replace=False, shuffle=False)
        picks[picks >= start] += stop - start
        return shuffle_with_labels(sorted_rows[start:stop], sorted_rows[picks], stream)

    return sampler


def warm_up(device: str) -> None:
    """Compile the training kernels for `device`, by training a tiny machine."""
    rows, machine = np.arange(2), Machine(2, 2, 1, 2.0, device=device)
    machine.fit(pack_rows(np.eye(2, dtype=bool)), multi_class_sampler(rows, rows, 2), range(2), 1)
