"""The one-page card: a few facts in bands with whole points, and a few product rules an item."""

from collections.abc import Iterator
from itertools import groupby, pairwise

import numpy as np
from pydantic import Field

from whyrec.data.time_windows import ProtocolSettings
from whyrec.model import Step
from whyrec.purchases.features.examples import Examples
from whyrec.purchases.features.readable.basket import RECENT_DAYS
from whyrec.purchases.models.points.points_model import PointsModel
from whyrec.purchases.models.points.product_rules import ProductRuleKind
from whyrec.purchases.models.points.rule_learner import RIDGE, RuleLearner
from whyrec.tsetlin.rules import Rules
from whyrec.tsetlin.selection.forward_selection import Candidate, Weights

# A step against a line's direction must lower the loss by this many times a step's usual penalty.
_REVERSAL_PENALTY = 40


class CardSettings(ProtocolSettings):
    """The settings of `card`."""

    lines: int = Field(7, ge=1, le=20, description="Most lines, each about one fact")
    product_rules: int = Field(5, ge=0, le=100, description="Most rules of an item's own")
    bands: int = Field(8, ge=2, le=12, description="Most bands in a line")
    lasso: float = Field(1.0, ge=0, description="How much a further band must lower the loss")
    own_ridge: float = Field(300.0, ge=0, description="Penalty in finding the products that go with an item")


class Card(PointsModel):
    """A scorecard: each line gives points for the band that one fact falls in.

    A line's points move one way, unless the data clearly shows a pause after a purchase.
    """

    name = "card"
    label = "Card"
    summary = (
        "One page of points: a few lines that anyone can add up, and a few products that go with each item."
    )
    schema = CardSettings
    uses_machine = False
    spreads = False
    points_per_logit = 10

    @classmethod
    def product_rule_kinds(cls, settings: CardSettings) -> list[ProductRuleKind]:
        count = settings.product_rules
        return [ProductRuleKind(count, RECENT_DAYS, only_new=False)] if count else []

    @classmethod
    def fit(cls, examples: Examples, settings: CardSettings, seed: int, device: str) -> Iterator[Step]:
        """Select single conditions, blend them with the buy-again prior, and cut them to a card's size.

        The conditions that are left become bands, and each item then gets its product rules.
        """
        features, kinds = examples.features, cls.product_rule_kinds(settings)
        learner = RuleLearner(examples, kinds, settings.own_ridge, settings.lasso, seed)
        yield Step(0.7)
        # Someone who has just bought an item may not need it yet.
        penalty = _REVERSAL_PENALTY * learner.penalty
        dips = [Candidate((literal,), 1, penalty, RIDGE) for literal in learner.grammar.cooldowns]
        pool = learner.single_conditions + dips
        uncapped = learner.selector.select(pool, learner.weights, len(pool))
        pool = learner.blend_with_prior(pool, uncapped)
        steps = _select_lines(learner, pool, uncapped, settings) if pool else {}
        cuts, shared = _as_bands(learner, cls.to_points(steps))

        banks = learner.learn_product_rules()
        arrays = Rules.from_lists([shared], len(features.fact_encoding)).to_arrays("shared") | {"cuts": cuts}
        yield Step(1.0, lambda: arrays | cls.item_rule_arrays(features, banks, learner.scales))

    def select_within_limits(self, learner: RuleLearner, pool: list[Candidate], start: Weights) -> Weights:
        return _select_lines(learner, pool, start, self.settings)

    def fitted_terms(self, rules: Rules) -> Weights:
        """Return the step in points from each band to the next, so that a refit keeps the bands' order."""
        points = super().fitted_terms(rules)
        return {
            upper.literals[:1]: points.get(upper.literals, 0) - points.get(lower.literals, 0)
            for lower, upper in pairwise(self.bands or ())
            if lower.fact == upper.fact
        }

    def clause_weights(self, rules: Rules, terms: Weights) -> np.ndarray:
        """Add the steps up into each band's points, keeping each line's zero at the same band."""
        before, after = super().fitted_terms(rules), Weights()
        for _, group in groupby(self.bands or (), lambda band: band.fact):
            line = list(group)
            levels = np.cumsum([0, *(terms[band.literals[:1]] for band in line[1:])])
            ordinary = next(level for band, level in zip(line, levels) if band.literals not in before)
            after |= {band.literals: level - ordinary for band, level in zip(line, levels)}
        return super().clause_weights(rules, after)


def _select_lines(
    learner: RuleLearner, pool: list[Candidate], start: Weights, settings: CardSettings
) -> Weights:
    """Select the card's conditions, within its limits on lines and bands, by backward elimination.

    It starts with a line for every fact, and drops the one that is missed least until few enough are left.
    """
    encoding = learner.grammar.encoding
    fact_of = np.array([encoding.source[candidate.literals[0] % len(encoding)] for candidate in pool])
    model = learner.selector.approximate(pool, learner.selector.select(pool, start, len(pool)))

    def best_with(facts: set[int], start: Weights) -> Weights:
        allowed = np.isin(fact_of, list(facts))

        def constraint(chosen: list[int]) -> np.ndarray:
            steps = np.bincount(fact_of[chosen], minlength=fact_of.max() + 1)
            return allowed & (steps[fact_of] < settings.bands - 1)

        kept = {rule: weight for rule, weight in start.items() if allowed[model.places[rule]]}
        return model.select(kept, len(pool), constraint)

    weights = best_with(set(fact_of), {})
    while len(lines := {fact_of[model.places[rule]] for rule in weights}) > settings.lines:
        weights = min((best_with(lines - {fact}, weights) for fact in sorted(lines)), key=model.cost)
    return learner.selector.refit(pool, weights)


def _as_bands(learner: RuleLearner, steps: Weights) -> tuple[np.ndarray, Weights]:
    """Turn single conditions into bands, and return the features that cut them and their clauses.

    Only a band with points has a clause. A line's zero is at its ordinary band: the middle one for a fact
    about the item, and otherwise that of a customer who has done nothing. So positive points always speak for
    the item, and negative ones against it.
    """
    grammar, size = learner.grammar, len(learner.grammar.encoding)
    rises: dict[int, float] = {}
    for (literal,), points in steps.items():
        rises[literal % size] = rises.get(literal % size, 0) + (points if literal < size else -points)
    cuts = np.array(sorted(feature for feature, rise in rises.items() if rise), np.int64)

    clauses: Weights = {}
    for fact in np.unique(grammar.encoding.source[cuts]):
        own = cuts[grammar.encoding.source[cuts] == fact]
        about, levels = grammar.facts[own[0]], np.cumsum([0, *(rises[feature] for feature in own)])
        if about.group == "item":
            ordinary = int(np.count_nonzero(grammar.shares[own] >= 0.5))
        else:
            ordinary = 0 if about.better == "more" else len(own)
        for band, points in zip(grammar.encoding.bands(own), levels - levels[ordinary]):
            if points:
                clauses[band.literals] = float(points)
    return cuts, clauses
