"""Reasons that name the customer's own purchases, for a model with no clauses."""

import numpy as np

from whyrec.purchases.explain.bought.influences import Influences
from whyrec.purchases.explain.rule_reasons import Reason
from whyrec.purchases.models.base import PurchaseModel

# Only the weightiest are ever given, and a long history has thousands.
_WORDED = 8


def _weightiest(values: np.ndarray) -> np.ndarray:
    return np.argsort(-np.abs(values), kind="stable")[:_WORDED]


def _bought(model: PurchaseModel, found: Influences, row: int, place: int | None = None) -> str:
    item, times = found.items[row], found.times[row]
    if place is not None and item == model.features.catalogue[place]:
        return "they bought it once before" if times == 1 else f"they have bought it {times:,} times"
    return f"they bought “{model.features.data.items['name'].iat[item]}”"


def _starting(lift: float) -> str:
    return f"it starts {'above' if lift > 0 else 'below'} the average item, whatever they bought"


def lines(model: PurchaseModel, found: Influences, column: int, place: int) -> list[Reason]:
    """The average item's start is left to the remainder."""
    values, lift = found.values[:, column], found.base[column] - found.average
    reasons = [(_starting(lift), lift)]
    for row in _weightiest(values):
        against = ", which counts against it" if values[row] < 0 else ""
        reasons.append((_bought(model, found, row, place) + against, values[row]))
    return reasons


def because(model: PurchaseModel, found: Influences, column: int, place: int) -> str:
    """One line for a list, which names the two purchases that lifted an item most."""
    names, itself = model.features.data.items["name"], model.features.catalogue[place]
    lifting = [found.items[row] for row in found.strongest(column)[:2] if found.values[row, column] > 1e-9]
    if not lifting:
        return _starting(1) if found.base[column] > found.average else ""
    parts = ["it before" if item == itself else f"“{names.iat[item]}”" for item in lifting]
    joint = ", and " if itself in lifting else " and "
    return f"because they bought {joint.join(parts)}{'' if found.exact else ' (approximate)'}"


def differences(model: PurchaseModel, found: Influences) -> list[Reason]:
    """For the first of two places, against the second."""
    gaps, lead = found.values[:, 0] - found.values[:, 1], found.base[0] - found.base[1]
    reasons = [(f"it starts {'ahead of' if lead > 0 else 'behind'} the other, whatever they bought", lead)]
    for row in _weightiest(gaps):
        side = "it" if gaps[row] > 0 else "the other"
        reasons.append((f"{_bought(model, found, row)}, which favours {side}", gaps[row]))
    return reasons
