"""The one-page card: a few facts in bands with whole points, and a few product rules an item."""

from collections.abc import Iterator
from itertools import groupby, pairwise

import numpy as np
from pydantic import Field

from whyrec.data.time_windows import ProtocolSettings
from whyrec.model import Step
from whyrec.purchases.features.encoding import Band
from whyrec.purchases.features.examples import Examples
from whyrec.purchases.models.points import product_rules
from whyrec.purchases.models.points.points_model import PointsModel
from whyrec.purchases.models.points.product_rules import Form
from whyrec.purchases.models.points.rule_learner import RIDGE, RuleLearner
from whyrec.tsetlin.rules import Rules
from whyrec.tsetlin.selection.forward_selection import Candidate, Weights

# A step against a line's direction must lower the loss by this many times a step's usual price.
_CLEARLY = 40


class CardSettings(ProtocolSettings):
    lines: int = Field(7, ge=1, le=20, description="Most lines, each about one fact")
    product_rules: int = Field(5, ge=0, le=100, description="Most rules of an item's own")
    bands: int = Field(8, ge=2, le=12, description="Most bands in a line")
    lasso: float = Field(1.0, ge=0, description="How much a further band must lower the loss")
    own_ridge: float = Field(300.0, ge=0, description="Penalty in finding the products that go with an item")


class Card(PointsModel):
    name = "card"
    label = "Card"
    summary = (
        "One page of points: a few lines that anyone can add up, and a few products that go with each item."
    )
    schema = CardSettings
    has_card = True
    uses_machine = False
    spreads = False
    points = 10

    @classmethod
    def forms(cls, settings: CardSettings) -> list[Form]:
        return [product_rules.lately(settings.product_rules)] if settings.product_rules else []

    @classmethod
    def fit(cls, examples: Examples, settings: CardSettings, seed: int, device: str) -> Iterator[Step]:
        features, forms = examples.features, cls.forms(settings)
        learner = RuleLearner(examples, forms, settings.own_ridge, settings.lasso, seed)
        yield Step(0.7)
        # Someone who has just bought an item may not need it yet.
        dips = [
            Candidate((literal,), 1, _CLEARLY * learner.price, RIDGE) for literal in learner.grammar.pauses
        ]
        pool = learner.threshold_features + dips
        whole = learner.search.choose(pool, learner.weights, len(pool))
        pool = learner.steadied(pool, whole)
        steps = (
            _choose(learner, pool, learner.search.choose(pool, whole, len(pool)), settings) if pool else {}
        )
        cuts, shared = _as_bands(learner, cls.in_points(steps))

        places = product_rules.owners(examples)
        banks = product_rules.rules(
            features, examples.task.start, places, forms, learner.scales, settings.own_ridge
        )
        arrays = Rules.from_lists([shared], len(features.fact_encoding)).to_arrays("shared") | {"cuts": cuts}
        yield Step(1.0, lambda: arrays | cls.own_arrays(features, banks, learner.scales))

    @property
    def bands(self) -> list[Band]:
        return self.features.fact_encoding.bands(self.arrays["cuts"])

    def within_limits(self, learner: RuleLearner, pool: list[Candidate], start: Weights) -> Weights:
        return _choose(learner, pool, learner.search.choose(pool, start, len(pool)), self.settings)

    def terms(self, rules: Rules) -> Weights:
        """The step from each band to the next, so that a refit keeps the bands in their order."""
        points = super().terms(rules)
        return {
            upper.literals[:1]: points.get(upper.literals, 0) - points.get(lower.literals, 0)
            for lower, upper in pairwise(self.bands)
            if lower.fact == upper.fact
        }

    def weights_from(self, rules: Rules, terms: Weights) -> np.ndarray:
        before, after = super().terms(rules), Weights()
        for _, group in groupby(self.bands, lambda band: band.fact):
            line = list(group)
            levels = np.cumsum([0, *(terms[band.literals[:1]] for band in line[1:])])
            ordinary = next(level for band, level in zip(line, levels) if band.literals not in before)
            after |= {band.literals: level - ordinary for band, level in zip(line, levels)}
        return super().weights_from(rules, after)


def _choose(learner: RuleLearner, pool: list[Candidate], whole: Weights, settings: CardSettings) -> Weights:
    """Start with a line for every fact, and drop the one that is missed least until few enough are left."""
    encoding = learner.grammar.encoding
    fact_of = np.array([encoding.source[candidate.literals[0] % len(encoding)] for candidate in pool])
    model = learner.search.around(pool, whole)

    def best_with(facts: set[int], start: Weights) -> Weights:
        allowed = np.isin(fact_of, list(facts))

        def limit(chosen: list[int]) -> np.ndarray:
            steps = np.bincount(fact_of[chosen], minlength=fact_of.max() + 1)
            return allowed & (steps[fact_of] < settings.bands - 1)

        kept = {rule: weight for rule, weight in start.items() if allowed[model.places[rule]]}
        return model.choose(kept, len(pool), limit)

    weights = best_with(set(fact_of), {})
    while len(lines := {fact_of[model.places[rule]] for rule in weights}) > settings.lines:
        weights = min((best_with(lines - {fact}, weights) for fact in sorted(lines)), key=model.cost)
    return learner.search.refit(pool, weights)


def _as_bands(learner: RuleLearner, steps: Weights) -> tuple[np.ndarray, Weights]:
    """The features at which the lines are cut, and a clause for each band that has points.

    A line's zero is at its ordinary band: the middle one for a fact about the item, and otherwise that of a
    customer who has done nothing. So points for are good news, and points against are bad.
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
        for band, worth in zip(grammar.encoding.bands(own), levels - levels[ordinary]):
            if worth:
                clauses[band.literals] = float(worth)
    return cuts, clauses
