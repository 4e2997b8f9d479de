"""Selecting the best few clauses of a pool: forward selection with swaps, on a quadratic loss.

The softmax loss is approximated to second order around the weights so far. In that approximation the gain of
every addition, removal and swap is exact, with all the other weights refitted, and costs a few small matrix
products.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import optimize

from whyrec.tsetlin.rules import Rules
from whyrec.tsetlin.selection.softmax_loss import Evaluation, RankingLists

Literals = tuple[int, ...]
# Each chosen clause's signed weight.
Weights = dict[Literals, float]
# Given the chosen clauses' places in the pool, which of the pool may join them: bool [pool].
Constraint = Callable[[list[int]], np.ndarray]

# The step sizes that the line search tries, in turn.
_STEP_SIZES = (1, 0.5, 0.25, 0.1, 0.03, 0.01)


@dataclass(frozen=True)
class Candidate:
    """A clause that may be selected.

    Its weight may only have this `sign`, and it must lower the loss by more than its `penalty`. `ridge` pulls
    its weight toward zero.
    """

    literals: Literals
    sign: int
    penalty: float
    ridge: float


class QuadraticLoss:
    """The second-order approximation of the loss around some weights, over a pool of clauses.

    The loss is sizes @ H @ sizes / 2 - linear_terms @ sizes, where a size is a weight without its sign.
    """

    def __init__(
        self,
        lists: RankingLists,
        pool: Sequence[Candidate],
        weights: Weights,
        evaluation: Evaluation,
        rng: np.random.Generator,
    ) -> None:
        self.pool = pool
        self.signs = np.array([candidate.sign for candidate in pool], float)
        self.penalties = np.array([candidate.penalty for candidate in pool], float)
        self.ridges = np.array([candidate.ridge for candidate in pool], float)
        rules = Rules.from_lists([{candidate.literals: 1.0 for candidate in pool}], lists.bits.shape[1])
        self._hessian = lists.hessian(rules, evaluation, rng)
        self.diagonal = self._hessian.diagonal + self.ridges
        self.places = {candidate.literals: place for place, candidate in enumerate(pool)}
        chosen = [self.places[literals] for literals in weights]
        from_weights = self._hessian.columns(chosen) @ list(weights.values())
        self.linear_terms = self.signs * (lists.negative_gradient(rules, evaluation) + from_weights)

    def columns(self, chosen: list[int]) -> np.ndarray:
        """Return the Hessian's columns [pool, chosen], with the signs and ridges applied."""
        columns = self._hessian.columns(chosen) * self.signs[:, None] * self.signs[chosen]
        columns[chosen, range(len(chosen))] += self.ridges[chosen]
        return columns

    def weights(self, chosen: list[int]) -> Weights:
        """Return the best weights for these clauses, without any that would have to change its sign."""
        if not chosen:
            return {}
        root = np.linalg.cholesky(self.columns(chosen)[chosen])
        sizes, _ = optimize.nnls(root.T, np.linalg.solve(root, self.linear_terms[chosen]))
        return {
            self.pool[place].literals: size * self.signs[place] for place, size in zip(chosen, sizes) if size
        }

    def cost(self, weights: Weights) -> float:
        """Return the approximate loss of `weights`, apart from a constant, plus their clauses' penalties."""
        chosen, sizes = [self.places[literals] for literals in weights], np.abs(list(weights.values()))
        loss = sizes @ self.columns(chosen)[chosen] @ sizes / 2 - self.linear_terms[chosen] @ sizes
        return float(loss + self.penalties[chosen].sum())

    def select(self, start: Weights, most: int, constraint: Constraint | None = None) -> Weights:
        """Select at most `most` clauses, making the best single change from `start` while one pays."""
        chosen = [self.places[literals] for literals in start]
        tried = set[frozenset[int]]()
        for _ in range(6 * most + len(chosen)):
            # A swap can push another weight to zero, so the search could go round in a circle.
            if frozenset(chosen) in tried:
                break
            tried.add(frozenset(chosen))
            chosen = self._best_change(chosen, most, constraint)
        return self.weights(chosen)

    def _best_change(self, chosen: list[int], most: int, constraint: Constraint | None) -> list[int]:
        """Return `chosen` after the best removal, addition or swap, or unchanged if none lowers the cost."""
        columns = self.columns(chosen)
        inverse = np.linalg.inv(columns[chosen])
        sizes, own = inverse @ self.linear_terms[chosen], inverse.diagonal()
        # What each chosen clause saves, and what is left to gain along each candidate.
        savings = np.sign(sizes) * sizes**2 / (2 * own) - self.penalties[chosen]
        if chosen and (len(chosen) > most or savings.min() < 0):
            return _without(chosen, int(savings.argmin()))
        overlaps = columns @ inverse
        slopes = self.linear_terms - columns @ sizes
        curvatures = self.diagonal - (overlaps * columns).sum(axis=1)

        def gains(slopes: np.ndarray, curvatures: np.ndarray, beside: list[int]) -> np.ndarray:
            found = slopes.clip(0) ** 2 / (2 * np.maximum(curvatures, 1e-9)) - self.penalties
            found[chosen] = -np.inf
            return found if constraint is None else np.where(constraint(beside), found, -np.inf)

        additions = gains(slopes, curvatures, chosen)
        if len(chosen) < most and additions.max() > 0:
            return [*chosen, int(additions.argmax())]
        best, best_gain = chosen, 1e-3
        for index in range(len(chosen)):
            others, freed = _without(chosen, index), overlaps[:, index] / own[index]
            swaps = gains(slopes + freed * sizes[index], curvatures + freed * overlaps[:, index], others)
            if (gain := swaps.max() - savings[index]) > best_gain:
                best, best_gain = [*others, int(swaps.argmax())], gain
        return best


def _without(chosen: list[int], index: int) -> list[int]:
    return chosen[:index] + chosen[index + 1 :]


class ClauseSelector:
    """A selector and fitter of clauses for some lists. Its results depend only on the calls and `rng`."""

    def __init__(self, lists: RankingLists, rng: np.random.Generator) -> None:
        self.lists, self.rng = lists, rng

    def scores(self, weights: Weights) -> np.ndarray:
        """Return each row's score under these weighted clauses."""
        if not weights:
            return np.zeros(len(self.lists.targets), np.float32)
        return self.lists.scores(Rules.from_lists([weights], self.lists.bits.shape[1]))

    def evaluate(self, weights: Weights) -> Evaluation:
        return self.lists.evaluate(self.scores(weights))

    def approximate(self, pool: Sequence[Candidate], weights: Weights) -> QuadraticLoss:
        return QuadraticLoss(self.lists, pool, weights, self.evaluate(weights), self.rng)

    def select(self, pool: Sequence[Candidate], start: Weights, most: int) -> Weights:
        """Select the best `most` clauses or fewer, by the approximation around `start`, and refit them."""
        if not pool:
            return {}
        evaluation = self.evaluate(start)
        quadratic = QuadraticLoss(self.lists, pool, start, evaluation, self.rng)
        proposal = quadratic.select(start, most)
        # For a rare clause that is often right, the approximation asks for many times the right weight.
        best, least = proposal, np.inf
        for step in _STEP_SIZES:
            mixed = {key: (1 - step) * start.get(key, 0) + step * weight for key, weight in proposal.items()}
            if (loss := self.evaluate(mixed).loss) < least:
                best, least = mixed, loss
            elif least < evaluation.loss:
                break
        return self.refit(pool, best)

    def refit(self, pool: Sequence[Candidate], weights: Weights, steps: int = 3) -> Weights:
        """Refit the weights of the same clauses by Newton's method, shortening a step until it helps."""
        members = [candidate for candidate in pool if candidate.literals in weights]
        ridges = {candidate.literals: candidate.ridge for candidate in members}

        def cost(weights: Weights, evaluation: Evaluation) -> float:
            ridge_loss = sum(ridges[literals] * weight**2 for literals, weight in weights.items()) / 2
            return evaluation.loss + ridge_loss

        evaluation = self.evaluate(weights)
        for _ in range(steps if members else 0):
            quadratic = QuadraticLoss(self.lists, members, weights, evaluation, self.rng)
            proposal = quadratic.weights(list(range(len(members))))
            for step in _STEP_SIZES:
                mixed = {
                    key: (1 - step) * weights.get(key, 0) + step * proposal.get(key, 0) for key in ridges
                }
                trial = self.evaluate(mixed)
                if (saved := cost(weights, evaluation) - cost(mixed, trial)) > 0:
                    weights, evaluation = {key: weight for key, weight in mixed.items() if weight}, trial
                    break
            if saved < 0.5:
                break
        return weights
