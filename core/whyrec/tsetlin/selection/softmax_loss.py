"""Rows that compete in lists, and the softmax loss of a set of scores.

In each list a row wins with a chance in proportion to exp(its score + its offset). A clause that fires for
all of a list or for none of it changes nothing, so only clauses that move a ranking can earn a weight.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from whyrec.tsetlin.kernels import scoring
from whyrec.tsetlin.kernels.threads import in_threads
from whyrec.tsetlin.packing import Columns
from whyrec.tsetlin.rules import Rules

_DUELS = 1 << 16


@dataclass(frozen=True)
class Standing:
    """The `loss` of some scores, and how many of its list's wins each row is `expected` to have, [rows]."""

    loss: float
    expected: np.ndarray


@dataclass(frozen=True)
class Lists:
    """List i is rows bounds[i]:bounds[i + 1] of `bits`, bool [rows, features], which `columns` packs.

    `wins` [rows] is 0, or how much that row's win counts. Each list has a winner.
    """

    bits: np.ndarray
    columns: Columns
    bounds: np.ndarray
    wins: np.ndarray
    offsets: np.ndarray

    @cached_property
    def _sizes(self) -> np.ndarray:
        return np.diff(self.bounds)

    @cached_property
    def _stakes(self) -> np.ndarray:
        return self.sums(self.wins)

    def sums(self, values: np.ndarray) -> np.ndarray:
        """[lists] from `values` [rows]."""
        return np.add.reduceat(values, self.bounds[:-1])

    def spread(self, values: np.ndarray) -> np.ndarray:
        """[rows] from `values` [lists]."""
        return values.repeat(self._sizes)

    def shifted(self, scores: np.ndarray) -> "Lists":
        """The same lists, in which every row has these scores already."""
        return replace(self, offsets=(self.offsets + scores).astype(np.float32))

    def weighted(self, emphasis: np.ndarray) -> "Lists":
        """The same lists, in which each row counts by its `emphasis`, as winner and as rival."""
        emphasis = (emphasis * self.wins.sum() / (self.wins @ emphasis)).astype(np.float32)
        return replace(self, wins=self.wins * emphasis, offsets=self.offsets + np.log(emphasis))

    def won_as(self, scores: np.ndarray) -> "Lists":
        """The same lists, with each one's wins shared out as these scores expect."""
        return replace(self, wins=self.standing(scores).expected.astype(np.float32))

    def scores(self, rules: Rules) -> np.ndarray:
        return rules.scores(self.columns)[:, 0]

    def standing(self, scores: np.ndarray) -> Standing:
        scores = np.clip(scores + self.offsets, -60, 60)
        odds = np.exp(scores)
        totals = self.sums(odds)
        won = (self.wins * scores).sum(dtype=float)
        loss = (self._stakes * np.log(totals)).sum(dtype=float) - won
        return Standing(float(loss), odds * self.spread(self._stakes / totals))

    def centred(self, values: np.ndarray, standing: Standing) -> np.ndarray:
        """`values` [rows], less the mean that each list expects of its winners."""
        return values - self.spread(self.sums(values * standing.expected) / self._stakes)

    def slopes(self, rules: Rules, standing: Standing) -> np.ndarray:
        """How fast the loss falls as each clause's weight grows."""
        return rules.totals(self.columns, self.wins - standing.expected)

    def draw(self, masses: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
        """Rows in proportion to their `masses`, at even steps, which is steadier than independent draws."""
        reached = masses.cumsum(dtype=float)
        points = (np.arange(count) + rng.random()) / count * reached[-1]
        return np.searchsorted(reached, points).clip(max=len(masses) - 1)

    def curvature(self, rules: Rules, standing: Standing, rng: np.random.Generator) -> "Curvature":
        """From duels between two rows of one list, both drawn by their expected wins."""
        count = min(_DUELS, 4 * len(self.wins))
        reached = standing.expected.cumsum(dtype=float)
        first = self.draw(standing.expected, count, rng)
        owners = np.searchsorted(self.bounds, first, side="right") - 1
        start, stop = self.bounds[owners], self.bounds[owners + 1]
        before = np.r_[0, reached][start]
        points = before + rng.random(count) * (reached[stop - 1] - before)
        second = np.searchsorted(reached, points).clip(start, stop - 1)
        one, other = in_threads(
            lambda rows: rules.fired_words(Columns.of(self.bits.take(rows, 0))), (first, second)
        )
        return Curvature(one & ~other, other & ~one, reached[-1] / (2 * count))


class Curvature:
    """The loss's second derivatives in the clauses' weights, worked out a column at a time as needed.

    They are the covariance of the clauses within a list, which is half the mean product of their
    differences between two of its rows. `ups` and `downs` have a bit for each duel won and lost.
    """

    def __init__(self, ups: np.ndarray, downs: np.ndarray, scale: float) -> None:
        self._ups, self._downs, self._scale = ups, downs, scale
        self._columns: dict[int, np.ndarray] = {}
        self.diagonal = scale * np.bitwise_count(ups | downs).sum(axis=1)

    def columns(self, clauses: list[int]) -> np.ndarray:
        """[all clauses, these]."""
        if new := [clause for clause in clauses if clause not in self._columns]:
            found = self._scale * scoring.agreements(self._ups, self._downs, np.array(new))
            self._columns.update(zip(new, found.T))
        return np.array([self._columns[clause] for clause in clauses]).reshape(-1, len(self._ups)).T


def warm_up() -> None:
    bits, one = np.eye(2, dtype=bool), np.ones(2, np.float32)
    lists, rules = Lists(bits, Columns.of(bits), np.array([0, 2]), one, one), Rules.from_lists([{(0,): 1}], 2)
    standing = lists.standing(lists.scores(rules))
    lists.slopes(rules, standing)
    lists.curvature(rules, standing, np.random.default_rng(0)).columns([0])
