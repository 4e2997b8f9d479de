"""The training kernel. `reference.py` is its plain NumPy twin, and gives the same bits.

A clause has one automaton for each literal: an 8-bit counter whose top bit means "included". The counters
are held as 8 bit planes, so one vector instruction acts on a whole lane of them.

Both halves of the work wait for the cache, so each is laid out for it. The top plane stands apart, and is
tested against four rows for each time that it is read. A clause's other planes lie together.
"""

from typing import Any

import numpy as np
from numba import njit

from whyrec.tsetlin.kernels.lanes import LANE, WORDS, any_bit, empty_lane, load_lane, popcount, store

PLANES = 8
LOW_PLANES = PLANES - 1
_ROWS = 4
# Feedback masks are slices, at random byte offsets, of one pool of bits that are set with chance 1/s.
POOL_OFFSETS = 1 << 14


@njit(inline="always")
def mix(value: Any) -> Any:
    """Hash a counter to a random word with SplitMix64, so that no draw depends on an earlier one."""
    value = value * np.uint64(0x9E3779B97F4A7C15)
    value = (value ^ (value >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    value = (value ^ (value >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return value ^ (value >> np.uint64(31))


@njit(inline="always")
def _add_failures(so_far: Any, included: Any, false: np.ndarray, word: int) -> Any:
    """Add this lane's included literals that are false to those found so far, for each of four rows."""
    at = _ROWS * word
    return (
        so_far[0] | (included & load_lane(false, at)),
        so_far[1] | (included & load_lane(false, at + LANE)),
        so_far[2] | (included & load_lane(false, at + 2 * LANE)),
        so_far[3] | (included & load_lane(false, at + 3 * LANE)),
    )


@njit(inline="always")
def _no_failures() -> Any:
    return empty_lane(), empty_lane(), empty_lane(), empty_lane()


@njit(inline="always")
def _firing_bits(failures: Any) -> int:
    """Return four bits, of which bit n says whether the clause fires for row n."""
    return (
        15
        - any_bit(failures[0])
        - 2 * any_bit(failures[1])
        - 4 * any_bit(failures[2])
        - 8 * any_bit(failures[3])
    )


@njit(inline="always")
def _step_counters(low: np.ndarray, top: np.ndarray, at: int, up: Any, down: Any) -> Any:
    """Add one to the counters in `up`, take one from those in `down`, and return the new top plane.

    The counters stop at 255 and at 0.
    """
    first, included = LOW_PLANES * at, load_lane(top, at)
    planes = (
        load_lane(low, first),
        load_lane(low, first + LANE),
        load_lane(low, first + 2 * LANE),
        load_lane(low, first + 3 * LANE),
        load_lane(low, first + 4 * LANE),
        load_lane(low, first + 5 * LANE),
        load_lane(low, first + 6 * LANE),
    )
    full = used = included
    for bits in planes:
        full, used = full & bits, used | bits
    rising, falling = up & ~full, down & used
    for plane in range(LOW_PLANES):
        store(low, first + plane * LANE, planes[plane] ^ (rising | falling))
        rising, falling = rising & planes[plane], falling & ~planes[plane]
    included = included ^ (rising | falling)
    store(top, at, included)
    return included


@njit(inline="always")
def _set_weight(weights: np.ndarray, signed: np.ndarray, clause: int, weight: int) -> None:
    """Set a clause's weight, both unsigned and with the sign of its vote."""
    weights[clause], signed[clause] = weight, -weight if clause & 1 else weight


@njit(nogil=True, cache=True)
def train_bank(
    low: np.ndarray,
    top: np.ndarray,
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
    """Train one bank for an epoch on the rows in `order`, whose 0/1 labels are `targets`.

    The counters are uint64: `top` is [clauses, words], and `low` is [clauses, lanes, planes, lane]. `weights`
    is int32 [clauses]: even clauses vote for, odd ones against. `rows` is uint64 [rows, at least as many
    words], and `real` marks the bits of a row that are not padding.
    """
    clauses, words = top.shape
    # The false literals of the rows in hand, lane by lane.
    false = np.empty(_ROWS * words + WORDS, np.uint64)
    # No load should straddle two cache lines.
    false = false[-np.int64(false.ctypes.data) % 64 // 8 :]
    fired, signed = np.empty((2, clauses), np.int64)
    for clause in range(clauses):
        _set_weight(weights, signed, clause, weights[clause])
    selected, draws = np.empty(clauses + 1, np.uint32), np.empty(clauses + 1, np.uint64)

    for step in range(len(order)):
        place = step % _ROWS
        if place == 0:
            for ahead in range(_ROWS):
                row = order[min(step + ahead, len(order) - 1)] * rows.shape[1]
                for word in range(0, words, LANE):
                    store(false, _ROWS * word + ahead * LANE, ~load_lane(rows, row + word))
            for clause in range(clauses):
                failures = _no_failures()
                for word in range(0, words, LANE):
                    failures = _add_failures(failures, load_lane(top, clause * words + word), false, word)
                fired[clause] = _firing_bits(failures)

        row, target = order[step] * rows.shape[1], np.int64(targets[step])
        votes = 0
        for clause in range(clauses):
            votes += signed[clause] if fired[clause] & 1 << place else 0
        votes = max(-threshold, min(threshold, votes))
        error = threshold - votes if target else threshold + votes
        if error == 0:
            continue

        # Each clause gets feedback with chance error / 2T. First come those that fired for the wrong
        # side. The list is filled without branches, because a coin toss cannot be predicted.
        chance = np.uint64((error << 32) // (2 * threshold))
        first = seed + np.uint64(step * clauses)
        wrong = count = np.uint64(0)
        for clause in range(target, clauses, 2):
            selected[wrong] = clause
            wrong += np.uint64(fired[np.uint64(clause)] >> place & 1)
        for index in range(wrong):
            selected[count] = clause = selected[index]
            count += np.uint64(mix(first + np.uint64(clause)) >> np.uint64(32) < chance)
        wrong = count
        for clause in range(1 - target, clauses, 2):
            draw = mix(first + np.uint64(clause))
            selected[count], draws[count] = clause, draw
            count += np.uint64(draw >> np.uint64(32) < chance)

        # Type I: a clause on the row's side learns the row if it fired, and forgets a little if not.
        for index in range(wrong, count):
            clause = selected[index]
            at, noise_at = clause * words, np.int64(draws[index] & np.uint64(POOL_OFFSETS - 1))
            learns = fired[clause] >> place & 1
            if learns and max_literals:
                size = 0
                for word in range(words):
                    size += popcount(top[clause, word])
                learns = size <= max_literals
            failures = _no_failures()
            if learns:
                _set_weight(weights, signed, clause, min(weights[clause] + 1, max_weight))
                for word in range(0, words, LANE):
                    noise, true = load_lane(pool, noise_at + 8 * word), load_lane(rows, row + word)
                    included = _step_counters(
                        low, top, at + word, true if boost else true & ~noise, noise & ~true
                    )
                    failures = _add_failures(failures, included, false, word)
            else:
                for word in range(0, words, LANE):
                    included = _step_counters(
                        low, top, at + word, empty_lane(), load_lane(pool, noise_at + 8 * word)
                    )
                    failures = _add_failures(failures, included, false, word)
            fired[clause] = _firing_bits(failures)

        # Type II: a clause that fired for the wrong side moves toward literals that would have stopped it.
        for index in range(wrong):
            clause = selected[index]
            _set_weight(weights, signed, clause, max(weights[clause] - 1, 1))
            failures = _no_failures()
            for word in range(0, words, LANE):
                stoppers = load_lane(real, word) & ~load_lane(rows, row + word)
                included = _step_counters(low, top, clause * words + word, stoppers, empty_lane())
                failures = _add_failures(failures, included, false, word)
            fired[clause] = _firing_bits(failures)
