"""Updating a points model on later data: the same rules, with new points."""

from dataclasses import replace

import numpy as np

from whyrec.data.time_windows import PredictionTask
from whyrec.purchases.features.examples import Examples
from whyrec.purchases.features.feature_mapping import map_features
from whyrec.purchases.features.inputs import Features
from whyrec.purchases.models.points import product_rules
from whyrec.purchases.models.points.points_model import PointsModel
from whyrec.purchases.models.points.rule_learner import RuleLearner
from whyrec.tsetlin.rules import Rules

# More rules are worth testing if they would add this share to what the kept rules explain of the loss.
_LEAST_GAIN = 0.03


def map_model(model: PointsModel, features: Features) -> PointsModel:
    """Return the same model over `features`, which `map_features` mapped to another version of the dataset.

    An item that is no longer ranked loses its own rules.
    """
    arrays = {name: array for name, array in model.arrays.items() if not name.startswith(("own", "path."))}
    if model.own:
        old = model.features
        places = np.full(len(features.data.items), -1)
        places[features.catalogue] = np.arange(len(features.catalogue))
        ids = old.data.items.index[old.catalogue[model.arrays["owners"]]]
        found = features.data.items.index.get_indexer(ids)
        owners, own = np.where(found < 0, -1, places[found]), model.own.with_fixed_numbers()
        banks = {place: own.bank(bank) for bank, place in enumerate(owners.tolist()) if place >= 0}
        arrays |= _item_bank_arrays(banks)
    return type(model)(model.settings, arrays, features)


def _item_bank_arrays(banks: dict[int, Rules]) -> dict[str, np.ndarray]:
    if not banks:
        return {}
    owners = sorted(banks)
    return Rules.stack([banks[place] for place in owners]).to_arrays("own") | {"owners": np.array(owners)}


def _round_keeping_sign(points: np.ndarray, before: np.ndarray) -> np.ndarray:
    """Round `points` to whole numbers that keep the signs of `before`, and are never 0.

    At 0 a rule would be lost, and could not earn its place back.
    """
    return (np.sign(before) * np.maximum(1, np.round(points * np.sign(before)))).astype(np.float32)


class Refit:
    """An update of a trained model to a later `task`.

    `model` has the rules of `earlier`, before any edit to their shared weights, with refitted points.
    """

    def __init__(self, earlier: PointsModel, task: PredictionTask, catalogue: np.ndarray, seed: int) -> None:
        features, settings = map_features(earlier.features, task.data, catalogue), earlier.settings
        kept = map_model(earlier, features)
        name = "unedited" if "unedited.banks" in kept.arrays else "shared"
        shared = Rules.from_arrays(kept.arrays, name).with_fixed_numbers()
        terms = kept.fitted_terms(shared)
        start = {literals: points / kept.points_per_logit for literals, points in terms.items()}
        examples = Examples.build(features, task, task.training, seed, True)
        # Scoring the items' own rules out of fold would take most of the time, for little change.
        self._learner = learner = RuleLearner(examples, [], settings.own_ridge, settings.lasso, seed, start)
        pool = [learner.candidate(literals, int(np.sign(points))) for literals, points in terms.items()]
        self._pool, self._unblended_selector = pool, learner.selector
        self._weights = learner.selector.refit(pool, start)
        learner.blend_with_prior(pool, self._weights)
        weights = learner.selector.refit(pool, start)

        found = np.array([kept.points_per_logit * weights.get(literals, 0) for literals in terms])
        points = dict(zip(terms, _round_keeping_sign(found, np.array(list(terms.values())))))
        clause_points = _round_keeping_sign(kept.clause_weights(shared, points), shared.weights)
        shared = replace(shared, weights=clause_points)
        arrays = {name: array for name, array in kept.arrays.items() if not name.startswith("unedited.")}
        arrays |= shared.to_arrays("shared") | self._refit_item_rules(kept, examples)
        self.model = type(kept)(settings, arrays, features)

    @staticmethod
    def _refit_item_rules(kept: PointsModel, examples: Examples) -> dict[str, np.ndarray]:
        """Refit the items' own rules, and return their arrays.

        An item that has had no rules of its own gets some. A rule about a trait keeps its points.
        """
        features, settings, day = kept.features, kept.settings, examples.task.start
        learned_with = kept.product_rule_kinds(settings), kept.arrays["scales"], settings.own_ridge
        banks = {}
        if own := kept.own:
            owners = kept.arrays["owners"]
            weights = product_rules.refit_weights(features, day, own, owners, *learned_with)
            points = np.where(np.isnan(weights), own.weights, kept.points_per_logit * weights)
            own = replace(own, weights=_round_keeping_sign(points, own.weights))
            banks = {place: own.bank(bank) for bank, place in enumerate(owners.tolist())}
        places = np.setdiff1d(product_rules.places_with_rules(examples), list(banks)).astype(int)
        if len(places):
            banks |= kept.learn_product_banks(examples, places)
        return _item_bank_arrays(banks)

    def with_more_rules(self) -> PointsModel | None:
        """Return a cheap estimate of a fresh training, or None if more conditions would add little."""
        learner, model = self._learner, self.model
        learner.selector = self._unblended_selector
        by_rule = {candidate.literals: candidate for candidate in learner.single_conditions + self._pool}
        pool = list(by_rule.values())
        weights = learner.selector.select(pool, self._weights, len(pool))
        none, kept, wider = (learner.selector.evaluate(one).loss for one in ({}, self._weights, weights))
        if kept - wider < _LEAST_GAIN * (none - kept):
            return None
        pool = learner.blend_with_prior(pool, weights)
        weights = model.select_within_limits(learner, pool, weights)
        shared = Rules.from_lists([model.to_points(weights)], len(model.features.fact_encoding))
        arrays = {name: array for name, array in model.arrays.items() if not name.startswith("shared.")}
        return type(model)(model.settings, arrays | shared.to_arrays("shared"), model.features)
