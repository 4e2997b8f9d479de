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


def shapley_values(
    rules: Rules, bits: np.ndarray, background: np.ndarray, players: np.ndarray, count: int
) -> np.ndarray:
    """float64 [rows, count] for the sum of all the clauses. `players[f]` is feature f's player."""
    values = np.zeros((len(bits), count))
    players = players.astype(np.int64)
    background = np.ascontiguousarray(background)
    # shares[a, b] = (a-1)! b! / (a+b)!, by a recurrence that cannot overflow.
    sizes = np.arange(1, min(count, np.diff(rules.starts).max(initial=0)) + 1)
    shares = np.zeros((len(sizes) + 1, len(sizes) + 1))
    shares[1:] = np.cumprod(np.c_[1 / sizes, sizes / (sizes[:, None] + sizes)], axis=1)

    def explain(span: tuple[int, int]) -> None:
        rows = np.ascontiguousarray(bits[slice(*span)])
        out = values[slice(*span)]
        _accumulate(rules.starts, rules.literals, rules.weights, rows, background, players, shares, out)

    in_threads(explain, spans(len(bits), smallest=256))
    return values / len(background)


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
def _accumulate(
    starts: np.ndarray,
    literals: np.ndarray,
    weights: np.ndarray,
    rows: np.ndarray,
    background: np.ndarray,
    players: np.ndarray,
    shares: np.ndarray,
    values: np.ndarray,
) -> None:
    seat_of = np.full(values.shape[1], -1)
    members = np.empty(values.shape[1], np.int64)
    for number in range(len(weights)):
        clause = literals[starts[number] : starts[number + 1]]
        seats, size = np.empty(len(clause), np.int64), 0
        for index in range(len(clause)):
            player = players[clause[index] % len(players)]
            if seat_of[player] < 0:
                seat_of[player], members[size] = size, player
                size += 1
            seats[index] = seat_of[player]
        for seat in range(size):
            seat_of[members[seat]] = -1
        words = (size + 63) // 64

        # Background rows that fail on the same players are counted once, with their combined weight.
        patterns = np.empty((len(background) + 1, words), np.uint64)
        stakes, distinct = np.zeros(len(background)), 0
        for row in range(len(background)):
            _mark_failures(background[row], clause, seats, patterns[distinct])
            for known in range(distinct + 1):
                same = True
                for word in range(words):
                    same &= patterns[known, word] == patterns[distinct, word]
                if same:
                    stakes[known] += weights[number]
                    distinct += known == distinct
                    break

        failing = patterns[-1]
        for row in range(len(rows)):
            _mark_failures(rows[row], clause, seats, failing)
            b, loss = 0, 0.0
            for word in range(words):
                b += popcount(failing[word])
            for known in range(distinct):
                a, both = 0, np.uint64(0)
                for word in range(words):
                    a += popcount(patterns[known, word])
                    both |= patterns[known, word] & failing[word]
                if not both:
                    _credit(values[row], members, patterns[known], stakes[known] * shares[a, b])
                    loss += stakes[known] * shares[b, a]
            _credit(values[row], members, failing, -loss)
