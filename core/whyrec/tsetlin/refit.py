"""Refitting clause weights by logistic regression, on the packed table of which clause fired where."""

from collections.abc import Iterator

import numpy as np
from numba import njit
from scipy import optimize, sparse
from threadpoolctl import threadpool_limits

from whyrec.tsetlin.kernels.lanes import add_where, load_floats, no_floats, store
from whyrec.tsetlin.kernels.threads import in_threads

# Weights are multiples of this, so float32 adds them exactly, and a score is the same in any order.
QUANTUM = 1 / 1024
# Words of rows in one piece of work. It is fixed, so that sums do not depend on the number of threads.
_PIECE = 1024
# L-BFGS iterations between one result and the next.
ROUNDS = (5, 10, 20, 40, 100)


@njit(nogil=True, cache=True)
def _add_votes(fired: np.ndarray, weights: np.ndarray, sums: np.ndarray) -> None:
    for word in range(len(fired)):
        total = load_floats(sums, 64 * word)
        for clause in range(len(weights)):
            total = add_where(total, fired[word, clause], weights[clause])
        store(sums, 64 * word, total)


@njit(nogil=True, cache=True)
def _sum_by_clause(fired: np.ndarray, values: np.ndarray) -> np.ndarray:
    lanes = np.zeros((fired.shape[1], 64), np.float32)
    for first in range(0, len(fired), 32):
        for clause in range(fired.shape[1]):
            total = no_floats()
            for word in range(first, min(first + 32, len(fired))):
                total = add_where(total, fired[word, clause], load_floats(values, 64 * word))
            store(lanes, 64 * clause, add_where(load_floats(lanes, 64 * clause), ~np.uint64(0), total))
    return lanes


def refit(
    packed: np.ndarray,
    scattered: sparse.csr_array,
    signs: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray,
    lasso: np.ndarray,
    ridge: np.ndarray,
    offsets: np.ndarray | None = None,
) -> Iterator[np.ndarray]:
    """Signed weights for the clauses of `packed` [clauses, words], then those of `scattered` [rows, clauses].

    It yields better ones after each of `ROUNDS`.
    A clause keeps its sign or falls to zero, so none exists only to cancel another. `lasso` and `ridge` are
    each clause's penalties, against a loss summed over rows. The intercept moves no ranking, and is dropped.
    """
    count, size = len(packed), 64 * packed.shape[1]
    fired = np.ascontiguousarray(packed.T)
    targets, stakes, base = (np.zeros(size, np.float32) for _ in range(3))
    targets[: len(labels)], stakes[: len(labels)] = labels, weights
    base[: len(labels)] = 0 if offsets is None else offsets
    scattered = sparse.csr_array(scattered, dtype=np.float32, copy=True)
    scattered.resize((size, scattered.shape[1]))
    pieces = [
        (fired[start : start + _PIECE], rows, scattered[rows])
        for start in range(0, len(fired), _PIECE)
        for rows in [slice(64 * start, 64 * (start + _PIECE))]
    ]

    def by_clause(piece: tuple, values: np.ndarray) -> np.ndarray:
        return np.r_[_sum_by_clause(piece[0], values).sum(axis=1, dtype=float), values @ piece[2]]

    # Scaling each weight by its curvature lets L-BFGS treat common and rare clauses alike.
    rate = np.clip(np.average(labels, weights=weights), 1e-6, 1 - 1e-6)
    curvature = stakes * (targets + np.float32(rate)) / 2
    scales = signs / np.sqrt(sum(by_clause(piece, curvature[piece[1]]) for piece in pieces) + ridge + 1)
    bias_scale = 1 / np.sqrt(curvature.sum() + 1)

    def objective(point: np.ndarray) -> tuple[float, np.ndarray]:
        votes, bias = point[:-1] * scales, point[-1] * bias_scale
        narrow = votes.astype(np.float32)

        def part(piece: tuple) -> np.ndarray:
            rows = piece[1]
            sums = base[rows] + np.float32(bias) + piece[2] @ narrow[count:]
            _add_votes(piece[0], narrow[:count], sums)
            softplus = np.maximum(sums, 0) + np.log(1 + np.exp(-np.abs(sums)))
            loss = (stakes[rows] * (softplus - targets[rows] * sums)).sum(dtype=float)
            residuals = stakes[rows] * (np.exp(sums - softplus) - targets[rows])
            return np.r_[by_clause(piece, residuals), residuals.sum(dtype=float), loss]

        slopes, (bias_slope, loss) = np.split(np.sum(in_threads(part, pieces), axis=0), [len(signs)])
        penalised = loss + lasso @ np.abs(votes) + ridge @ votes**2 / 2
        return penalised, np.r_[(slopes + lasso * signs + ridge * votes) * scales, bias_slope * bias_scale]

    point = np.r_[np.zeros(len(signs)), np.log(rate / (1 - rate)) / bias_scale]
    bounds = optimize.Bounds(np.r_[np.zeros(len(signs)), -np.inf])
    for iterations in ROUNDS:
        with threadpool_limits(1, "blas"):
            options = {"maxiter": iterations}
            point = optimize.minimize(
                objective, point, jac=True, method="L-BFGS-B", bounds=bounds, options=options
            ).x
        yield np.round(point[:-1] * scales / QUANTUM) * QUANTUM
