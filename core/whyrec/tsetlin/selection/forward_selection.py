"""The best few clauses of a pool: forward selection with swaps, on a quadratic model of the loss.

The model is made around the weights so far. In it, the worth of every addition, removal and swap is exact,
with all the other weights refitted, and costs a few small matrix products.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import optimize

from whyrec.tsetlin.rules import Rules
from whyrec.tsetlin.selection.softmax_loss import Lists, Standing

Literals = tuple[int, ...]
# Each chosen clause's signed weight.
Weights = dict[Literals, float]
# Given the chosen clauses' places in the pool, which of the pool may join them: bool [pool].
Limit = Callable[[list[int]], np.ndarray]

# The parts of a step that are tried, in turn.
_SHARES = (1, 0.5, 0.25, 0.1, 0.03, 0.01)


@dataclass(frozen=True)
class Candidate:
    """Its weight may only have this `sign`, and it must lower the loss by more than its `price`.

    `ridge` pulls its weight toward zero.
    """

    literals: Literals
    sign: int
    price: float
    ridge: float


class Quadratic:
    """The loss as sizes @ H @ sizes / 2 - pulls @ sizes, where a size is a weight without its sign."""

    def __init__(
        self,
        lists: Lists,
        pool: Sequence[Candidate],
        weights: Weights,
        standing: Standing,
        rng: np.random.Generator,
    ) -> None:
        self.pool = pool
        self.signs, self.prices, self.ridges = (
            np.array([getattr(candidate, name) for candidate in pool], float)
            for name in ("sign", "price", "ridge")
        )
        rules = Rules.from_lists([{candidate.literals: 1.0 for candidate in pool}], lists.bits.shape[1])
        self._curvature = lists.curvature(rules, standing, rng)
        self.diagonal = self._curvature.diagonal + self.ridges
        self.places = {candidate.literals: place for place, candidate in enumerate(pool)}
        held = self._curvature.columns([self.places[literals] for literals in weights]) @ list(
            weights.values()
        )
        self.pulls = self.signs * (lists.slopes(rules, standing) + held)

    def columns(self, chosen: list[int]) -> np.ndarray:
        """Those of H, [pool, chosen]."""
        columns = self._curvature.columns(chosen) * self.signs[:, None] * self.signs[chosen]
        columns[chosen, range(len(chosen))] += self.ridges[chosen]
        return columns

    def weights(self, chosen: list[int]) -> Weights:
        """The best weights for these clauses, without any that would have to change its sign."""
        if not chosen:
            return {}
        root = np.linalg.cholesky(self.columns(chosen)[chosen])
        sizes, _ = optimize.nnls(root.T, np.linalg.solve(root, self.pulls[chosen]))
        return {
            self.pool[place].literals: size * self.signs[place] for place, size in zip(chosen, sizes) if size
        }

    def cost(self, weights: Weights) -> float:
        """The loss, apart from a constant, plus the clauses' prices."""
        chosen, sizes = [self.places[literals] for literals in weights], np.abs(list(weights.values()))
        loss = sizes @ self.columns(chosen)[chosen] @ sizes / 2 - self.pulls[chosen] @ sizes
        return float(loss + self.prices[chosen].sum())

    def choose(self, start: Weights, most: int, limit: Limit | None = None) -> Weights:
        """From `start`, make the best single change for as long as one pays."""
        chosen = [self.places[literals] for literals in start]
        tried = set[frozenset[int]]()
        for _ in range(6 * most + len(chosen)):
            # A swap can push another weight to zero, so the search could go round in a circle.
            if frozenset(chosen) in tried:
                break
            tried.add(frozenset(chosen))
            chosen = self._improved(chosen, most, limit)
        return self.weights(chosen)

    def _improved(self, chosen: list[int], most: int, limit: Limit | None) -> list[int]:
        columns = self.columns(chosen)
        inverse = np.linalg.inv(columns[chosen])
        sizes, own = inverse @ self.pulls[chosen], inverse.diagonal()
        # What each chosen clause saves, and what is left to gain along each candidate.
        savings = np.sign(sizes) * sizes**2 / (2 * own) - self.prices[chosen]
        if chosen and (len(chosen) > most or savings.min() < 0):
            return _without(chosen, int(savings.argmin()))
        overlaps = columns @ inverse
        slopes = self.pulls - columns @ sizes
        curvatures = self.diagonal - (overlaps * columns).sum(axis=1)

        def gains(slopes: np.ndarray, curvatures: np.ndarray, beside: list[int]) -> np.ndarray:
            found = slopes.clip(0) ** 2 / (2 * np.maximum(curvatures, 1e-9)) - self.prices
            found[chosen] = -np.inf
            return found if limit is None else np.where(limit(beside), found, -np.inf)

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


class Search:
    """Chooses and weights clauses for some lists. Its results depend only on the calls and on `rng`."""

    def __init__(self, lists: Lists, rng: np.random.Generator) -> None:
        self.lists, self.rng = lists, rng

    def scores(self, weights: Weights) -> np.ndarray:
        if not weights:
            return np.zeros(len(self.lists.wins), np.float32)
        return self.lists.scores(Rules.from_lists([weights], self.lists.bits.shape[1]))

    def standing(self, weights: Weights) -> Standing:
        return self.lists.standing(self.scores(weights))

    def around(self, pool: Sequence[Candidate], weights: Weights) -> Quadratic:
        return Quadratic(self.lists, pool, weights, self.standing(weights), self.rng)

    def choose(
        self, pool: Sequence[Candidate], start: Weights, most: int, limit: Limit | None = None
    ) -> Weights:
        """The best `most` clauses or fewer, by the model around `start`, with their weights refitted."""
        if not pool:
            return {}
        standing = self.standing(start)
        aim = Quadratic(self.lists, pool, start, standing, self.rng).choose(start, most, limit)
        # For a rare clause that often wins, the model asks for many times the right weight.
        best, least = aim, np.inf
        for share in _SHARES:
            mixed = {key: (1 - share) * start.get(key, 0) + share * weight for key, weight in aim.items()}
            if (loss := self.standing(mixed).loss) < least:
                best, least = mixed, loss
            elif least < standing.loss:
                break
        return self.refit(pool, best)

    def refit(self, pool: Sequence[Candidate], weights: Weights, steps: int = 3) -> Weights:
        """Newton's method on the same clauses. A step is halved until it lowers the loss."""
        members = [candidate for candidate in pool if candidate.literals in weights]
        ridges = {candidate.literals: candidate.ridge for candidate in members}

        def cost(weights: Weights, standing: Standing) -> float:
            return (
                standing.loss + sum(ridges[literals] * weight**2 for literals, weight in weights.items()) / 2
            )

        standing = self.standing(weights)
        for _ in range(steps if members else 0):
            aim = Quadratic(self.lists, members, weights, standing, self.rng).weights(
                list(range(len(members)))
            )
            for share in _SHARES:
                mixed = {key: (1 - share) * weights.get(key, 0) + share * aim.get(key, 0) for key in ridges}
                reached = self.standing(mixed)
                if (saved := cost(weights, standing) - cost(mixed, reached)) > 0:
                    weights, standing = {key: weight for key, weight in mixed.items() if weight}, reached
                    break
            if saved < 0.5:
                break
        return weights
