"""What `tsetlin` and `card` share in training: the lists to win, the ladders and product rules' worth."""

from collections.abc import Sequence

import numpy as np

from whyrec.purchases.features.examples import Examples, Pairs
from whyrec.purchases.models.points import product_rules
from whyrec.purchases.models.points.product_rules import Form
from whyrec.purchases.models.points.rule_grammar import RuleGrammar
from whyrec.tsetlin.rules import Rules
from whyrec.tsetlin.selection.forward_selection import Candidate, Literals, Search, Weights
from whyrec.tsetlin.selection.softmax_loss import Lists

RIDGE = 1.0
# With fewer to learn from, a rule costs less, or not even "they have bought it before" could pay.
_FEW_PURCHASES = 300
# Rules of several conditions are held back more, so that they adjust the single ones and do not replace them.
_CONJUNCTION_RIDGE = 30.0
# A pair at rank r of its list counts in proportion to 1 / (_FOCUS + r), because only a list's top is shown.
_FOCUS = 20
# A purchase is this much of a rival to the others in its list. Near 0 a weight multiplies the odds of buying,
# and not the chance, so that it means the same for a weekly habit as for a rare find.
_RIVALRY = 0.1
# Buying again, as a score: the log of the times bought, and a little for the log of a place in the sales.
_FOR_HABIT, _FOR_SALES, _TIE_BREAK, _LAST_PLACE = 3.5, 0.65, "place_in_14_days", 2000
# It counts as one more training window. Against a single one, which nothing bears out, it has this share.
_AGAINST_ONE_WINDOW = 0.75


class RuleLearner:
    """`weights` is the best model of single conditions, and `scales` [forms] its product rules' worth.

    `search` has those rules' scores as offsets. `price` is how much a rule must lower the loss. Given the
    `kept` weights of an earlier training, it starts from those and chooses nothing.
    """

    def __init__(
        self,
        examples: Examples,
        forms: Sequence[Form],
        ease_ridge: float,
        price: float,
        seed: int,
        kept: Weights | None = None,
    ) -> None:
        self.examples, self.rng = examples, np.random.default_rng(seed)
        pairs, encoding = examples.pairs, examples.features.fact_encoding
        self.price = price * min(1.0, int(pairs.labels.sum()) / _FEW_PURCHASES)
        self._signals = product_rules.signals(examples, forms, ease_ridge)
        self.scales, self._trust = np.zeros(len(forms)), np.array([form.trust for form in forms])
        self._lists = _lists(examples)
        self.search = Search(self._lists, self.rng)
        steps = Rules.from_lists([{(feature,): 1 for feature in range(len(encoding))}], len(encoding))
        reached = steps.totals(self._lists.columns, pairs.weights) / pairs.weights.sum(dtype=float)
        self.grammar = RuleGrammar(examples.features, reached.round(5))

        self._tie_breaks = [
            step for step in self.threshold_features if self.grammar.facts[step.literals[0]].key == _TIE_BREAK
        ]

        self.weights: Weights = {}
        if kept is None:
            self._choose_ladders()
        else:
            self.weights = kept
            self._lists = self._lists.weighted(1 / (_FOCUS + self._ranks()))
            self.search = Search(self._lists, self.rng)

    def _choose_ladders(self) -> None:
        # The loss is far from quadratic at first, so the choice is made twice before it says what is on top.
        for _ in range(2):
            self._fit_ladders()
        if doubted := self._not_borne_out():
            self.grammar.forbid(doubted)
            self.weights = {
                step.literals: self.weights[step.literals]
                for step in self.threshold_features
                if step.literals in self.weights
            }
            self._fit_ladders()
        self._lists = self._lists.weighted(1 / (_FOCUS + self._ranks()))
        self.search = Search(self._lists, self.rng)
        self._fit_ladders()
        self.weights = self.rescale(self.threshold_features, self.weights)

    def candidate(self, literals: Literals, sign: int) -> Candidate:
        """The price is paid for each condition."""
        conditions = self.grammar.conditions(literals)
        return Candidate(
            literals, sign, self.price * conditions, RIDGE if conditions == 1 else _CONJUNCTION_RIDGE
        )

    @property
    def threshold_features(self) -> list[Candidate]:
        return [self.candidate(*step) for step in self.grammar.steps()]

    def _fit_ladders(self) -> None:
        self.weights = self.search.choose(self.threshold_features, self.weights, len(self.threshold_features))

    def _ranks(self) -> np.ndarray:
        """About where each pair stands in its customer's whole list. A drawn pair stands for several."""
        pairs, lists = self.examples.pairs, self._lists
        scores = self.search.scores(self.weights) + 1e-3 * self.rng.random(len(pairs.rows))
        # One sort by customer and then by falling score. A score is far smaller than the gap between two.
        order = np.argsort(1000.0 * pairs.rows - scores)
        items = _items_stood_for(pairs, lists.bounds)[order]
        ranks = np.empty(len(order))
        ranks[order] = items.cumsum() - lists.spread(np.r_[0, items.cumsum()][lists.bounds[:-1]])
        return ranks

    def _not_borne_out(self) -> list[str]:
        """The facts about the latest sales that separate windows do not agree on.

        Within one window a season is the same for every customer, so one window proves nothing. A fact is
        trusted if, in three windows out of four, its rules earn a fair part of their weight.
        """
        recent = [fact.key for fact in self.examples.features.threshold_features if fact.recent]
        windows = self.examples.windows
        if len(windows) < 2:
            return recent
        lists, standing = self.search.lists, self.search.standing(self.weights)
        rows = self.examples.pairs.rows[lists.bounds[:-1]]
        window_of = np.searchsorted(
            np.cumsum([len(window.customers) for window in windows]), rows, side="right"
        )
        doubted = []
        for key in recent:
            own = {
                rule: weight
                for rule, weight in self.weights.items()
                if self.grammar.facts[rule[0]].key == key
            }
            scores = lists.centred(self.search.scores(own), standing)
            slopes = np.bincount(window_of, lists.sums((lists.wins - standing.expected) * scores))
            curvatures = np.bincount(window_of, lists.sums(standing.expected * scores**2))
            earned = 1 + slopes / np.maximum(curvatures, 1e-9)
            if np.mean(earned > 0.25) < 0.75:
                doubted.append(key)
        return doubted

    def rescale(self, pool: Sequence[Candidate], weights: Weights) -> Weights:
        """Fit `scales` and these weights to each other, in turns."""
        if not len(self.scales):
            return self.search.refit(pool, weights)
        for turn in reversed(range(3)):
            lists, standing = self.search.lists, self.search.standing(weights)
            centred = np.array([lists.centred(signal, standing) for signal in self._signals])
            curvature = (centred * standing.expected) @ centred.T + RIDGE * np.eye(len(centred))
            slopes = centred @ (lists.wins - standing.expected) - RIDGE * self.scales
            aim = (self.scales + np.linalg.solve(curvature, slopes)).clip(0)
            # A few rows with a strong signal can make Newton's step far too long.
            scores = self.search.scores(weights)
            self.scales = min(
                (self.scales + share * (aim - self.scales) for share in (1, 0.5, 0.2, 0.05, 0)),
                key=lambda scales: self._lists.standing(scores + self._offsets(scales)).loss,
            )
            if turn == 0:
                self.scales *= self._trust
            self.search = Search(self._lists.shifted(self._offsets(self.scales)), self.rng)
            weights = self.search.refit(pool, weights, steps=1 if turn else 3)
        return weights

    def _offsets(self, scales: np.ndarray) -> np.ndarray:
        return scales.astype(np.float32) @ self._signals

    def steadied(self, pool: Sequence[Candidate], weights: Weights) -> list[Candidate]:
        """From now on `search` imitates a blend of these rules and of buying again. The result is its pool.

        A few windows are a few seasons, and what they teach may not hold in the next. So the fewer there
        are, the more the obvious counts.
        """
        facts, rows = self.examples.pairs.facts, self.examples.features.facts.rows
        places = np.minimum(facts[rows[_TIE_BREAK]], _LAST_PLACE)
        obvious = _FOR_HABIT * np.log1p(facts[rows["bought"]]) - _FOR_SALES * np.log(places + 10)
        windows = len(self.examples.windows)
        share = 1 / (1 + windows) if windows > 1 else _AGAINST_ONE_WINDOW
        blend = (1 - share) * self.search.scores(weights) + share * obvious
        self.search = Search(self.search.lists.won_as(blend), self.rng)
        return [*pool, *(step for step in self._tie_breaks if step not in pool)]

    def outcomes(self, weights: Weights) -> tuple[np.ndarray, np.ndarray]:
        """Whether each pair was bought, and how many purchases these rules expected of it."""
        pairs = self.examples.pairs
        odds = _items_stood_for(pairs, self._lists.bounds) * np.exp(
            self.search.scores(weights) + self._offsets(self.scales)
        )
        purchases = self._lists.sums(pairs.labels.astype(float))
        return pairs.labels.astype(float), odds * self._lists.spread(purchases / self._lists.sums(odds))


def _items_stood_for(pairs: Pairs, bounds: np.ndarray) -> np.ndarray:
    """1 for a pair that was sure to be in the sample, such as a purchase, and more for a drawn one."""
    least = np.minimum.reduceat(pairs.weights, bounds[:-1]).astype(float)
    return pairs.weights / least.repeat(np.diff(bounds))


def _lists(examples: Examples) -> Lists:
    """One for each customer in each window."""
    pairs, encoding = examples.pairs, examples.features.fact_encoding
    bounds = np.r_[0, 1 + np.flatnonzero(np.diff(pairs.rows)), len(pairs.rows)]
    wins = np.where(pairs.labels, pairs.weights / pairs.weights[pairs.labels].mean(), 0)
    presence = _items_stood_for(pairs, bounds) * np.where(pairs.labels, _RIVALRY, 1)
    offsets = np.log(presence).astype(np.float32)
    return Lists(
        encoding.bits(pairs.facts), encoding.columns(pairs.facts), bounds, wins.astype(np.float32), offsets
    )
