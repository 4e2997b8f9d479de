"""The listwise softmax loss, with its gradient and Hessian in the clauses' weights.

In each list a row is chosen with a probability in proportion to exp(its score + its offset). A clause that
fires for all of a list or for none of it changes nothing, so only clauses that move a ranking can earn a
weight.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import optimize

from whyrec.tsetlin.kernels import scoring
from whyrec.tsetlin.kernels.threads import in_threads
from whyrec.tsetlin.packing import Columns
from whyrec.tsetlin.rules import Rules

_HESSIAN_SAMPLES = 1 << 16


@dataclass(frozen=True)
class Evaluation:
    """The `loss` of some scores, and each row's `expected` part of its list's targets, [rows]."""

    loss: float
    expected: np.ndarray


@dataclass(frozen=True)
class RankingLists:
    """Rows of 0/1 features, grouped into the lists that they are ranked in.

    List i is rows bounds[i]:bounds[i + 1] of `bits`, bool [rows, features], which `columns` packs. `targets`
    [rows] is 0 for a negative, and the weight of a positive. Each list has a positive. `offsets` [rows] are
    added to any scores.
    """

    bits: np.ndarray
    columns: Columns
    bounds: np.ndarray
    targets: np.ndarray
    offsets: np.ndarray

    @cached_property
    def _sizes(self) -> np.ndarray:
        return np.diff(self.bounds)

    @cached_property
    def _target_totals(self) -> np.ndarray:
        return self.sum_by_list(self.targets)

    def sum_by_list(self, values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values, self.bounds[:-1])

    def repeat_by_row(self, values: np.ndarray) -> np.ndarray:
        return values.repeat(self._sizes)

    def with_offsets(self, scores: np.ndarray) -> "RankingLists":
        return replace(self, offsets=(self.offsets + scores).astype(np.float32))

    def with_soft_targets(self, scores: np.ndarray) -> "RankingLists":
        """Return the same lists with each one's targets shared out by the softmax of `scores`."""
        return replace(self, targets=self.evaluate(scores).expected.astype(np.float32))

    def scores(self, rules: Rules) -> np.ndarray:
        """Return each row's score under one bank of rules."""
        return rules.scores(self.columns)[:, 0]

    def evaluate(self, scores: np.ndarray) -> Evaluation:
        """Return the softmax loss of `scores` [rows], and each row's expected target."""
        scores = np.clip(scores + self.offsets, -60, 60)
        odds = np.exp(scores)
        totals = self.sum_by_list(odds)
        target_score = (self.targets * scores).sum(dtype=float)
        loss = (self._target_totals * np.log(totals)).sum(dtype=float) - target_score
        return Evaluation(float(loss), odds * self.repeat_by_row(self._target_totals / totals))

    def centred(self, values: np.ndarray, evaluation: Evaluation) -> np.ndarray:
        """Subtract from `values` [rows] their mean within each list, weighted by the expected targets."""
        means = self.sum_by_list(values * evaluation.expected) / self._target_totals
        return values - self.repeat_by_row(means)

    def fit_multiples(self, signals: np.ndarray, start: np.ndarray, ridge: float) -> np.ndarray:
        """Return the multiples of `signals` [signals, rows], none below 0, whose sum has the least loss."""
        sizes = start.astype(np.float32)
        evaluation = self.evaluate(sizes @ signals)
        for _ in range(3):
            centred = np.array([self.centred(signal, evaluation) for signal in signals])
            root = np.linalg.cholesky(
                (centred * evaluation.expected) @ centred.T + ridge * np.eye(len(sizes))
            )
            slopes = centred @ (self.targets - evaluation.expected) - ridge * sizes
            best, _ = optimize.nnls(root.T, root.T @ sizes + np.linalg.solve(root, slopes))
            # A few rows with a strong signal can make Newton's step far too long.
            for share in (1, 0.5, 0.1):
                trial = (sizes + share * (best - sizes)).astype(np.float32)
                if (found := self.evaluate(trial @ signals)).loss < evaluation.loss:
                    sizes, evaluation = trial, found
                    break
        return sizes.astype(float)

    def negative_gradient(self, rules: Rules, evaluation: Evaluation) -> np.ndarray:
        """Return how fast the loss falls as each clause's weight grows."""
        return rules.totals(self.columns, self.targets - evaluation.expected)

    def hessian(self, rules: Rules, evaluation: Evaluation, rng: np.random.Generator) -> "SampledHessian":
        """Estimate the loss's Hessian from pairs of rows of one list, drawn by their expected targets."""
        count = min(_HESSIAN_SAMPLES, 4 * len(self.targets))
        cumulative = evaluation.expected.cumsum(dtype=float)
        # The first rows are taken at even steps, which is steadier than free draws.
        steps = (np.arange(count) + rng.random()) / count * cumulative[-1]
        first = np.searchsorted(cumulative, steps).clip(max=len(cumulative) - 1)
        list_of = np.searchsorted(self.bounds, first, side="right") - 1
        start, stop = self.bounds[list_of], self.bounds[list_of + 1]
        before = np.where(start > 0, cumulative[start - 1], 0)
        points = before + rng.random(count) * (cumulative[stop - 1] - before)
        second = np.searchsorted(cumulative, points).clip(start, stop - 1)
        one, other = in_threads(
            lambda rows: rules.fired_words(Columns.from_bits(self.bits.take(rows, 0))), (first, second)
        )
        return SampledHessian(one & ~other, other & ~one, cumulative[-1] / (2 * count))


class SampledHessian:
    """The loss's second derivatives in the clauses' weights, computed a column at a time as needed.

    They are the covariance of the clauses within a list, which is half the mean product of their differences
    between two of its rows. For each sampled pair of rows, `ups` has a bit where a clause fires only for the
    first, and `downs` where it fires only for the second.
    """

    def __init__(self, ups: np.ndarray, downs: np.ndarray, scale: float) -> None:
        self._ups, self._downs, self._scale = ups, downs, scale
        self._columns: dict[int, np.ndarray] = {}
        self.diagonal = scale * np.bitwise_count(ups | downs).sum(axis=1)

    def columns(self, clauses: list[int]) -> np.ndarray:
        """Return the Hessian's columns for these clauses, [all clauses, these]."""
        if new := [clause for clause in clauses if clause not in self._columns]:
            found = self._scale * scoring.ternary_dot_products(self._ups, self._downs, np.array(new))
            self._columns.update(zip(new, found.T))
        return np.array([self._columns[clause] for clause in clauses]).reshape(-1, len(self._ups)).T


def warm_up() -> None:
    """Compile the kernels of the loss and its derivatives."""
    bits, one = np.eye(2, dtype=bool), np.ones(2, np.float32)
    lists = RankingLists(bits, Columns.from_bits(bits), np.array([0, 2]), one, one)
    rules = Rules.from_lists([{(0,): 1}], 2)
    evaluation = lists.evaluate(lists.scores(rules))
    lists.negative_gradient(rules, evaluation)
    lists.hessian(rules, evaluation, np.random.default_rng(0)).columns([0])
