"""The one-page card: a few facts in bands with whole points, and a few product rules an item."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from pydantic import Field

from whyrec.data.time_windows import ProtocolSettings
from whyrec.model import Arrays, Step
from whyrec.purchases.features.examples import Examples
from whyrec.purchases.features.inputs import Features
from whyrec.purchases.models.points.lines import as_bands, dips, with_dips_merged
from whyrec.purchases.models.points.obvious_start import obvious_rules, start_from_obvious
from whyrec.purchases.models.points.points_model import PROVISIONAL_SCALES, PointsModel
from whyrec.purchases.models.points.product_rules import ProductRuleLimits, Strengths
from whyrec.purchases.models.points.rule_learner import RuleLearner
from whyrec.tsetlin.rules import Rules
from whyrec.tsetlin.selection.forward_selection import Candidate, Literals, Weights


class CardSettings(ProtocolSettings):
    """The settings of `card`."""

    lines: int = Field(9, ge=1, le=20, description="Most lines, each about one fact")
    product_rules: int = Field(20, ge=0, le=100, description="Most products that lead to an item")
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
    points_per_logit = 10

    @classmethod
    def product_rule_limits(cls, settings: CardSettings, features: Features) -> ProductRuleLimits:
        return ProductRuleLimits(settings.product_rules, settings.own_ridge)

    @classmethod
    def fit(cls, examples: Examples, settings: CardSettings, seed: int, device: str) -> Iterator[Step]:
        """Select single conditions, blend them with the obvious models, and cut them to a card's size.

        The conditions that are left become bands, and each item then gets its product rules. The curve
        scores the obvious model, then that with product rules, then the uncut conditions, and then the card.
        """
        features, encoding = examples.features, examples.features.fact_encoding
        strengths_on = partial(
            Strengths.measure, features, limits=cls.product_rule_limits(settings, features)
        )

        def shared_arrays(steps: Weights) -> Arrays:
            cuts, shared = as_bands(encoding, cls.to_points(steps))
            return Rules.from_lists([shared], len(encoding)).to_arrays("shared") | cuts

        def arrays(steps: Weights, scales: np.ndarray) -> Arrays:
            return shared_arrays(steps) | cls.item_rule_arrays(features, strengths, scales)

        start = obvious_rules(features, with_habit=True)
        yield Step(0.0, partial(shared_arrays, start))
        strengths = strengths_on(examples.task.start)
        yield Step(0.1, partial(arrays, start, PROVISIONAL_SCALES))
        learner = RuleLearner(examples, strengths_on, settings.lasso, seed)
        yield Step(0.7, partial(arrays, learner.weights, learner.scales))
        pool = learner.single_conditions + dips(learner)
        uncapped = learner.selector.select(pool, learner.weights, len(pool))
        if obvious := start_from_obvious(learner, pool, uncapped):
            steps = _first_steps(learner, obvious, settings)
        else:
            steps = _select_lines(learner, pool, uncapped, settings) if pool else {}
        yield Step(1.0, partial(arrays, with_dips_merged(learner, steps), learner.scales))

    def select_within_limits(self, learner: RuleLearner, pool: list[Candidate], start: Weights) -> Weights:
        return _select_lines(learner, pool, start, self.settings)


def _first_steps(learner: RuleLearner, steps: Weights, settings: CardSettings) -> Weights:
    """Keep as many of the first `steps` as the limits on lines and bands allow."""
    lines: dict[object, list[Literals]] = {}
    for step in steps:
        lines.setdefault(learner.grammar.line_of(step), []).append(step)
    kept = list(lines.values())[: settings.lines]
    return {step: steps[step] for line in kept for step in line[: settings.bands - 1]}


def _select_lines(
    learner: RuleLearner, pool: list[Candidate], start: Weights, settings: CardSettings
) -> Weights:
    """Select the card's conditions, within its limits on lines and bands, by backward elimination.

    It starts with every line, and drops the one that is missed least until few enough are left.
    """
    numbers: dict[object, int] = {}
    line_of = np.array(
        [numbers.setdefault(learner.grammar.line_of(one.literals), len(numbers)) for one in pool]
    )
    model = learner.selector.approximate(pool, learner.selector.select(pool, start, len(pool)))

    def best_with(lines: set[int], start: Weights) -> Weights:
        allowed = np.isin(line_of, list(lines))

        def constraint(chosen: list[int]) -> np.ndarray:
            steps = np.bincount(line_of[chosen], minlength=line_of.max() + 1)
            return allowed & (steps[line_of] < settings.bands - 1)

        kept = {rule: weight for rule, weight in start.items() if allowed[model.places[rule]]}
        return model.select(kept, len(pool), constraint)

    weights = best_with(set(line_of), {})
    while len(lines := {line_of[model.places[rule]] for rule in weights}) > settings.lines:
        weights = min((best_with(lines - {line}, weights) for line in sorted(lines)), key=model.cost)
    return learner.selector.refit(pool, weights)
