"""Exact interventional Shapley values of a weighted sum of conjunctions.

Take one clause of weight w, a row x and a background row r. A player that fails the clause under both
makes it worthless. Otherwise, with a players that fail only under r and b that fail only under x, each of
the first gains w (a-1)! b! / (a+b)! and each of the second loses w a! (b-1)! / (a+b)!.
"""

import numpy as np
from numba import njit

from whyrec.tsetlin.kernels.lanes import popcount
from whyrec.tsetlin.kernels.threads import in_threads, spans
from whyrec.tsetlin.rules import Rules

# Rows that are not worth a thread.
_FEW = 256


class Explainer:
    """For the sum of all the clauses, against one background. `players[f]` is feature f's, of `count`."""

    def __init__(self, rules: Rules, background: np.ndarray, players: np.ndarray, count: int) -> None:
        self._count, self._clauses = count, (rules.starts, rules.literals)
        # shares[a, b] = (a-1)! b! / (a+b)!, by a recurrence that cannot overflow.
        sizes = np.arange(1, min(count, np.diff(rules.starts).max(initial=0)) + 1)
        shares = np.zeros((len(sizes) + 1, len(sizes) + 1))
        shares[1:] = np.cumprod(np.c_[1 / sizes, sizes / (sizes[:, None] + sizes)], axis=1)
        rows, words = np.ascontiguousarray(background), len(sizes) // 64 + 1
        summary = _summarise(*self._clauses, rules.weights, rows, players.astype(np.int64), count, words)
        self._setting = *summary, shares / len(background)

    def __call__(self, bits: np.ndarray) -> np.ndarray:
        """float64 [rows, count]."""
        values = np.zeros((len(bits), self._count))

        def explain(span: tuple[int, int]) -> None:
            rows = slice(*span)
            _accumulate(*self._clauses, np.ascontiguousarray(bits[rows]), *self._setting, values[rows])

        if len(bits) <= _FEW:
            explain((0, len(bits)))
        else:
            in_threads(explain, spans(len(bits), smallest=_FEW))
        return values


def shapley_values(
    rules: Rules, bits: np.ndarray, background: np.ndarray, players: np.ndarray, count: int
) -> np.ndarray:
    return Explainer(rules, background, players, count)(bits)


@njit(inline="always")
def _mark_failures(row: np.ndarray, clause: np.ndarray, seats: np.ndarray, failing: np.ndarray) -> None:
    """Set the bit of each player that has a false literal in this row."""
    failing[:] = 0
    for index in range(len(clause)):
        literal = np.int64(clause[index])
        false = row[literal - len(row)] if literal >= len(row) else not row[literal]
        failing[seats[index] >> 6] |= np.uint64(false) << np.uint64(seats[index] & 63)


@njit(inline="always")
def _credit(values: np.ndarray, members: np.ndarray, mask: np.ndarray, amount: float) -> None:
    for index in range(len(mask)):
        word = mask[index]
        while word:
            rest = word & (word - np.uint64(1))
            values[members[64 * index + popcount((word ^ rest) - np.uint64(1))]] += amount
            word = rest


@njit(nogil=True, cache=True)
def _summarise(
    starts: np.ndarray,
    literals: np.ndarray,
    weights: np.ndarray,
    background: np.ndarray,
    players: np.ndarray,
    count: int,
    words: int,
) -> tuple[np.ndarray, ...]:
    """All that the clauses need of the background, in which a clause's players are bits of `words` words.

    In a clause's span of `seats` is each literal's player's bit, and in that of `members` each bit's player.
    Rows that fail on the same players are one of its `patterns`, bounds[clause]:bounds[clause + 1], whose
    `stakes` are their combined weight.
    """
    seat_of, bounds = np.full(count, -1), np.zeros(len(weights) + 1, np.int64)
    seats, members = np.empty(len(literals), np.int64), np.empty(len(literals), np.int64)
    patterns = np.empty((len(weights) * len(background) + 1, words), np.uint64)
    stakes = np.zeros(len(patterns))
    for number in range(len(weights)):
        start, stop, size = starts[number], starts[number + 1], 0
        for index in range(start, stop):
            player = players[literals[index] % len(players)]
            if seat_of[player] < 0:
                seat_of[player], members[start + size] = size, player
                size += 1
            seats[index] = seat_of[player]
        for seat in range(size):
            seat_of[members[start + seat]] = -1

        end = bounds[number]
        for row in range(len(background)):
            _mark_failures(background[row], literals[start:stop], seats[start:stop], patterns[end])
            for known in range(bounds[number], end + 1):
                same = True
                for word in range(words):
                    same &= patterns[known, word] == patterns[end, word]
                if same:
                    stakes[known] += weights[number]
                    end += known == end
                    break
        bounds[number + 1] = end
    return seats, members, bounds, patterns[: bounds[-1]].copy(), stakes[: bounds[-1]].copy()


@njit(nogil=True, cache=True)
def _accumulate(
    starts: np.ndarray,
    literals: np.ndarray,
    rows: np.ndarray,
    seats: np.ndarray,
    members: np.ndarray,
    bounds: np.ndarray,
    patterns: np.ndarray,
    stakes: np.ndarray,
    shares: np.ndarray,
    values: np.ndarray,
) -> None:
    failing = np.empty(patterns.shape[1], np.uint64)
    for number in range(len(bounds) - 1):
        start, stop = starts[number], starts[number + 1]
        clause, seated, players = literals[start:stop], seats[start:stop], members[start:stop]
        for row in range(len(rows)):
            _mark_failures(rows[row], clause, seated, failing)
            b, loss = 0, 0.0
            for word in range(len(failing)):
                b += popcount(failing[word])
            for known in range(bounds[number], bounds[number + 1]):
                a, both = 0, np.uint64(0)
                for word in range(len(failing)):
                    a += popcount(patterns[known, word])
                    both |= patterns[known, word] & failing[word]
                if not both:
                    _credit(values[row], players, patterns[known], stakes[known] * shares[a, b])
                    loss += stakes[known] * shares[b, a]
            _credit(values[row], players, failing, -loss)
