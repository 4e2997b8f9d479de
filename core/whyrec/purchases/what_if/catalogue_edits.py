"""The paper's future work: adding or removing an item, with every other item's clauses left as they are."""

import numpy as np

from whyrec.purchases.features.examples import Examples
from whyrec.purchases.features.inputs import Features
from whyrec.purchases.models.clause_model import ClauseModel
from whyrec.tsetlin.rules import Rules


def _with_catalogue(features: Features, catalogue: np.ndarray) -> Features:
    return Features(features.data, features.slots, features.arrays | {"catalogue": catalogue})


def _with_banks(
    model: ClauseModel, features: Features, banks: list[Rules], owners: np.ndarray
) -> ClauseModel:
    """Rebuild a model over another catalogue, in which the item at place `owners[b]` has the b-th bank."""
    arrays = {name: array for name, array in model.arrays.items() if not name.startswith("own")}
    if len(owners):
        arrays |= Rules.stack(banks).to_arrays("own") | {"owners": owners}
    return type(model)(model.settings, arrays, features)


def _bank_owners(model: ClauseModel) -> np.ndarray:
    """Return the catalogue place of the item that owns each bank of clauses."""
    return model.arrays.get("owners", np.zeros(0, int))


def without_item(model: ClauseModel, place: int) -> ClauseModel:
    """Return the model with the item at `place`, and its own clauses, taken out of the catalogue."""
    features = _with_catalogue(model.features, np.delete(model.features.catalogue, place))
    owners, bank = _bank_owners(model), model.bank_of[place]
    banks = [model.own] if model.own else []
    if model.own and bank >= 0:
        banks = [model.own.slice(0, bank), model.own.slice(bank + 1, len(owners))]
        owners = np.delete(owners, bank)
    moved_up = np.where(owners > place, owners - 1, owners)
    return _with_banks(model, features, banks, moved_up)


def with_item(model: ClauseModel, item: int, seed: int) -> ClauseModel:
    """Return the model with an item added at the end of the catalogue. Only its own bank is trained."""
    if model.features.has_basket:
        model = model.naming(np.array([item]))
    task, place = model.learned_task, len(model.features.catalogue)
    features = _with_catalogue(model.features, np.append(model.features.catalogue, item))
    customers = task.settings.train_customers
    windows = [task.window(window.start, features.catalogue, customers) for window in task.training]
    owners, banks = _bank_owners(model), [model.own] if model.own else []
    examples = Examples(features, task, windows, seed)
    if bank := model.train_bank(examples, place, seed):
        banks.append(bank)
        owners = np.append(owners, place)
    return _with_banks(model, features, banks, owners)
