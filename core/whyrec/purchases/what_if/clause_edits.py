"""Muting and reweighting the clauses of a trained model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from numbers import Real

import numpy as np
import pandas as pd

from whyrec.errors import SettingError, unknown
from whyrec.purchases.explain.clauses import ItemClauses
from whyrec.purchases.models.rules.clause_model import ClauseModel
from whyrec.tsetlin.refit import QUANTUM
from whyrec.tsetlin.rules import Rules


@dataclass(frozen=True)
class ClauseEdit:
    """Give one `clause` a new `weight`, where 0 mutes it, or mute every clause that uses an `attribute`.

    Clauses go by their names in the run being edited. An item's own clause needs its `item` too.
    """

    clause: str = ""
    weight: float = 0.0
    item: str = ""
    attribute: str = ""

    def describe(self, names: pd.Series) -> str:
        if self.attribute:
            return f"Mute every clause that uses “{self.attribute}”"
        clause = f"clause {self.clause}" + (f" of “{names[self.item]}”" if self.item else "")
        return f"Give {clause} a weight of {self.weight:g}" if self.weight else f"Mute {clause}"


def mutable_attributes(model: ClauseModel) -> list[str]:
    """Each attribute's name, and "Any purchase: ..." for one attribute of all the latest purchases."""
    attributes = model.features.attributes
    return list(dict.fromkeys([*(one.family for one in attributes), *(one.name for one in attributes)]))


def apply(model: ClauseModel, edits: Sequence[ClauseEdit], place_of: Callable[[str], int]) -> ClauseModel:
    banks = {name: rules for name, rules in (("shared", model.shared), ("own", model.own)) if rules}
    weights = {name: rules.weights.copy() for name, rules in banks.items()}
    for edit in edits:
        if edit.attribute:
            if edit.attribute not in mutable_attributes(model):
                raise unknown("attribute", edit.attribute, mutable_attributes(model))
            for name, rules in banks.items():
                weights[name][_uses(model, name, rules, edit.attribute)] = 0
            continue
        if str(edit.clause).startswith("I") and not edit.item:
            raise SettingError(f"Clause {edit.clause!r} belongs to an item's own bank. Name the item too.")
        if not (isinstance(edit.weight, Real) and abs(edit.weight) < 1e4):
            raise SettingError(f"A weight must be a number between -10,000 and 10,000, not {edit.weight!r}.")
        place = place_of(edit.item) if edit.item else 0
        clause = ItemClauses(model, place).named(edit.clause)
        first = banks["own"].banks[model.bank_of[place]] if clause.bank == "own" else 0
        weights[clause.bank][first + clause.index] = round(edit.weight / QUANTUM) * QUANTUM
    arrays = dict(model.arrays)
    for name, rules in banks.items():
        arrays |= rules.reweighted(weights[name]).to_arrays(name)
    return type(model)(model.settings, arrays, model.features)


def _uses(model: ClauseModel, bank: str, rules: Rules, name: str) -> np.ndarray:
    """bool [clauses]."""
    features = model.features
    shared = bank == "shared"
    encoding, attributes = (
        (features.fact_encoding, features.facts.attributes)
        if shared
        else (features.paper_encoding, features.paper.attributes)
    )
    named = np.array([name in (attribute.name, attribute.family) for attribute in attributes])[
        encoding.source
    ]
    hits = np.tile(named, 2)[rules.literals]
    return np.logical_or.reduceat(hits, rules.starts[:-1]) if len(hits) else hits
