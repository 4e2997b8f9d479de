"""What `tsetlin` and `card` share once trained: whole points, over plain facts and the customer's basket."""

from typing import Any, ClassVar

import numpy as np

from whyrec.model import Arrays
from whyrec.purchases.features.examples import Examples
from whyrec.purchases.features.facts import PLAIN
from whyrec.purchases.features.inputs import Features, Reads
from whyrec.purchases.models.clause_model import ClauseModel
from whyrec.purchases.models.points import product_rules
from whyrec.purchases.models.points.product_rules import Form
from whyrec.purchases.models.points.rule_learner import RuleLearner
from whyrec.tsetlin.rules import Rules
from whyrec.tsetlin.selection.forward_selection import Candidate, Weights
from whyrec.tsetlin.selection.softmax_loss import warm_up


class PointsModel(ClauseModel):
    facts = PLAIN
    is_plain = True
    # So many points multiply the odds of a purchase by e.
    points: ClassVar[int]

    @classmethod
    def input_kind(cls, settings: Any) -> Reads:
        return "plain"

    @classmethod
    def forms(cls, settings: Any) -> list[Form]:
        """The kinds of product rule that an item has."""
        raise NotImplementedError

    @classmethod
    def warm_up(cls, device: str) -> None:
        super().warm_up(device)
        warm_up()

    @classmethod
    def in_points(cls, weights: Weights) -> Weights:
        rounded = {literals: float(round(cls.points * weight)) for literals, weight in weights.items()}
        return {literals: points for literals, points in rounded.items() if points}

    @classmethod
    def own_arrays(cls, features: Features, banks: dict[int, Weights], scales: np.ndarray) -> Arrays:
        """`scales` are kept, so that an item which is added later gets its rules as the others did."""
        filled = {place: points for place in sorted(banks) if (points := cls.in_points(banks[place]))}
        if not filled:
            return {"scales": scales}
        rules = Rules.from_lists(list(filled.values()), len(features.profile_encoding))
        return rules.to_arrays("own") | {"owners": np.array(list(filled)), "scales": scales}

    def within_limits(self, learner: RuleLearner, pool: list[Candidate], start: Weights) -> Weights:
        """The best shared rules of a pool that its settings allow."""
        raise NotImplementedError

    def terms(self, rules: Rules) -> Weights:
        """What is fitted of a shared bank, in points: its clauses, unless they are made from other terms."""
        return {
            tuple(rules.clause(index).tolist()): float(weight) for index, weight in enumerate(rules.weights)
        }

    def weights_from(self, rules: Rules, terms: Weights) -> np.ndarray:
        """The same clauses' weights, from new values for their `terms`."""
        return np.array([terms[tuple(rules.clause(index).tolist())] for index in range(len(rules.weights))])

    def train_bank(self, examples: Examples, place: int, seed: int) -> Rules | None:
        features, settings = examples.features, self.settings
        banks = product_rules.rules(
            features,
            examples.task.start,
            np.array([place]),
            self.forms(settings),
            self.arrays["scales"],
            settings.own_ridge,
        )
        points = self.in_points(banks[place])
        return Rules.from_lists([points], len(features.profile_encoding)) if points else None
