"""The base class of `tsetlin` and `card`."""

from itertools import groupby, pairwise
from typing import Any, ClassVar

import numpy as np

from whyrec.model import Arrays
from whyrec.purchases.features.examples import Examples
from whyrec.purchases.features.facts import THRESHOLD_KEYS
from whyrec.purchases.features.inputs import AnyInputKind, Features
from whyrec.purchases.models.clause_model import ClauseModel
from whyrec.purchases.models.points.lines import band_points
from whyrec.purchases.models.points.product_rules import KINDS, ProductRuleLimits, Strengths
from whyrec.purchases.models.points.rule_learner import RuleLearner
from whyrec.tsetlin.rules import Rules
from whyrec.tsetlin.selection.forward_selection import Candidate, Literals, Weights
from whyrec.tsetlin.selection.softmax_loss import warm_up

# The scales of the own rules with which a training curve is scored until they have been fitted.
PROVISIONAL_SCALES = np.array([0.5, 0.3, 0.3, 0])


class PointsModel(ClauseModel):
    """A model that scores in whole points, from rules over threshold facts and the customer's basket."""

    facts = THRESHOLD_KEYS
    spreads = False
    # So many points multiply the odds of a purchase by e.
    points_per_logit: ClassVar[int]

    @classmethod
    def input_kind(cls, settings: Any) -> AnyInputKind:
        return "plain"

    @classmethod
    def product_rule_limits(cls, settings: Any, features: Features) -> ProductRuleLimits:
        """Return the limits on an item's product rules under these settings."""
        raise NotImplementedError

    @classmethod
    def warm_up(cls, device: str) -> None:
        super().warm_up(device)
        warm_up()

    @classmethod
    def to_points(cls, weights: Weights) -> Weights:
        """Round weights in log odds to whole points, and drop the rules that round to 0."""
        rounded = {rule: float(round(cls.points_per_logit * weight)) for rule, weight in weights.items()}
        return {rule: points for rule, points in rounded.items() if points}

    @classmethod
    def item_rule_arrays(cls, features: Features, strengths: Strengths, scales: np.ndarray) -> Arrays:
        """Return the arrays that store the items' own rules, rounded to points.

        `scales` are stored too, so that an item which is added later gets its rules as the others did.
        """
        banks = strengths.rules(features, scales)
        filled = {place: points for place in sorted(banks) if (points := cls.to_points(banks[place]))}
        if not filled:
            return {"product_scales": scales}
        rules = Rules.from_lists(list(filled.values()), len(features.profile_encoding))
        return rules.to_arrays("own") | {"owners": np.array(list(filled)), "product_scales": scales}

    def select_within_limits(self, learner: RuleLearner, pool: list[Candidate], start: Weights) -> Weights:
        """Select the best shared rules of `pool` that the model's settings allow."""
        raise NotImplementedError

    def fitted_terms(self, rules: Rules) -> Weights:
        """Return what a refit adjusts: the steps in points outward from each line's zero.

        A stored run without bands has a term for each rule.
        """
        points, steps = dict(zip(_clauses(rules), rules.weights.tolist())), Weights()
        if self.bands is None:
            return points
        for _, group in groupby(self.bands, lambda band: band.line):
            is_below_zero = True
            for lower, upper in pairwise(group):
                is_below_zero &= lower.literals in points
                rise = points.get(upper.literals, 0) - points.get(lower.literals, 0)
                step, size = (lower.ceiling, -rise) if is_below_zero else (upper.floor, rise)
                steps[*lower.given, *step] = size
        return steps

    def clause_weights(self, rules: Rules, terms: Weights) -> np.ndarray:
        """Add new values of the `fitted_terms` up into the points of each band of `rules`."""
        points = terms if self.bands is None else band_points(self.features.fact_encoding, self.arrays, terms)
        return np.array([points[clause] for clause in _clauses(rules)])

    @property
    def product_scales(self) -> np.ndarray:
        """The scale of each kind of product rule. A run that stores none learns no further product rules."""
        return self.arrays.get("product_scales", np.zeros(KINDS))

    def train_bank(self, examples: Examples, place: int, seed: int) -> Rules | None:
        points = self.learn_product_rules(examples.features, examples.task.start, np.array([place])).get(
            place
        )
        return Rules.from_lists([points], len(self.features.profile_encoding)) if points else None

    def learn_product_rules(
        self, features: Features, day: int, places: np.ndarray | None = None
    ) -> dict[int, Weights]:
        """Learn product rules in points at the stored scales, for `places` or else all that get some."""
        if not self.product_scales.any():
            return {}
        strengths = Strengths.measure(
            features, day, self.product_rule_limits(self.settings, features), places
        )
        banks = strengths.rules(features, self.product_scales)
        return {place: points for place, weights in banks.items() if (points := self.to_points(weights))}


def _clauses(rules: Rules) -> list[Literals]:
    return [tuple(rules.clause(index).tolist()) for index in range(len(rules.weights))]
