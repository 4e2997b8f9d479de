"""The training steps that `tsetlin` and `card` share: ranking lists, single conditions and scales."""

from collections.abc import Sequence

import numpy as np

from whyrec.purchases.features.examples import Examples, Pairs
from whyrec.purchases.models.points import product_rules
from whyrec.purchases.models.points.product_rules import ProductRuleKind
from whyrec.purchases.models.points.rule_grammar import RuleGrammar
from whyrec.tsetlin.rules import Rules
from whyrec.tsetlin.selection.forward_selection import Candidate, ClauseSelector, Literals, Weights
from whyrec.tsetlin.selection.softmax_loss import RankingLists

RIDGE = 1.0
# With fewer to learn from, a rule costs less, or not even "they have bought it before" could pay.
_FEW_PURCHASES = 300
# Rules of several conditions are held back more, so that they adjust the single ones and do not replace them.
_CONJUNCTION_RIDGE = 30.0
# A pair at rank r of its list counts in proportion to 1 / (this + r), because only a list's top is shown.
_RANK_DISCOUNT = 20
# A purchase competes this much with the others in its list. Near 0 a weight multiplies the odds of buying,
# and not the chance, so that it means the same for a weekly habit as for a rare find.
_POSITIVE_COMPETITION = 0.1
# The buy-again prior, as a score: the log of the times bought, and a little for the log of the sales rank.
_PRIOR_HABIT, _PRIOR_SALES = 3.5, 0.65
_PRIOR_RANK_FACT, _PRIOR_LAST_RANK = "place_in_14_days", 2000
# The prior counts as one more training window. Against a single one, it has this share.
_AGAINST_ONE_WINDOW = 0.75


class RuleLearner:
    """The state of one training of shared rules, which begins by selecting single conditions.

    Each customer in each training window is a list under the softmax loss. After construction, `weights` is
    the best model of single conditions, `scales` has the fitted scale of each kind of product rule, and
    `selector` has those rules' scores as offsets. `penalty` is how much a condition must lower the loss.
    Given the `kept` weights of an earlier training, it starts from those and selects nothing.
    """

    def __init__(
        self,
        examples: Examples,
        kinds: Sequence[ProductRuleKind],
        ease_ridge: float,
        penalty: float,
        seed: int,
        kept: Weights | None = None,
    ) -> None:
        self.examples, self.rng = examples, np.random.default_rng(seed)
        self._kinds, self._ease_ridge = kinds, ease_ridge
        pairs, encoding = examples.pairs, examples.features.fact_encoding
        self.penalty = penalty * min(1.0, int(pairs.labels.sum()) / _FEW_PURCHASES)
        self._signals = product_rules.out_of_fold_signals(examples, kinds, ease_ridge)
        self.scales, self._shrinkage = np.zeros(len(kinds)), np.array([kind.shrinkage for kind in kinds])
        self._lists = _ranking_lists(examples)
        self.selector = ClauseSelector(self._lists, self.rng)
        thresholds = Rules.from_lists([{(feature,): 1 for feature in range(len(encoding))}], len(encoding))
        reached = thresholds.totals(self._lists.columns, pairs.weights) / pairs.weights.sum(dtype=float)
        self.grammar = RuleGrammar(examples.features, reached.round(5))

        self._prior_conditions = [
            single for single in self.single_conditions if self._fact_key(single.literals) == _PRIOR_RANK_FACT
        ]

        self.weights: Weights = {}
        if kept is None:
            self._fit_initial_model()
        else:
            self.weights = kept
            self._weight_top_ranks()

    def _fit_initial_model(self) -> None:
        # The loss is far from quadratic at first, so the choice is made twice before it says what is on top.
        for _ in range(2):
            self._select_single_conditions()
        if unstable := self._unstable_recent_facts():
            self.grammar.forbid(unstable)
            allowed = [single.literals for single in self.single_conditions]
            self.weights = {rule: self.weights[rule] for rule in allowed if rule in self.weights}
            self._select_single_conditions()
        self._weight_top_ranks()
        self._select_single_conditions()
        self.weights = self.fit_scales(self.single_conditions, self.weights)

    def candidate(self, literals: Literals, sign: int) -> Candidate:
        """Return a rule as a candidate for selection, with a penalty for each of its conditions."""
        conditions = self.grammar.count_conditions(literals)
        ridge = RIDGE if conditions == 1 else _CONJUNCTION_RIDGE
        return Candidate(literals, sign, self.penalty * conditions, ridge)

    @property
    def single_conditions(self) -> list[Candidate]:
        """The candidate rules of one condition: one for each usable threshold."""
        return [self.candidate(*single) for single in self.grammar.single_conditions()]

    def _fact_key(self, single_condition: Literals) -> str:
        return self.grammar.facts[single_condition[0]].key

    def _select_single_conditions(self) -> None:
        self.weights = self.selector.select(self.single_conditions, self.weights, len(self.single_conditions))

    def _weight_top_ranks(self) -> None:
        """Reweight the lists, so that the pairs that the present rules rank highest count most."""
        self._lists = self._lists.with_row_weights(1 / (_RANK_DISCOUNT + self._ranks()))
        self.selector = ClauseSelector(self._lists, self.rng)

    def _ranks(self) -> np.ndarray:
        """Estimate each pair's rank in its customer's whole list. A drawn pair stands for several items."""
        pairs, lists = self.examples.pairs, self._lists
        scores = self.selector.scores(self.weights) + 1e-3 * self.rng.random(len(pairs.rows))
        # One sort by customer and then by falling score. A score is far smaller than the gap between two.
        order = np.argsort(1000.0 * pairs.rows - scores)
        items = _items_stood_for(pairs, lists.bounds)[order]
        ranks = np.empty(len(order))
        ranks[order] = items.cumsum() - lists.repeat_by_row(np.r_[0, items.cumsum()][lists.bounds[:-1]])
        return ranks

    def _unstable_recent_facts(self) -> list[str]:
        """Return the keys of the facts about recent sales whose effect differs between training windows.

        Within one window a season is the same for every customer, so one window proves nothing. A fact is
        trusted if, in three windows out of four, one Newton step would leave its rules over a quarter of
        their weight.
        """
        recent = [fact.key for fact in self.examples.features.threshold_features if fact.recent]
        windows = self.examples.windows
        if len(windows) < 2:
            return recent
        lists, evaluation = self.selector.lists, self.selector.evaluate(self.weights)
        rows = self.examples.pairs.rows[lists.bounds[:-1]]
        ends = np.cumsum([len(window.customers) for window in windows])
        window_of = np.searchsorted(ends, rows, side="right")
        unstable = []
        for key in recent:
            own = {rule: weight for rule, weight in self.weights.items() if self._fact_key(rule) == key}
            scores = lists.centred(self.selector.scores(own), evaluation)
            slopes = np.bincount(window_of, lists.sum_by_list((lists.targets - evaluation.expected) * scores))
            curvatures = np.bincount(window_of, lists.sum_by_list(evaluation.expected * scores**2))
            kept_share = 1 + slopes / np.maximum(curvatures, 1e-9)
            if np.mean(kept_share > 0.25) < 0.75:
                unstable.append(key)
        return unstable

    def fit_scales(self, pool: Sequence[Candidate], weights: Weights) -> Weights:
        """Fit the product rules' `scales` and these shared weights in turns, and return the new weights."""
        if not len(self.scales):
            return self.selector.refit(pool, weights)
        for turn in reversed(range(3)):
            lists, evaluation = self.selector.lists, self.selector.evaluate(weights)
            centred = np.array([lists.centred(signal, evaluation) for signal in self._signals])
            hessian = (centred * evaluation.expected) @ centred.T + RIDGE * np.eye(len(centred))
            slopes = centred @ (lists.targets - evaluation.expected) - RIDGE * self.scales
            proposal = (self.scales + np.linalg.solve(hessian, slopes)).clip(0)
            # A few rows with a strong signal can make Newton's step far too long.
            scores = self.selector.scores(weights)
            self.scales = min(
                (self.scales + share * (proposal - self.scales) for share in (1, 0.5, 0.2, 0.05, 0)),
                key=lambda scales: self._lists.evaluate(scores + self._product_scores(scales)).loss,
            )
            if turn == 0:
                self.scales *= self._shrinkage
            with_products = self._lists.with_offsets(self._product_scores(self.scales))
            self.selector = ClauseSelector(with_products, self.rng)
            weights = self.selector.refit(pool, weights, steps=1 if turn else 3)
        return weights

    def learn_product_rules(self) -> dict[int, Weights]:
        """Learn each place's product rules, at the fitted `scales`."""
        features, day = self.examples.features, self.examples.task.start
        places = product_rules.places_with_rules(self.examples)
        return product_rules.learn_rules(features, day, places, self._kinds, self.scales, self._ease_ridge)

    def _product_scores(self, scales: np.ndarray) -> np.ndarray:
        return scales.astype(np.float32) @ self._signals

    def blend_with_prior(self, pool: Sequence[Candidate], weights: Weights) -> list[Candidate]:
        """Make `selector` fit a blend of these rules' scores and a buy-again prior, in place of the labels.

        Return `pool` with the sales-rank conditions that the prior needs. A few windows are a few seasons,
        and what they teach may not hold in the next. So the fewer there are, the more the prior counts. This
        softens the end of a season and does not foresee it: where a short log's best sellers stop selling
        altogether, buy-again can still be ahead.
        """
        facts, rows = self.examples.pairs.facts, self.examples.features.facts.rows
        places = np.minimum(facts[rows[_PRIOR_RANK_FACT]], _PRIOR_LAST_RANK)
        prior = _PRIOR_HABIT * np.log1p(facts[rows["bought"]]) - _PRIOR_SALES * np.log(places + 10)
        windows = len(self.examples.windows)
        share = 1 / (1 + windows) if windows > 1 else _AGAINST_ONE_WINDOW
        blend = (1 - share) * self.selector.scores(weights) + share * prior
        self.selector = ClauseSelector(self.selector.lists.with_soft_targets(blend), self.rng)
        return [*pool, *(single for single in self._prior_conditions if single not in pool)]

    def actual_and_expected(self, weights: Weights) -> tuple[np.ndarray, np.ndarray]:
        """Return whether each pair was bought, and how many purchases these rules expected of it."""
        pairs = self.examples.pairs
        scores = self.selector.scores(weights) + self._product_scores(self.scales)
        odds = _items_stood_for(pairs, self._lists.bounds) * np.exp(scores)
        purchases = self._lists.sum_by_list(pairs.labels.astype(float))
        expected = odds * self._lists.repeat_by_row(purchases / self._lists.sum_by_list(odds))
        return pairs.labels.astype(float), expected


def _items_stood_for(pairs: Pairs, bounds: np.ndarray) -> np.ndarray:
    """Return how many items each pair stands for: 1 if it was sure to be sampled, and more if drawn."""
    least = np.minimum.reduceat(pairs.weights, bounds[:-1]).astype(float)
    return pairs.weights / least.repeat(np.diff(bounds))


def _ranking_lists(examples: Examples) -> RankingLists:
    """Build the ranking lists from the sampled pairs: one list for each customer in each window."""
    pairs, encoding = examples.pairs, examples.features.fact_encoding
    bounds = np.r_[0, 1 + np.flatnonzero(np.diff(pairs.rows)), len(pairs.rows)]
    targets = np.where(pairs.labels, pairs.weights / pairs.weights[pairs.labels].mean(), 0)
    presence = _items_stood_for(pairs, bounds) * np.where(pairs.labels, _POSITIVE_COMPETITION, 1)
    offsets = np.log(presence).astype(np.float32)
    bits, columns = encoding.bits(pairs.facts), encoding.columns(pairs.facts)
    return RankingLists(bits, columns, bounds, targets.astype(np.float32), offsets)
