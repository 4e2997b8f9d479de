"""The training steps that `tsetlin` and `card` share: selecting single conditions, and fitting the scales."""

from collections.abc import Callable

import numpy as np

from whyrec.purchases.features.examples import Examples
from whyrec.purchases.models.points.product_rules import KINDS, Strengths
from whyrec.purchases.models.points.rule_grammar import RuleGrammar
from whyrec.purchases.models.points.training_lists import RECENT_RANK, TrainingLists, TrainingPairs
from whyrec.tsetlin.selection.forward_selection import Candidate, ClauseSelector, Literals, Weights

RIDGE = 1.0
# With fewer to learn from, a rule costs less, or not even "they have bought it before" could pay.
_FEW_PURCHASES = 300


class RuleLearner:
    """The state of one training of shared rules, which begins by selecting single conditions.

    `strengths_on` gives the own rules' strengths as of a day. After construction,
    `weights` is the best model of single conditions, `scales` has the scale of each kind
    of own rule, and `selector` has those rules' scores as offsets. `penalty` is how much a condition must
    lower the loss. Given the weights and scales that an earlier training `kept`, it selects nothing.
    """

    def __init__(
        self,
        examples: Examples,
        strengths_on: Callable[[int], Strengths],
        penalty: float,
        seed: int,
        kept: tuple[Weights, np.ndarray] | None = None,
    ) -> None:
        self.examples, self.rng = examples, np.random.default_rng(seed)
        self.pairs = TrainingPairs.sample(examples, strengths_on, self.rng)
        self.lists = TrainingLists(examples.features, self.pairs)
        self.penalty = penalty * min(1.0, int(self.pairs.labels.sum()) / _FEW_PURCHASES)
        self.grammar = RuleGrammar(examples.features, self.lists.shares.round(5))
        self.weights = kept[0] if kept else Weights()
        self.scales: np.ndarray = kept[1] if kept else np.zeros(KINDS)
        self.rebuild_lists(self.lists.scores(self.weights), weighted=kept is not None)
        if kept is None:
            self._fit_initial_model()

    @property
    def own_scores(self) -> np.ndarray:
        """Each pair's score from the item's own rules."""
        return self.scales.astype(np.float32) @ self.pairs.signals

    def rebuild_lists(self, scores: np.ndarray, weighted: bool = True) -> None:
        """Give `selector` the lists as they stand under these shared `scores` of the pairs."""
        lists, self.pair_of = self.lists.build(scores, self.own_scores, self.grammar.plain_row, weighted)
        self.selector = ClauseSelector(lists, self.rng)

    def by_row(self, values: np.ndarray) -> np.ndarray:
        """Spread the pairs' `values` over the lists' rows. A row that stands for several pairs gets 0."""
        return np.where(self.pair_of >= 0, values[..., self.pair_of], 0)

    @property
    def window_of(self) -> np.ndarray:
        """The training window of each of the lists' rows."""
        lists = self.selector.lists
        return lists.repeat_by_row(self.pairs.windows[self.pair_of[lists.bounds[:-1]]])

    def _fit_initial_model(self) -> None:
        """Select single conditions and fit the scales in turns, and drop the facts that are not stable."""
        # The loss is far from quadratic at first, so the choice is made twice before it says what is on top.
        for turn in range(4):
            self.weights = self.selector.select(
                self.single_conditions, self.weights, len(self.single_conditions)
            )
            if turn == 1 and (unstable := self._unstable_facts()):
                self.grammar.forbid(unstable)
                allowed = {single.literals for single in self.single_conditions}
                self.weights = {rule: weight for rule, weight in self.weights.items() if rule in allowed}
            if turn:
                self._fit_scales()
            self.rebuild_lists(self.lists.scores(self.weights), weighted=turn > 0)
        self.weights = self.selector.refit(self.single_conditions, self.weights)

    def candidate(self, literals: Literals, sign: int) -> Candidate:
        """Return a condition as a candidate for selection."""
        return Candidate(literals, sign, self.penalty, RIDGE)

    @property
    def single_conditions(self) -> list[Candidate]:
        """The candidate rules about one fact."""
        return [self.candidate(*single) for single in self.grammar.single_conditions()]

    def _unstable_facts(self) -> list[str]:
        """Return the keys of the facts about recent sales whose effect differs between training windows.

        Within one window a season is the same for every customer, so one window proves nothing. A fact is
        trusted if, in three windows out of four, one Newton step would leave its rules over a quarter of
        their weight.
        """
        facts = self.examples.features.threshold_features
        lists, evaluation = self.selector.lists, self.selector.evaluate(self.weights)
        unstable, windows = [], self.window_of
        for key in (fact.key for fact in facts if fact.recent and fact.key != RECENT_RANK):
            own = {rule: weight for rule, weight in self.weights.items() if self.grammar.key_of(rule) == key}
            scores = lists.centred(self.selector.scores(own), evaluation)
            slopes = np.bincount(windows, (lists.targets - evaluation.expected) * scores)
            curvatures = np.bincount(windows, evaluation.expected * scores**2)
            if np.mean(1 + slopes / np.maximum(curvatures, 1e-9) > 0.25) < 0.75:
                unstable.append(key)
        return unstable

    def _fit_scales(self) -> None:
        """Fit the own rules' `scales`, with the shared weights as they stand."""
        if self.pairs.signals.any():
            lists = self.selector.lists.with_offsets(
                self.selector.scores(self.weights) - self.by_row(self.own_scores)
            )
            self.scales = lists.fit_multiples(self.by_row(self.pairs.signals), self.scales, RIDGE)
