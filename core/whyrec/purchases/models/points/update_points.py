"""Updating a points model on later data: the same rules, with new points."""

from dataclasses import replace
from functools import partial

import numpy as np

from whyrec.data.time_windows import PredictionTask
from whyrec.purchases.features.examples import Examples
from whyrec.purchases.features.inputs import Features
from whyrec.purchases.models.points.feature_mapping import map_features
from whyrec.purchases.models.points.obvious_start import start_from_obvious
from whyrec.purchases.models.points.points_model import PointsModel
from whyrec.purchases.models.points.product_rules import Strengths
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
        kept, settings = (
            map_model(earlier, map_features(earlier.features, task.data, catalogue)),
            earlier.settings,
        )
        if kept.product_scales.any():
            kept = kept.naming(kept.features.product_links(task.start).products(catalogue))
        name = "unedited" if "unedited.banks" in kept.arrays else "shared"
        shared = Rules.from_arrays(kept.arrays, name).with_fixed_numbers()
        terms = kept.fitted_terms(shared)
        start = {literals: points / kept.points_per_logit for literals, points in terms.items()}
        examples = Examples(kept.features, task, task.training, seed)
        limits = kept.product_rule_limits(settings, kept.features)
        strengths_on = partial(Strengths.measure, kept.features, limits=limits)
        self._learner = learner = RuleLearner(
            examples, strengths_on, settings.lasso, seed, (start, kept.product_scales)
        )
        pool = [learner.candidate(literals, int(np.sign(points))) for literals, points in terms.items()]
        self._pool = pool
        self._weights = learner.selector.refit(pool, start)
        start_from_obvious(learner, pool, self._weights)
        weights = learner.selector.refit(pool, start)

        found = np.array([kept.points_per_logit * weights.get(literals, 0) for literals in terms])
        points = dict(zip(terms, _round_keeping_sign(found, np.array(list(terms.values())))))
        clause_points = _round_keeping_sign(kept.clause_weights(shared, points), shared.weights)
        shared = replace(shared, weights=clause_points)
        arrays = {
            name: array for name, array in kept.arrays.items() if not name.startswith(("unedited.", "own"))
        }
        arrays |= shared.to_arrays("shared") | _refit_item_rules(kept, task.start)
        self.model = type(kept)(settings, arrays, kept.features)

    def with_more_rules(self) -> PointsModel | None:
        """Return a cheap estimate of a fresh training, or None if more conditions would add little."""
        learner, model = self._learner, self.model
        learner.rebuild_lists(learner.lists.scores(self._weights))
        by_rule = {candidate.literals: candidate for candidate in learner.single_conditions + self._pool}
        pool = list(by_rule.values())
        weights = learner.selector.select(pool, self._weights, len(pool))
        none, kept, wider = (learner.selector.evaluate(one).loss for one in ({}, self._weights, weights))
        if kept - wider < _LEAST_GAIN * (none - kept) or start_from_obvious(learner, pool, weights):
            return None
        weights = model.select_within_limits(learner, pool, weights)
        shared = Rules.from_lists([model.to_points(weights)], len(model.features.fact_encoding))
        arrays = {name: array for name, array in model.arrays.items() if not name.startswith("shared.")}
        return type(model)(model.settings, arrays | shared.to_arrays("shared"), model.features)


def _refit_item_rules(kept: PointsModel, day: int) -> dict[str, np.ndarray]:
    """Return the arrays of the items' own rules as of `day`.

    A rule that a fresh training would also give takes its new points, and any other keeps its own. A new
    arrival, or an item without rules, gets them afresh, so a head start ends once the item has sold.
    """
    fresh, size = kept.learn_product_rules(kept.features, day), len(kept.features.profile_encoding)
    banks = {place: Rules.from_lists([points], size) for place, points in fresh.items()}
    for place in kept.arrays.get("owners", np.zeros(0, int)).tolist():
        own, points = kept.own_bank(place), fresh.get(place, {})
        assert own is not None
        clauses = [tuple(own.clause(index).tolist()) for index in range(len(own.weights))]
        if kept.features.head_start_clause(place) not in clauses:
            weights = [points.get(clause, weight) for clause, weight in zip(clauses, own.weights)]
            banks[place] = replace(own, weights=np.array(weights, np.float32))
    return _item_bank_arrays(banks)
