"""The one-page card: a few facts in bands with whole points, and a few product rules an item."""

from collections.abc import Iterator
from itertools import groupby, pairwise

import numpy as np
from pydantic import Field

from whyrec.data.time_windows import ProtocolSettings
from whyrec.model import Arrays, Step
from whyrec.purchases.features.encoding import Encoding
from whyrec.purchases.features.examples import Examples
from whyrec.purchases.features.readable.bands import BOUGHT_BEFORE, CUTS, context_literals, read_bands
from whyrec.purchases.models.points.obvious_start import start_from_obvious
from whyrec.purchases.models.points.points_model import PointsModel
from whyrec.purchases.models.points.product_rules import ProductRuleLimits
from whyrec.purchases.models.points.rule_learner import RIDGE, RuleLearner
from whyrec.tsetlin.rules import Rules
from whyrec.tsetlin.selection.forward_selection import Candidate, Literals, Weights

# A step against a line's direction must lower the loss by this many times a step's usual penalty.
_REVERSAL_PENALTY = 40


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
    spreads = False
    points_per_logit = 10

    @classmethod
    def product_rule_limits(cls, settings: CardSettings) -> ProductRuleLimits:
        return ProductRuleLimits(settings.product_rules, settings.own_ridge)

    @classmethod
    def fit(cls, examples: Examples, settings: CardSettings, seed: int, device: str) -> Iterator[Step]:
        """Select single conditions, blend them with the obvious models, and cut them to a card's size.

        The conditions that are left become bands, and each item then gets its product rules.
        """
        features, encoding = examples.features, examples.features.fact_encoding
        learner = RuleLearner(examples, cls.product_rule_limits(settings), settings.lasso, seed)
        yield Step(0.7)
        pool = learner.single_conditions + _dips(learner)
        uncapped = learner.selector.select(pool, learner.weights, len(pool))
        if obvious := start_from_obvious(learner, pool, uncapped):
            steps = _first_steps(learner, obvious, settings)
        else:
            steps = _select_lines(learner, pool, uncapped, settings) if pool else {}
        cuts, shared = _as_bands(encoding, cls.to_points(_with_dips_merged(learner, steps)))

        banks = learner.learn_product_rules()
        arrays = Rules.from_lists([shared], len(encoding)).to_arrays("shared") | cuts
        yield Step(1.0, lambda: arrays | cls.item_rule_arrays(features, banks, learner.scales))

    def select_within_limits(self, learner: RuleLearner, pool: list[Candidate], start: Weights) -> Weights:
        return _select_lines(learner, pool, start, self.settings)

    def fitted_terms(self, rules: Rules) -> Weights:
        """Return the steps in points outward from each line's zero, which keep the bands' order."""
        points, steps = super().fitted_terms(rules), Weights()
        for _, group in groupby(self.bands or (), lambda band: band.line):
            is_below_zero = True
            for lower, upper in pairwise(group):
                is_below_zero &= lower.literals in points
                rise = points.get(upper.literals, 0) - points.get(lower.literals, 0)
                step, size = (lower.ceiling, -rise) if is_below_zero else (upper.floor, rise)
                steps[*lower.given, *step] = size
        return steps

    def clause_weights(self, rules: Rules, terms: Weights) -> np.ndarray:
        """Add the steps up into each band's points."""
        return super().clause_weights(rules, _band_points(self.features.fact_encoding, self.arrays, terms))


def _dips(learner: RuleLearner) -> list[Candidate]:
    """Return the steps down for someone who has just bought an item, and may not need it yet.

    Each also says that they have bought it before, which tells it from the step up at the same threshold.
    """
    size, penalty = len(learner.grammar.encoding), _REVERSAL_PENALTY * learner.penalty
    return [Candidate((BOUGHT_BEFORE, size + one), -1, penalty, RIDGE) for one in learner.grammar.cooldowns]


def _with_dips_merged(learner: RuleLearner, steps: Weights) -> Weights:
    """Add each dip to the step up at the same threshold."""
    merged = dict(steps)
    for dip in (one.literals for one in _dips(learner) if one.literals in steps):
        merged[dip[1:]] = merged.get(dip[1:], 0) + merged.pop(dip)
    return merged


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


def _as_bands(encoding: Encoding, steps: Weights) -> tuple[Arrays, Weights]:
    """Turn single conditions into bands, and return the arrays of their cuts, and their clauses.

    Only a band with points has a clause. A line's zero is where no step holds: an ordinary item, or a
    customer who has done nothing. So positive points always speak for the item, and negative ones against it.
    """
    cuts = {
        CUTS[context]: np.unique([step[-1] % len(encoding) for step in steps if step[:-1] == given]).astype(
            int
        )
        for context, given in context_literals(encoding).items()
    }
    return cuts, {band: points for band, points in _band_points(encoding, cuts, steps).items() if points}


def _band_points(encoding: Encoding, cuts: Arrays, steps: Weights) -> Weights:
    """Return the points of each band's clause, which are those of the steps that hold in it."""
    points = Weights()
    for _, group in groupby(read_bands(encoding, cuts), lambda band: band.line):
        line = list(group)
        for index, band in enumerate(line):
            holding = [one.floor for one in line[: index + 1]] + [one.ceiling for one in line[index:]]
            points[band.literals] = sum(steps.get((*band.given, *step), 0) for step in holding if step)
    return points
