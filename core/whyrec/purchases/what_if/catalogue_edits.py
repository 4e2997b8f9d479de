"""The paper's future work: adding or removing an item, with every other item's clauses left as they are."""

import numpy as np

from whyrec.model import Arrays
from whyrec.purchases.features.examples import Examples
from whyrec.purchases.features.inputs import Features
from whyrec.purchases.features.protocol import Task
from whyrec.purchases.models.rules.clause_model import ClauseModel
from whyrec.tsetlin.rules import Rules


def _with_catalogue(features: Features, catalogue: np.ndarray) -> Features:
    return Features(features.data, features.slots, features.arrays | {"catalogue": catalogue})


def _with_banks(model: ClauseModel, parts: list[Rules], owners: np.ndarray) -> Arrays:
    shared = model.shared.to_arrays("shared") if model.shared else {}
    return shared | Rules.stack(parts).to_arrays("own") | {"owners": owners} if len(owners) else shared


def without_item(model: ClauseModel, place: int) -> ClauseModel:
    features = _with_catalogue(model.features, np.delete(model.features.catalogue, place))
    owners, bank = model.arrays.get("owners", np.zeros(0, int)), model.bank_of[place]
    parts = [model.own] if model.own else []
    if model.own and bank >= 0:
        parts, owners = (
            [model.own.slice(0, bank), model.own.slice(bank + 1, len(owners))],
            np.delete(owners, bank),
        )
    return type(model)(model.settings, _with_banks(model, parts, owners - (owners > place)), features)


def with_item(model: ClauseModel, task: Task, item: int, seed: int) -> ClauseModel:
    """The item goes to the end of the catalogue, and only its own bank is trained."""
    place = len(model.features.catalogue)
    features = _with_catalogue(model.features, np.append(model.features.catalogue, item))
    windows = [
        task.window(window.start, features.catalogue, task.settings.train_customers)
        for window in task.training
    ]
    bank = model.train_bank(Examples.build(features, windows, seed, features.has_facts), place, seed)
    parts, owners = [model.own] if model.own else [], model.arrays.get("owners", np.zeros(0, int))
    if bank:
        parts, owners = [*parts, bank], np.append(owners, place)
    return type(model)(model.settings, _with_banks(model, parts, owners), features)
