"""The `tsetlin` model: a few readable rules that all items share, and each item's own."""

from collections.abc import Iterator
from itertools import islice
from typing import Literal

import numpy as np
from pydantic import Field

from whyrec.data.time_windows import ProtocolSettings
from whyrec.model import Arrays, Step
from whyrec.purchases.features.examples import Examples
from whyrec.purchases.models.points import candidate_rules, trait_rules
from whyrec.purchases.models.points.obvious_start import start_from_obvious
from whyrec.purchases.models.points.points_model import PointsModel
from whyrec.purchases.models.points.product_rules import ProductRuleLimits
from whyrec.purchases.models.points.rule_learner import RuleLearner
from whyrec.tsetlin.machine import Machine
from whyrec.tsetlin.rules import Rules
from whyrec.tsetlin.selection.forward_selection import Candidate, ClauseSelector, Literals, Weights

# The caps on shared rules at which a training also keeps a shorter model.
PATH_CAPS = (5, 8, 12, 16, 20, 30, 40, 60)
_ROUNDS = 3


class TsetlinSettings(ProtocolSettings):
    """The settings of `tsetlin`."""

    rules: int = Field(PATH_CAPS[-1], ge=1, le=300, description="Most shared rules")
    inputs: Literal["full", "facts"] = Field(
        "full", description="Inputs: 'facts' leaves out the items' own rules"
    )
    pool: Literal["machine", "random", "ladders"] = Field(
        "machine", description="Where rules of several conditions come from; 'ladders' has none"
    )
    lasso: float = Field(
        6.0, ge=0, description="How much each condition of a shared rule must lower the loss"
    )
    teams: int = Field(16, ge=1, le=256, description="Machines that propose rules in each round")
    clauses: int = Field(100, ge=2, le=10_000, description="Clauses in each team")
    threshold: int = Field(100, ge=1, le=10**6, description="The vote sum at which a row stops teaching")
    specificity: float = Field(5.0, ge=1, description="Specificity: more gives longer clauses")
    max_literals: int = Field(4, ge=1, description="Literals beyond which a team's clause only forgets")
    epochs: int = Field(1, ge=1, description="Samples of the pairs that each team sees")
    own_clauses: int = Field(
        10,
        ge=2,
        le=10_000,
        description="Half the most products that lead to an item",
    )
    own_literals: int = Field(2, ge=1, description="Most conditions in an own rule")
    own_lasso: float = Field(
        3.0, ge=0, description="Deviations by which an own rule about a trait must stand out"
    )
    own_ridge: float = Field(300.0, ge=0, description="Penalty in finding the products that go with an item")


class Tsetlin(PointsModel):
    """A points model whose shared rules of several conditions are proposed by Tsetlin machines."""

    name = "tsetlin"
    label = "Tsetlin"
    summary = (
        "A few plain rules that all items share, plus each item's own about the products that go with it."
    )
    schema = TsetlinSettings
    version = 2
    points_per_logit = 20

    @classmethod
    def product_rule_limits(cls, settings: TsetlinSettings) -> ProductRuleLimits:
        count = 2 * settings.own_clauses if settings.inputs == "full" else 0
        return ProductRuleLimits(count, settings.own_ridge, only_new=settings.own_literals > 1)

    @classmethod
    def fit(cls, examples: Examples, settings: TsetlinSettings, seed: int, device: str) -> Iterator[Step]:
        """Select shared rules from single conditions and machines' clauses, then learn the items' own.

        Each round trains machines on the residuals, adds their clauses to the pool and selects again. Product
        rules and trait rules follow. Last, the shared rules are refitted toward the obvious models, and
        selected under each cap.
        """
        features, limits = examples.features, cls.product_rule_limits(settings)
        learner = RuleLearner(examples, limits, settings.lasso, seed)
        yield Step(0.3)
        pool, weights = learner.single_conditions, learner.weights
        most = max(settings.rules, PATH_CAPS[-1])
        shape = settings.clauses, settings.threshold, settings.specificity, settings.max_literals
        machine = Machine(len(features.fact_encoding), *shape, device=device)
        for number in range(0 if settings.pool == "ladders" else _ROUNDS):
            pool = _extend_pool(learner, pool, weights, machine, settings)
            weights = learner.selector.select(pool, weights, most)
            yield Step(0.3 + 0.5 * (number + 1) / _ROUNDS)

        banks = learner.learn_product_rules()
        if limits.count:
            expected = learner.expected_purchases(weights)
            by_trait = trait_rules.learn_rules(examples, learner.pairs, expected, settings.own_lasso)
            for place, found in by_trait.items():
                banks[place] = banks.get(place, {}) | found
        own = cls.item_rule_arrays(features, banks, learner.scales)

        if obvious := start_from_obvious(learner, pool, weights):
            caps = _caps(settings.rules, len(obvious))
            path = {cap: cls.to_points(dict(islice(obvious.items(), cap))) for cap in caps}
        else:
            weights = learner.selector.select(pool, learner.selector.refit(pool, weights), most)
            path = {
                cap: cls.to_points(_drop_implied_conditions(learner, chosen))
                for cap, chosen in _rules_under_each_cap(learner, pool, weights, settings.rules, seed)
            }

        def arrays() -> Arrays:
            rules = Rules.from_lists(list(path.values()), len(features.fact_encoding))
            shared = rules.bank(len(path) - 1).to_arrays("shared")
            return own | shared | rules.to_arrays("path") | {"path.caps": np.array(list(path))}

        yield Step(1.0, arrays)

    def select_within_limits(self, learner: RuleLearner, pool: list[Candidate], start: Weights) -> Weights:
        return learner.selector.select(pool, start, self.settings.rules)


def _extend_pool(
    learner: RuleLearner, pool: list[Candidate], weights: Weights, machine: Machine, settings: TsetlinSettings
) -> list[Candidate]:
    """Return `pool` with one round of new candidate rules, found in the residuals of `weights`."""
    grammar, selector, rng = learner.grammar, learner.selector, learner.rng
    evaluation = selector.evaluate(weights)
    found = candidate_rules.propose_with_machines(
        grammar, selector.lists, evaluation, machine, settings.teams, settings.epochs, rng
    )
    if settings.pool == "random":
        found = candidate_rules.propose_at_random(grammar, found, rng)
    known = {candidate.literals for candidate in pool}
    return pool + [learner.candidate(rule, sign) for rule, sign in found.items() if rule not in known]


def _caps(most: int, available: int) -> list[int]:
    """Return the caps up to `most`, ending at the first that holds all the `available` rules."""
    caps = [*(cap for cap in PATH_CAPS if cap < most), most]
    return caps[: 1 + sum(cap < available for cap in caps)]


def _rules_under_each_cap(
    learner: RuleLearner, pool: list[Candidate], uncapped: Weights, most: int, seed: int
) -> Iterator[tuple[int, Weights]]:
    """Yield each cap up to `most`, with the best shared rules under it.

    The rules under a cap do not depend on `most`, so they are what training with that cap would give.
    """
    model = learner.selector.approximate(pool, uncapped) if pool else None
    for cap in _caps(most, len(uncapped)):
        if model is None or cap >= len(uncapped):
            yield cap, uncapped
            return
        selector = ClauseSelector(learner.selector.lists, np.random.default_rng([seed, cap]))
        yield cap, selector.refit(pool, model.select(uncapped, cap))


def _drop_implied_conditions(learner: RuleLearner, weights: Weights) -> Weights:
    """Drop each condition that the rest of its rule implies, as far as the training pairs can tell."""
    lists, grammar = learner.selector.lists, learner.grammar
    everywhere = np.ones(len(lists.targets), np.float32)

    def support(literals: Literals) -> float:
        return Rules.from_lists([{literals: 1}], len(grammar.encoding)).totals(lists.columns, everywhere)[0]

    merged: Weights = {}
    for rule, weight in weights.items():
        for literal in rule if len(rule) > 1 else ():
            rest = [other for other in rule if other != literal]
            shorter = grammar.allowed_rule(rest, int(np.sign(weight)))
            if shorter and support(shorter) == support(rule):
                rule = shorter
        merged[rule] = merged.get(rule, 0) + weight
    return merged
