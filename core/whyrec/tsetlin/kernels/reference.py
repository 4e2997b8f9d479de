"""The Tsetlin machine in plain NumPy: slow, readable, and what the kernels are tested against."""

import numpy as np

from whyrec.tsetlin.automata import Hyperparameters, Sampler
from whyrec.tsetlin.kernels.feedback import POOL_OFFSETS, mix
from whyrec.tsetlin.packing import pack_rows


def train(
    settings: Hyperparameters, bits: np.ndarray, sampler: Sampler, bank: int, epochs: int
) -> tuple[np.ndarray, np.ndarray]:
    """Train one bank on bool `bits` [rows, features], exactly as the fast kernels do.

    Return its counters [clauses, literals] and its signed weights [clauses].
    """
    counters = np.full((settings.clauses, 2 * settings.features), 128 - settings.depth)
    weights = np.ones(settings.clauses, int)
    signs = np.where(np.arange(settings.clauses) % 2, -1, 1)
    pool = np.unpackbits(settings.noise_pool(pack_rows(bits[:1]).shape[1]), bitorder="little").astype(bool)
    stream = np.random.default_rng([settings.seed, bank])
    limit = settings.threshold
    for _ in range(epochs):
        order, targets = sampler(bank, stream)
        seed = np.uint64(stream.bit_generator.random_raw())
        draws = mix.py_func(seed + np.arange(len(order) * settings.clauses, dtype=np.uint64))
        for row, target, draw in zip(bits[order], targets, draws.reshape(-1, settings.clauses)):
            true = np.concatenate([row, ~row])
            included = counters >= 128
            fired = ~(included & ~true).any(axis=1)
            side = 1 if target else -1
            votes = int(np.clip((fired * weights * signs).sum(), -limit, limit))
            chosen = (draw >> 32) < ((limit - side * votes) << 32) // (2 * limit)
            noise = pool[8 * (draw % POOL_OFFSETS).astype(int)[:, None] + np.arange(len(true))]

            type_one = chosen & (signs == side)
            learns = type_one & fired & (included.sum(axis=1) <= (settings.max_literals or len(true)))
            learned = learns[:, None] & true
            type_two = chosen & (signs != side) & fired
            counters += learned if settings.boost else learned & ~noise
            counters -= type_one[:, None] & noise & ~learned
            counters += type_two[:, None] & ~true
            counters = counters.clip(0, 255)
            weights = (weights + learns - type_two).clip(1, settings.max_weight)
    return counters, weights * signs


def scores(included: np.ndarray, weights: np.ndarray, bits: np.ndarray) -> np.ndarray:
    """Return the vote sums [rows] of the clauses `included` [clauses, literals]. Empty ones do not vote."""
    failures = np.hstack([~bits, bits]).astype(int) @ included.T
    return ((failures == 0) & included.any(axis=1)) @ weights
