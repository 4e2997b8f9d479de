"""The Tsetlin machine in plain NumPy: slow, readable, and what the kernels are tested against."""

import numpy as np

from whyrec.tsetlin.automata import Lesson
from whyrec.tsetlin.kernels.feedback import POOL_OFFSETS, mix
from whyrec.tsetlin.machine import Machine
from whyrec.tsetlin.packing import pack_rows


def train(
    machine: Machine, bits: np.ndarray, lesson: Lesson, bank: int, epochs: int
) -> tuple[np.ndarray, np.ndarray]:
    """Counters [clauses, literals] and signed weights [clauses], from bool `bits` [rows, features]."""
    counters = np.full((machine.clauses, 2 * machine.features), 128 - machine.depth)
    weights = np.ones(machine.clauses, int)
    signs = np.where(np.arange(machine.clauses) % 2, -1, 1)
    pool = np.unpackbits(machine.noise_pool(pack_rows(bits[:1]).shape[1]), bitorder="little").astype(bool)
    stream = np.random.default_rng([machine.seed, bank])
    limit = machine.threshold
    for _ in range(epochs):
        order, targets = lesson(bank, stream)
        seed = np.uint64(stream.bit_generator.random_raw())
        draws = mix.py_func(seed + np.arange(len(order) * machine.clauses, dtype=np.uint64))
        for row, target, draw in zip(bits[order], targets, draws.reshape(-1, machine.clauses)):
            true = np.concatenate([row, ~row])
            included = counters >= 128
            fired = ~(included & ~true).any(axis=1)
            side = 1 if target else -1
            votes = int(np.clip((fired * weights * signs).sum(), -limit, limit))
            chosen = (draw >> 32) < ((limit - side * votes) << 32) // (2 * limit)
            noise = pool[8 * (draw % POOL_OFFSETS).astype(int)[:, None] + np.arange(len(true))]

            type_one = chosen & (signs == side)
            learns = type_one & fired & (included.sum(axis=1) <= (machine.max_literals or len(true)))
            learned = learns[:, None] & true
            type_two = chosen & (signs != side) & fired
            counters += learned if machine.boost else learned & ~noise
            counters -= type_one[:, None] & noise & ~learned
            counters += type_two[:, None] & ~true
            counters = counters.clip(0, 255)
            weights = (weights + learns - type_two).clip(1, machine.max_weight)
    return counters, weights * signs


def scores(included: np.ndarray, weights: np.ndarray, bits: np.ndarray) -> np.ndarray:
    """Vote sums [rows], from bool `included` [clauses, literals]. Empty clauses do not vote."""
    failures = np.hstack([~bits, bits]).astype(int) @ included.T
    return ((failures == 0) & included.any(axis=1)) @ weights
