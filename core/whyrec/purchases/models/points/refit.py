"""The same rules on later data, with new points."""

from dataclasses import replace

import numpy as np

from whyrec.data.time_windows import PredictionTask
from whyrec.purchases.features.examples import Examples
from whyrec.purchases.features.feature_mapping import carried
from whyrec.purchases.features.inputs import Features
from whyrec.purchases.models.points import product_rules
from whyrec.purchases.models.points.points_model import PointsModel
from whyrec.purchases.models.points.rule_learner import RuleLearner
from whyrec.tsetlin.rules import Rules

_WORTH_A_TRIAL = 0.03


def moved(model: PointsModel, features: Features) -> PointsModel:
    """The model as it is, over `carried` features. An item that is no longer ranked loses its rules."""
    arrays = {name: array for name, array in model.arrays.items() if not name.startswith(("own", "path."))}
    if model.own:
        old = model.features
        places = np.full(len(features.data.items), -1)
        places[features.catalogue] = np.arange(len(features.catalogue))
        found = features.data.items.index.get_indexer(
            old.data.items.index[old.catalogue[model.arrays["owners"]]]
        )
        owners, own = np.where(found < 0, -1, places[found]), model.own.with_fixed_numbers()
        arrays |= _own_arrays(
            {place: own.bank(bank) for bank, place in enumerate(owners.tolist()) if place >= 0}
        )
    return type(model)(model.settings, arrays, features)


def _own_arrays(banks: dict[int, Rules]) -> dict[str, np.ndarray]:
    if not banks:
        return {}
    owners = sorted(banks)
    return Rules.stack([banks[place] for place in owners]).to_arrays("own") | {"owners": np.array(owners)}


def _at_least_a_point(points: np.ndarray, before: np.ndarray) -> np.ndarray:
    """Whole points with their earlier signs. At 0 a rule would be lost, and could not earn its place back."""
    return (np.sign(before) * np.maximum(1, np.round(points * np.sign(before)))).astype(np.float32)


class Refit:
    """`model` has the rules of `earlier`, before any edit to their shared weights, fitted for `task`."""

    def __init__(self, earlier: PointsModel, task: PredictionTask, catalogue: np.ndarray, seed: int) -> None:
        features, settings = carried(earlier.features, task.data, catalogue), earlier.settings
        kept = moved(earlier, features)
        name = "unedited" if "unedited.banks" in kept.arrays else "shared"
        shared = Rules.from_arrays(kept.arrays, name).with_fixed_numbers()
        terms = kept.terms(shared)
        start = {literals: points / kept.points for literals, points in terms.items()}
        examples = Examples.build(features, task, task.training, seed, True)
        # Scoring the items' own rules out of fold would take most of the time, for little change.
        self._learner = learner = RuleLearner(examples, [], settings.own_ridge, settings.lasso, seed, start)
        pool = [learner.candidate(literals, int(np.sign(points))) for literals, points in terms.items()]
        self._pool, self._search = pool, learner.search
        self._weights = learner.search.refit(pool, start)
        learner.steadied(pool, self._weights)
        weights = learner.search.refit(pool, start)

        found = np.array([kept.points * weights.get(literals, 0) for literals in terms])
        points = dict(zip(terms, _at_least_a_point(found, np.array(list(terms.values())))))
        shared = replace(shared, weights=_at_least_a_point(kept.weights_from(shared, points), shared.weights))
        arrays = {name: array for name, array in kept.arrays.items() if not name.startswith("unedited.")}
        arrays |= shared.to_arrays("shared") | self._own(kept, examples)
        self.model = type(kept)(settings, arrays, features)

    @staticmethod
    def _own(kept: PointsModel, examples: Examples) -> dict[str, np.ndarray]:
        """An item that has had no rules of its own gets some. One about a trait keeps its points."""
        features, settings, day = kept.features, kept.settings, examples.task.start
        how = kept.forms(settings), kept.arrays["scales"], settings.own_ridge
        banks = {}
        if own := kept.own:
            owners = kept.arrays["owners"]
            weights = kept.points * product_rules.weights_again(features, day, own, owners, *how)
            own = replace(
                own, weights=_at_least_a_point(np.where(np.isnan(weights), own.weights, weights), own.weights)
            )
            banks = {place: own.bank(bank) for bank, place in enumerate(owners.tolist())}
        places = np.setdiff1d(product_rules.owners(examples), list(banks)).astype(int)
        for place, weights_of in (
            product_rules.rules(features, day, places, *how).items() if len(places) else ()
        ):
            if points := kept.in_points(weights_of):
                banks[place] = Rules.from_lists([points], len(features.profile_encoding))
        return _own_arrays(banks)

    def with_more_rules(self) -> PointsModel | None:
        """A cheap stand-in for a fresh training, if further single conditions would now explain much more."""
        learner, model = self._learner, self.model
        learner.search = self._search
        pool = list(
            {candidate.literals: candidate for candidate in learner.threshold_features + self._pool}.values()
        )
        weights = learner.search.choose(pool, self._weights, len(pool))
        none, kept, wider = (learner.search.standing(one).loss for one in ({}, self._weights, weights))
        if kept - wider < _WORTH_A_TRIAL * (none - kept):
            return None
        pool = learner.steadied(pool, weights)
        weights = model.within_limits(learner, pool, weights)
        shared = Rules.from_lists([model.in_points(weights)], len(model.features.fact_encoding))
        arrays = {name: array for name, array in model.arrays.items() if not name.startswith("shared.")}
        return type(model)(model.settings, arrays | shared.to_arrays("shared"), model.features)
