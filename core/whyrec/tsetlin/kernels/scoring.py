"""Scoring kernels: each instruction tests one literal on 512 rows, or adds one weight to many sums."""

from typing import Any

import numpy as np
from numba import njit

from whyrec.tsetlin.kernels import lanes
from whyrec.tsetlin.kernels.lanes import BITS, WORDS


@njit(inline="always")
def _holds(literals: np.ndarray, start: int, stop: int, block: np.ndarray) -> Any:
    """Return a bit for each of a block's 512 rows: whether all of literals[start:stop] hold for it."""
    rows = ~lanes.no_bits()
    for first in range(start, stop, 8):
        for index in range(first, min(first + 8, stop)):
            rows = rows & lanes.load_bits(block, WORDS * np.int64(literals[np.uint64(index)]))
        if not lanes.any_bit(rows):
            break
    return rows


@njit(nogil=True, cache=True)
def vote(
    banks: np.ndarray,
    starts: np.ndarray,
    literals: np.ndarray,
    weights: np.ndarray,
    columns: np.ndarray,
    rows: int,
    sums: np.ndarray,
    first_block: int,
    last_block: int,
    first_bank: int,
    last_bank: int,
) -> None:
    """Write the vote sums of some banks on some blocks of rows into `sums`.

    `sums` is float32 [banks, rows rounded up to 64].
    """
    largest = 0
    for bank in range(first_bank, last_bank):
        largest = max(largest, banks[bank + 1] - banks[bank])
    fired = np.empty((largest + 1, WORDS), np.uint64)
    votes = np.empty(largest + 1, np.float32)
    for block in range(first_block, last_block):
        table = columns[block]
        words = min(WORDS, (rows - block * BITS + 63) // 64)
        for bank in range(first_bank, last_bank):
            count = 0
            for clause in range(banks[bank], banks[bank + 1]):
                holds = _holds(literals, starts[clause], starts[clause + 1], table)
                lanes.store(fired, count * WORDS, holds)
                votes[count] = weights[clause]
                count += lanes.any_bit(holds)
            for word in range(words):
                total = lanes.no_floats()
                for clause in range(count):
                    total = lanes.add_where(total, fired[clause, word], votes[clause])
                lanes.store(sums, bank * sums.shape[1] + block * BITS + 64 * word, total)


@njit(nogil=True, cache=True)
def fire(starts: np.ndarray, literals: np.ndarray, columns: np.ndarray, fired: np.ndarray) -> None:
    """Set the bits of `fired`, uint64 [clauses, blocks * 8], for the rows that each clause holds for."""
    for block in range(len(columns)):
        table = columns[block]
        for clause in range(len(fired)):
            holds = _holds(literals, starts[clause], starts[clause + 1], table)
            lanes.store(fired, clause * fired.shape[1] + block * WORDS, holds)


@njit(nogil=True, cache=True)
def binarise(
    values: np.ndarray, source: np.ndarray, low: np.ndarray, high: np.ndarray, columns: np.ndarray
) -> None:
    """Fill packed `columns` with the features low[f] <= values[source[f]] <= high[f], and their negations.

    `values` is float32 [sources, blocks * 512].
    """
    features = len(source)
    for block in range(len(columns)):
        for feature in range(features):
            at = source[feature] * values.shape[1] + block * BITS
            for word in range(WORDS):
                mask = lanes.between(lanes.load_floats(values, at + 64 * word), low[feature], high[feature])
                columns[block, feature, word] = mask
                columns[block, features + feature, word] = ~mask


@njit(nogil=True, cache=True)
def sum_where_fired(
    starts: np.ndarray, literals: np.ndarray, columns: np.ndarray, values: np.ndarray
) -> np.ndarray:
    """Sum `values`, float32 [blocks * 512], over the rows that each clause fires for, in 64 parts.

    The caller adds the parts up, which would take Numba seconds to compile.
    """
    parts = np.zeros((len(starts) - 1, 64), np.float32)
    fired = np.empty(WORDS, np.uint64)
    for first in range(0, len(columns), 8):
        for clause in range(len(parts)):
            sums = lanes.load_floats(parts, 64 * clause)
            for block in range(first, min(first + 8, len(columns))):
                lanes.store(fired, 0, _holds(literals, starts[clause], starts[clause + 1], columns[block]))
                for word in range(WORDS):
                    addends = lanes.load_floats(values, block * BITS + 64 * word)
                    sums = lanes.add_where(sums, fired[word], addends)
            lanes.store(parts, 64 * clause, sums)
    return parts


@njit(nogil=True, cache=True)
def ternary_dot_products(ups: np.ndarray, downs: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Return the dot products [rows, others] of vectors of -1, 0 and 1.

    `ups` and `downs`, uint64 [rows, words], have the bits of their 1s and of their -1s. `others` are some of
    those rows.
    """
    products = np.empty((len(ups), len(others)))
    for row in range(len(ups)):
        up, down = ups[row], downs[row]
        for column, other in enumerate(others):
            other_up, other_down, product = ups[other], downs[other], 0
            for word in range(len(up)):
                product += lanes.popcount((up[word] & other_up[word]) | (down[word] & other_down[word]))
                product -= lanes.popcount((up[word] & other_down[word]) | (down[word] & other_up[word]))
            products[row, column] = product
    return products
