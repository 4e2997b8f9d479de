"""Exact interventional Shapley values of a weighted sum of conjunctions.

Take one clause of weight w, a row x and a background row r. A player that fails the clause under both
makes it worthless. Otherwise, with a players that fail only under r and b that fail only under x, each of
the first gains w (a-1)! b! / (a+b)! and each of the second loses w a! (b-1)! / (a+b)!.
"""

import numpy as np
from numba import njit

from whyrec.tsetlin.kernels.lanes import popcount
from whyrec.tsetlin.kernels.threads import in_threads, spans
from whyrec.tsetlin.packing import Columns
from whyrec.tsetlin.rules import Rules

# Fewer rows are not worth a thread.
_ROWS_PER_THREAD = 256


class ClauseShapley:
    """A calculator of exact Shapley values for the sum of some clauses, against one background.

    Features are grouped into `count` players, and feature f belongs to `players[f]`.
    """

    def __init__(self, rules: Rules, background: np.ndarray, players: np.ndarray, count: int) -> None:
        self._count, self._clauses = count, (rules.starts, rules.literals)
        # shares[a, b] = (a-1)! b! / (a+b)!, by a recurrence that cannot overflow.
        sizes = np.arange(1, min(count, np.diff(rules.starts).max(initial=0)) + 1)
        shares = np.zeros((len(sizes) + 1, len(sizes) + 1))
        shares[1:] = np.cumprod(np.c_[1 / sizes, sizes / (sizes[:, None] + sizes)], axis=1)
        rows, words = np.ascontiguousarray(background), len(sizes) // 64 + 1
        players = players.astype(np.int64)
        summary = _summarise_background(*self._clauses, rules.weights, rows, players, count, words)
        self._background_summary = *summary, shares / len(background)

    def __call__(self, bits: np.ndarray) -> np.ndarray:
        """Return each player's Shapley value for each row of `bits`, float64 [rows, count]."""
        values = np.zeros((len(bits), self._count))

        def explain(span: tuple[int, int]) -> None:
            rows = slice(*span)
            part = np.ascontiguousarray(bits[rows])
            _accumulate(*self._clauses, part, *self._background_summary, values[rows])

        if len(bits) <= _ROWS_PER_THREAD:
            explain((0, len(bits)))
        else:
            in_threads(explain, spans(len(bits), smallest=_ROWS_PER_THREAD))
        return values


def shapley_values(
    rules: Rules, bits: np.ndarray, background: np.ndarray, players: np.ndarray, count: int
) -> np.ndarray:
    """Return the exact Shapley values [rows, count] of `bits`, with feature f in player `players[f]`."""
    return ClauseShapley(rules, background, players, count)(bits)


def warm_up() -> None:
    """Compile the kernels that score and explain rules, so that no page waits for them."""
    bits, rules = np.eye(2, dtype=bool), Rules.from_lists([{(0,): 1}], 2)
    rules.scores(Columns.from_bits(bits))
    rules.fired(Columns.from_bits(bits))
    shapley_values(rules, bits, bits, np.arange(2), 2)


@njit(inline="always")
def _mark_failures(row: np.ndarray, clause: np.ndarray, player_bits: np.ndarray, failing: np.ndarray) -> None:
    """Set the bit of each player that has a false literal in this row."""
    failing[:] = 0
    for index in range(len(clause)):
        literal = np.int64(clause[index])
        false = row[literal - len(row)] if literal >= len(row) else not row[literal]
        failing[player_bits[index] >> 6] |= np.uint64(false) << np.uint64(player_bits[index] & 63)


@njit(inline="always")
def _credit(values: np.ndarray, members: np.ndarray, mask: np.ndarray, amount: float) -> None:
    """Add `amount` to the value of each player whose bit is set in `mask`."""
    for index in range(len(mask)):
        word = mask[index]
        while word:
            rest = word & (word - np.uint64(1))
            values[members[64 * index + popcount((word ^ rest) - np.uint64(1))]] += amount
            word = rest


@njit(nogil=True, cache=True)
def _summarise_background(
    starts: np.ndarray,
    literals: np.ndarray,
    weights: np.ndarray,
    background: np.ndarray,
    players: np.ndarray,
    count: int,
    words: int,
) -> tuple[np.ndarray, ...]:
    """Group the background rows, for each clause, by which of its players they fail on.

    A clause's players are bits of `words` words. In a clause's span of `player_bits` is each literal's
    player's bit, and in that of `members` each bit's player. Rows that fail on the same players are one of
    its `patterns`, bounds[clause]:bounds[clause + 1], and `pattern_weights` are their combined weights.
    """
    bit_of, bounds = np.full(count, -1), np.zeros(len(weights) + 1, np.int64)
    player_bits, members = np.empty(len(literals), np.int64), np.empty(len(literals), np.int64)
    patterns = np.empty((len(weights) * len(background) + 1, words), np.uint64)
    pattern_weights = np.zeros(len(patterns))
    for number in range(len(weights)):
        start, stop, size = starts[number], starts[number + 1], 0
        for index in range(start, stop):
            player = players[literals[index] % len(players)]
            if bit_of[player] < 0:
                bit_of[player], members[start + size] = size, player
                size += 1
            player_bits[index] = bit_of[player]
        for bit in range(size):
            bit_of[members[start + bit]] = -1

        end = bounds[number]
        for row in range(len(background)):
            _mark_failures(background[row], literals[start:stop], player_bits[start:stop], patterns[end])
            for known in range(bounds[number], end + 1):
                same = True
                for word in range(words):
                    same &= patterns[known, word] == patterns[end, word]
                if same:
                    pattern_weights[known] += weights[number]
                    end += known == end
                    break
        bounds[number + 1] = end
    return player_bits, members, bounds, patterns[: bounds[-1]].copy(), pattern_weights[: bounds[-1]].copy()


@njit(nogil=True, cache=True)
def _accumulate(
    starts: np.ndarray,
    literals: np.ndarray,
    rows: np.ndarray,
    player_bits: np.ndarray,
    members: np.ndarray,
    bounds: np.ndarray,
    patterns: np.ndarray,
    pattern_weights: np.ndarray,
    shares: np.ndarray,
    values: np.ndarray,
) -> None:
    """Add each clause's Shapley values for `rows` to `values`, by the formula at the top of this file."""
    failing = np.empty(patterns.shape[1], np.uint64)
    for number in range(len(bounds) - 1):
        start, stop = starts[number], starts[number + 1]
        clause, clause_bits, players = literals[start:stop], player_bits[start:stop], members[start:stop]
        for row in range(len(rows)):
            _mark_failures(rows[row], clause, clause_bits, failing)
            b, loss = 0, 0.0
            for word in range(len(failing)):
                b += popcount(failing[word])
            for known in range(bounds[number], bounds[number + 1]):
                a, both = 0, np.uint64(0)
                for word in range(len(failing)):
                    a += popcount(patterns[known, word])
                    both |= patterns[known, word] & failing[word]
                if not both:
                    _credit(values[row], players, patterns[known], pattern_weights[known] * shares[a, b])
                    loss += pattern_weights[known] * shares[b, a]
            _credit(values[row], players, failing, -loss)
