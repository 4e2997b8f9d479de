"""The `tsetlin` model: shared rules about habits and sales, plus tastes that a Tsetlin machine learns."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Literal

import numpy as np
from pydantic import Field

from whyrec.data.time_windows import PredictionTask, ProtocolSettings
from whyrec.errors import SettingError
from whyrec.model import Arrays, Step
from whyrec.purchases.features.examples import Examples
from whyrec.purchases.features.inputs import Features
from whyrec.purchases.models.points import lines
from whyrec.purchases.models.points.obvious_start import obvious_rules, start_from_obvious
from whyrec.purchases.models.points.points_model import PROVISIONAL_SCALES, PointsModel
from whyrec.purchases.models.points.product_rules import ProductRuleLimits, Strengths
from whyrec.purchases.models.points.rule_learner import RuleLearner
from whyrec.purchases.models.tastes.basket_examples import BasketExamples
from whyrec.purchases.models.tastes.learner import TasteLearner, TasteLimits
from whyrec.tsetlin.coalesced import machine
from whyrec.tsetlin.rules import Rules
from whyrec.tsetlin.selection.forward_selection import Candidate, ClauseSelector, Weights

# The caps on shared rules at which a training also keeps a shorter model.
PATH_CAPS = (5, 8, 12, 16, 20, 30, 40, 60)
# An epoch has so many examples for each product, and at least so many in all.
_EXAMPLES, _LEAST_EXAMPLES = 30, 6000
# The shares of all examples between the first snapshots. They come from before the first training window.
_OPENING = (0.03, 0.07, 0.3)


class TsetlinSettings(ProtocolSettings):
    """The settings of `tsetlin`."""

    rules: int = Field(PATH_CAPS[-1], ge=1, le=300, description="Most shared rules")
    inputs: Literal["full", "facts"] = Field("full", description="Inputs: 'facts' leaves out the tastes")
    pool: Literal["machine", "random"] = Field(
        "machine", description="Who chooses a taste's products: 'random' is a control"
    )
    lasso: float = Field(3.0, ge=0, description="How much each shared rule must lower the loss")
    clauses: int = Field(800, ge=2, le=10_000, description="Clauses in the machine, and so the most tastes")
    threshold: int = Field(2000, ge=1, le=10**6, description="The vote sum at which a product stops teaching")
    max_literals: int = Field(8, ge=1, le=100, description="Most products, words or attributes in a taste")
    epochs: int = Field(5, ge=1, le=1000, description=f"Rounds of {_EXAMPLES} baskets for each product")
    own_clauses: int = Field(8, ge=1, le=100, description="Most tastes that lead to an item")
    own_ridge: float = Field(500.0, ge=0, description="Penalty in finding the tastes that lead to an item")


class Tsetlin(PointsModel):
    """A points model whose own rules read tastes, which a coalesced Tsetlin machine finds in baskets."""

    name = "tsetlin"
    label = "Tsetlin"
    summary = (
        "Tastes that a Tsetlin machine finds in the baskets, plus a few plain rules about habits and sales."
    )
    schema = TsetlinSettings
    version = 3
    updatable = (2,)
    points_per_logit = 20

    @classmethod
    def warm_up(cls, device: str) -> None:
        super().warm_up(device)
        machine.warm_up(device)
        BasketExamples.warm_up()

    @classmethod
    def product_rule_limits(cls, settings: TsetlinSettings, features: Features) -> ProductRuleLimits:
        count = settings.own_clauses if settings.inputs == "full" else 0
        return ProductRuleLimits(count, settings.own_ridge, features.basket.tastes)

    @classmethod
    def start_training(cls, task: PredictionTask, seed: int, device: str) -> Iterator[Step]:
        """Return steps that build whole models, since the tastes become part of their features."""
        return cls._steps(cls.build_examples(task, seed), seed, device)

    @classmethod
    def _steps(cls, examples: Examples, seed: int, device: str) -> Iterator[Step]:
        """Learn tastes up to each training window in turn and then to the end, and then the shared rules.

        Until those are learned, the curve scores the tastes so far on top of the obvious model.
        """
        features, settings = examples.features, examples.task.settings
        if not isinstance(settings, TsetlinSettings):
            raise SettingError("This earlier version of 'tsetlin' can no longer be trained. Train a new run.")
        limits, last_day = cls.product_rule_limits(settings, features), examples.task.start
        days = [*sorted(window.start for window in examples.windows), last_day]
        size = TasteLimits(
            settings.clauses, settings.max_literals, settings.threshold, settings.pool == "random"
        )
        tastes = TasteLearner(features.product_links(last_day), size, seed, device)
        total = settings.epochs * max(_LEAST_EXAMPLES, _EXAMPLES * len(tastes.products))
        obvious = cls._shared_arrays(features, {0: obvious_rules(features, with_habit=True)})
        strengths: dict[int, Strengths] = {}
        for number, day in enumerate(days):
            shares = [(1 - sum(_OPENING)) / (len(days) - 1)] if number else _OPENING
            if limits.count:
                tastes.learn(day, [round(total * share) for share in shares])
                limits = replace(
                    limits, tastes=tastes.tastes(features.product_links(day), labelled=day == last_day)
                )
            strengths[day] = Strengths.measure(features, day, limits)
            so_far = partial(cls._assemble, settings, features, strengths[day], PROVISIONAL_SCALES, obvious)
            yield Step(0.5 * (number + 1) / len(days), so_far if limits.count else None)

        learner = RuleLearner(examples, strengths.__getitem__, settings.lasso, seed)
        yield Step(0.8)
        capped = _rules_under_each_cap(learner, settings.rules, seed)
        path = {cap: lines.with_dips_merged(learner, steps) for cap, steps in capped}
        arrays = cls._shared_arrays(features, path) | tastes.snapshot_arrays()
        yield Step(
            1.0, partial(cls._assemble, settings, features, strengths[last_day], learner.scales, arrays)
        )

    @classmethod
    def _shared_arrays(cls, features: Features, path: dict[int, Weights]) -> Arrays:
        """Return the arrays of the shared bands under each cap. The last cap's are the model's own."""
        banded = [lines.as_bands(features.fact_encoding, cls.to_points(steps)) for steps in path.values()]
        rules = Rules.from_lists([bands for _, bands in banded], len(features.fact_encoding))
        shared = rules.bank(len(path) - 1).to_arrays("shared") | banded[-1][0]
        return shared | rules.to_arrays("path") | {"path.caps": np.array(list(path))}

    @classmethod
    def _assemble(
        cls,
        settings: TsetlinSettings,
        features: Features,
        strengths: Strengths,
        scales: np.ndarray,
        arrays: Arrays,
    ) -> "Tsetlin":
        """Make a model from the `arrays` of its shared rules, and from its tastes at these scales."""
        assert strengths.tastes is not None
        features = features.with_tastes(strengths.tastes)
        return cls(settings, arrays | cls.item_rule_arrays(features, strengths, scales), features)

    def select_within_limits(self, learner: RuleLearner, pool: list[Candidate], start: Weights) -> Weights:
        return learner.selector.select(pool, start, self.settings.rules)


def _caps(most: int, available: int) -> list[int]:
    """Return the caps up to `most`, ending at the first that holds all the `available` rules."""
    caps = [*(cap for cap in PATH_CAPS if cap < most), most]
    return caps[: 1 + sum(cap < available for cap in caps)]


def _rules_under_each_cap(learner: RuleLearner, most: int, seed: int) -> Iterator[tuple[int, Weights]]:
    """Yield each cap up to `most`, with the best single conditions under it, blended with the obvious models.

    The rules under a cap do not depend on `most`, so they are what training with that cap would give.
    """
    pool = learner.single_conditions + lines.dips(learner)
    weights = learner.selector.select(pool, learner.weights, len(pool))
    if obvious := start_from_obvious(learner, pool, weights):
        yield from ((cap, dict(islice(obvious.items(), cap))) for cap in _caps(most, len(obvious)))
        return
    uncapped = learner.selector.select(pool, learner.selector.refit(pool, weights), len(pool))
    model = learner.selector.approximate(pool, uncapped) if pool else None
    for cap in _caps(most, len(uncapped)):
        if model is None or cap >= len(uncapped):
            yield cap, uncapped
            return
        selector = ClauseSelector(learner.selector.lists, np.random.default_rng([seed, cap]))
        yield cap, selector.refit(pool, model.select(uncapped, cap))
