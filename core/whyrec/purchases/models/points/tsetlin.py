"""Our Tsetlin recommender: a few plain rules that all items share, and each item's own."""

from collections.abc import Iterator
from functools import cached_property, partial
from typing import Literal

import numpy as np
from pydantic import Field

from whyrec.data.time_windows import ProtocolSettings
from whyrec.model import Arrays, Step
from whyrec.purchases.features.examples import Examples
from whyrec.purchases.models.points import candidate_rules, product_rules, trait_rules
from whyrec.purchases.models.points.points_model import PointsModel
from whyrec.purchases.models.points.product_rules import Form
from whyrec.purchases.models.points.rule_learner import RuleLearner
from whyrec.purchases.models.tsetlin_1 import Tsetlin1
from whyrec.tsetlin.machine import Machine
from whyrec.tsetlin.rules import Rules
from whyrec.tsetlin.selection.forward_selection import Candidate, Literals, Search, Weights

# The sizes of the shorter models. A cap below the last is one of them, or stands between two.
STOPS = (5, 8, 12, 16, 20, 30, 40, 60)
_ROUNDS = 3


class TsetlinSettings(ProtocolSettings):
    rules: int = Field(STOPS[-1], ge=1, le=300, description="Most shared rules")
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
        description="An item's product rules for a first purchase; it has half as many more",
    )
    own_literals: int = Field(2, ge=1, description="Most conditions in an own rule")
    own_lasso: float = Field(
        3.0, ge=0, description="Deviations by which an own rule about a trait must stand out"
    )
    own_ridge: float = Field(300.0, ge=0, description="Penalty in finding the products that go with an item")


class Tsetlin(PointsModel):
    name = "tsetlin"
    label = "Tsetlin"
    summary = (
        "A few plain rules that all items share, plus each item's own about the products that go with it."
    )
    schema = TsetlinSettings
    version = 2
    earlier = (Tsetlin1,)
    has_path = True
    points = 20

    @classmethod
    def forms(cls, settings: TsetlinSettings) -> list[Form]:
        if settings.inputs == "facts":
            return []
        first_purchase = product_rules.ever(settings.own_clauses, only_new=settings.own_literals > 1)
        return [product_rules.lately(settings.own_clauses // 2), first_purchase]

    @classmethod
    def fit(cls, examples: Examples, settings: TsetlinSettings, seed: int, device: str) -> Iterator[Step]:
        features, forms = examples.features, cls.forms(settings)
        learner = RuleLearner(examples, forms, settings.own_ridge, settings.lasso, seed)
        yield Step(0.3)
        pool, weights = learner.threshold_features, learner.weights
        shape = settings.clauses, settings.threshold, settings.specificity, settings.max_literals
        machine = Machine(len(features.fact_encoding), *shape, device=device)
        for number in range(0 if settings.pool == "ladders" else _ROUNDS):
            pool = _widened(learner, pool, weights, machine, settings)
            weights = learner.search.choose(pool, weights, max(settings.rules, STOPS[-1]))
            yield Step(0.3 + 0.5 * (number + 1) / _ROUNDS)
        weights = learner.rescale(pool, weights)

        places = product_rules.owners(examples)
        banks = product_rules.rules(
            features, examples.task.start, places, forms, learner.scales, settings.own_ridge
        )
        if forms:
            for place, found in trait_rules.rules(
                examples, *learner.outcomes(weights), settings.own_lasso
            ).items():
                banks[place] = banks.get(place, {}) | found
        own = cls.own_arrays(features, banks, learner.scales)

        pool = learner.steadied(pool, weights)
        weights = learner.search.choose(
            pool, learner.search.refit(pool, weights), max(settings.rules, STOPS[-1])
        )
        path: dict[int, Weights] = {}

        def arrays(path: dict[int, Weights]) -> Arrays:
            rules = Rules.from_lists(list(path.values()), len(features.fact_encoding))
            shared = rules.bank(len(path) - 1).to_arrays("shared")
            return own | shared | rules.to_arrays("path") | {"path.caps": np.array(list(path))}

        for cap, chosen in _path(learner, pool, weights, settings.rules, seed):
            path[cap] = cls.in_points(_without_implied(learner, chosen))
        yield Step(1.0, partial(arrays, path))

    def within_limits(self, learner: RuleLearner, pool: list[Candidate], start: Weights) -> Weights:
        return learner.search.choose(pool, start, self.settings.rules)

    @cached_property
    def shorter(self) -> dict[int, "Tsetlin"]:
        if "path.caps" not in self.arrays:
            return {}
        path = Rules.from_arrays(self.arrays, "path")
        return {
            int(cap): Tsetlin(self.settings, self.arrays | path.bank(bank).to_arrays("shared"), self.features)
            for bank, cap in enumerate(self.arrays["path.caps"])
        }


def _widened(
    learner: RuleLearner, pool: list[Candidate], weights: Weights, machine: Machine, settings: TsetlinSettings
) -> list[Candidate]:
    grammar, search, rng = learner.grammar, learner.search, learner.rng
    standing = search.standing(weights)
    found = candidate_rules.from_machines(
        grammar, search.lists, standing, machine, settings.teams, settings.epochs, rng
    )
    if settings.pool == "random":
        found = candidate_rules.at_random(grammar, found, rng)
    known = {candidate.literals for candidate in pool}
    return pool + [learner.candidate(rule, sign) for rule, sign in found.items() if rule not in known]


def _path(
    learner: RuleLearner, pool: list[Candidate], whole: Weights, most: int, seed: int
) -> Iterator[tuple[int, Weights]]:
    """The best rules under each cap up to `most`. A dial relies on none of them depending on `most`."""
    model = learner.search.around(pool, whole) if pool else None
    for cap in [*(stop for stop in STOPS if stop < most), most]:
        if model is None or cap >= len(whole):
            yield cap, whole
            return
        search = Search(learner.search.lists, np.random.default_rng([seed, cap]))
        yield cap, search.refit(pool, model.choose(whole, cap))


def _without_implied(learner: RuleLearner, weights: Weights) -> Weights:
    """Drop each condition that the rest of its rule implies, as far as the training pairs can tell."""
    lists, grammar = learner.search.lists, learner.grammar
    everywhere = np.ones(len(lists.wins), np.float32)

    def fires(literals: Literals) -> float:
        return Rules.from_lists([{literals: 1}], len(grammar.encoding)).totals(lists.columns, everywhere)[0]

    merged: Weights = {}
    for rule, weight in weights.items():
        for literal in rule if len(rule) > 1 else ():
            shorter = grammar.rule((other for other in rule if other != literal), int(np.sign(weight)))
            if shorter and fires(shorter) == fires(rule):
                rule = shorter
        merged[rule] = merged.get(rule, 0) + weight
    return merged
