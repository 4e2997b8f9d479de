"""The base class of `tsetlin` and `card`."""

from typing import Any, ClassVar

import numpy as np

from whyrec.model import Arrays
from whyrec.purchases.features.examples import Examples
from whyrec.purchases.features.facts import THRESHOLD_KEYS
from whyrec.purchases.features.inputs import AnyInputKind, Features
from whyrec.purchases.models.clause_model import ClauseModel
from whyrec.purchases.models.points import product_rules
from whyrec.purchases.models.points.product_rules import KINDS, ProductRuleLimits
from whyrec.purchases.models.points.rule_learner import RuleLearner
from whyrec.tsetlin.rules import Rules
from whyrec.tsetlin.selection.forward_selection import Candidate, Weights
from whyrec.tsetlin.selection.softmax_loss import warm_up


class PointsModel(ClauseModel):
    """A model that scores in whole points, from rules over threshold facts and the customer's basket."""

    facts = THRESHOLD_KEYS
    # So many points multiply the odds of a purchase by e.
    points_per_logit: ClassVar[int]

    @classmethod
    def input_kind(cls, settings: Any) -> AnyInputKind:
        return "plain"

    @classmethod
    def product_rule_limits(cls, settings: Any) -> ProductRuleLimits:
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
    def item_rule_arrays(cls, features: Features, banks: dict[int, Weights], scales: np.ndarray) -> Arrays:
        """Return the arrays that store the items' own rules, rounded to points.

        `scales` are stored too, so that an item which is added later gets its rules as the others did.
        """
        filled = {place: points for place in sorted(banks) if (points := cls.to_points(banks[place]))}
        if not filled:
            return {"product_scales": scales}
        rules = Rules.from_lists(list(filled.values()), len(features.profile_encoding))
        return rules.to_arrays("own") | {"owners": np.array(list(filled)), "product_scales": scales}

    def select_within_limits(self, learner: RuleLearner, pool: list[Candidate], start: Weights) -> Weights:
        """Select the best shared rules of `pool` that the model's settings allow."""
        raise NotImplementedError

    def fitted_terms(self, rules: Rules) -> Weights:
        """Return what a refit adjusts in a shared bank, in points: by default, each clause's weight."""
        return {
            tuple(rules.clause(index).tolist()): float(weight) for index, weight in enumerate(rules.weights)
        }

    def clause_weights(self, rules: Rules, terms: Weights) -> np.ndarray:
        """Return the weight of each clause of `rules`, given new values for their `fitted_terms`."""
        return np.array([terms[tuple(rules.clause(index).tolist())] for index in range(len(rules.weights))])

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
        limits = self.product_rule_limits(self.settings)
        banks = product_rules.learn_rules(features, day, limits, self.product_scales, places)
        return {place: points for place, weights in banks.items() if (points := self.to_points(weights))}
