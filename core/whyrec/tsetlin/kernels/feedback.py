"""The training kernel. `reference.py` is its plain NumPy twin, and gives the same bits.

A clause has one automaton for each literal: an 8-bit counter whose top bit means "included". The counters
are held as 8 bit planes, so one vector instruction acts on 512 of them.
"""

from typing import Any

import numpy as np
from numba import njit

from whyrec.tsetlin.kernels.lanes import WORDS, any_bit, load_bits, no_bits, popcount, store

PLANES = 8
# Feedback masks are slices, at random byte offsets, of one pool of bits that are set with chance 1/s.
POOL_OFFSETS = 1 << 14


@njit(inline="always")
def mix(value: Any) -> Any:
    """SplitMix64: a random word for each counter value, so no draw depends on an earlier one."""
    value = value * np.uint64(0x9E3779B97F4A7C15)
    value = (value ^ (value >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    value = (value ^ (value >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return value ^ (value >> np.uint64(31))


@njit(inline="always")
def _count(state: np.ndarray, at: int, stride: int, up: Any, down: Any) -> None:
    """Add one to the counters in `up` and take one from those in `down`, stopping at 255 and at 0."""
    full, used = ~no_bits(), no_bits()
    for plane in range(PLANES):
        bits = load_bits(state, at + plane * stride)
        full, used = full & bits, used | bits
    carry = (up & ~full) | (down & used)
    for plane in range(PLANES):
        bits = load_bits(state, at + plane * stride)
        store(state, at + plane * stride, bits ^ carry)
        carry = carry & (bits ^ down)


@njit(nogil=True, cache=True)
def train_bank(
    state: np.ndarray,
    weights: np.ndarray,
    rows: np.ndarray,
    order: np.ndarray,
    targets: np.ndarray,
    real: np.ndarray,
    pool: np.ndarray,
    seed: np.uint64,
    threshold: int,
    max_literals: int,
    max_weight: int,
    boost: bool,
) -> None:
    """Show one bank the rows in `order`, whose 0/1 labels are `targets`.

    `state` is uint64 [planes, clauses, words] and `weights` is int32 [clauses]: even clauses vote for, odd
    ones against. `rows` is uint64 [rows, words], and `real` marks the bits of a row that are not padding.
    """
    _, clauses, words = state.shape
    stride = clauses * words
    included = (PLANES - 1) * stride
    fired = np.empty(clauses, np.int32)
    draws = np.empty(clauses, np.uint64)
    type_one = np.empty(clauses + 1, np.int64)
    type_two = np.empty(clauses + 1, np.int64)

    for step in range(len(order)):
        row, target = order[step] * words, np.int64(targets[step])
        if words == WORDS:
            false = ~load_bits(rows, row)
            for clause in range(clauses):
                fired[clause] = not any_bit(load_bits(state, included + clause * WORDS) & false)
        else:
            for clause in range(clauses):
                failed = no_bits()
                for word in range(0, words, WORDS):
                    wanted = load_bits(state, included + clause * words + word)
                    failed = failed | (wanted & ~load_bits(rows, row + word))
                fired[clause] = not any_bit(failed)
        votes = 0
        for clause in range(clauses):
            votes += fired[clause] * weights[clause] * (1 - 2 * (clause & 1))
        votes = max(-threshold, min(threshold, votes))
        error = threshold - votes if target else threshold + votes
        if error == 0:
            continue

        # Each clause gets feedback with chance error / 2T. The lists are filled without branches,
        # because a coin toss cannot be predicted.
        chance = np.uint64((error << 32) // (2 * threshold))
        first = seed + np.uint64(step * clauses)
        for clause in range(clauses):
            draws[clause] = mix(first + np.uint64(clause))
        ones = twos = 0
        for clause in range(1 - target, clauses, 2):
            type_one[ones] = clause
            ones += (draws[clause] >> np.uint64(32)) < chance
        for clause in range(target, clauses, 2):
            type_two[twos] = clause
            twos += ((draws[clause] >> np.uint64(32)) < chance) & fired[clause]

        # Type I: a clause on the row's side learns the row if it fired, and forgets a little if not.
        for index in range(ones):
            clause = type_one[index]
            at, noise_at = clause * words, np.int64(draws[clause] & np.uint64(POOL_OFFSETS - 1))
            learns = fired[clause] == 1
            if learns and max_literals:
                size = 0
                for word in range(words):
                    size += popcount(state[PLANES - 1, clause, word])
                learns = size <= max_literals
            weights[clause] = min(weights[clause] + learns, max_weight)
            for word in range(0, words, WORDS):
                noise = load_bits(pool, noise_at + 8 * word)
                true = load_bits(rows, row + word) if learns else no_bits()
                _count(state, at + word, stride, true if boost else true & ~noise, noise & ~true)

        # Type II: a clause that fired for the wrong side moves toward literals that would have stopped it.
        for index in range(twos):
            clause = type_two[index]
            weights[clause] = max(weights[clause] - 1, 1)
            for word in range(0, words, WORDS):
                false = load_bits(real, word) & ~load_bits(rows, row + word)
                _count(state, clause * words + word, stride, false, no_bits())
