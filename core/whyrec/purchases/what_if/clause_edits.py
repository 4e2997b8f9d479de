"""Muting and reweighting the clauses of a trained model, and changing its tastes' products."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Annotated

import numpy as np
import pandas as pd

from whyrec.errors import SettingError, unknown
from whyrec.intervals import bootstrap_mean
from whyrec.purchases.explain.clauses.item_clauses import ItemClauses
from whyrec.purchases.features.attributes import Attribute
from whyrec.purchases.features.inputs import Features
from whyrec.purchases.features.readable.tastes import Tastes
from whyrec.purchases.models.clause_model import ClauseModel
from whyrec.purchases.what_if.customer_edits import with_scalar_fields
from whyrec.tsetlin.rules import Rules

# Weights are multiples of this, so float32 adds them exactly, and a score is the same in any order.
QUANTUM = 1 / 1024


@dataclass(frozen=True)
class ClauseEdit:
    """One change to a run's clauses, for `run.preview` and `whyrec.edit_clauses`.

    Args:
        clause: The clause to reweight, by its id in `run.clauses`. An id stays with its clause through edits.
            A taste's id, from `run.tastes`, mutes that taste for every item.
        weight: Its new weight. 0 mutes it.
        item: The item, where the clause is one of its own.
        attribute: In place of the others: mute every clause that uses this attribute.
        add: With a taste's id: put this product into the taste. The taste's points stay as they are.
        remove: With a taste's id: take this product out of it.

    Examples:
        >>> run = whyrec.train("shop", "card")
        >>> effect = run.effect([whyrec.ClauseEdit("S1", 2), whyrec.ClauseEdit("S2", 0)])
    """

    clause: str = ""
    weight: float = 0.0
    item: str = ""
    attribute: str = ""
    add: str = ""
    remove: str = ""

    def describe(self, names: pd.Series) -> str:
        """Word the edit as an instruction, given each item's name by its id."""
        if self.attribute:
            return f"Mute every clause that uses “{self.attribute}”"
        if self.add or self.remove:
            words = f"Add “{names[self.add]}” to" if self.add else f"Remove “{names[self.remove]}” from"
            return f"{words} taste {self.clause}"
        clause = f"{'taste' if self.clause.startswith('T') else 'clause'} {self.clause}"
        if self.item:
            clause += f" of “{names[self.item]}”"
        return f"Give {clause} a weight of {self.weight:g}" if self.weight else f"Mute {clause}"


CheckedClauseEdit = Annotated[ClauseEdit, with_scalar_fields(ClauseEdit)]


def stored_fields(edit: ClauseEdit) -> tuple[str | float, ...]:
    """Return an edit's fields for a run's config, with unused ones blank so that equal edits share a key."""
    if edit.attribute:
        return "", 0.0, "", edit.attribute
    if edit.add or edit.remove:
        return edit.clause, 0.0, "", "", str(edit.add), str(edit.remove)
    item = str(edit.item) if edit.clause.startswith("I") else ""
    return edit.clause, _round_weight(edit.weight), item, ""


def _round_weight(weight: float) -> float:
    return round(weight / QUANTUM) * QUANTUM


def mutable_attributes(model: ClauseModel) -> list[str]:
    """Return the names that `ClauseEdit(attribute=...)` accepts.

    They are each attribute's, and "Any purchase: ..." for one attribute of all the latest purchases.
    """
    attributes = model.features.attributes
    return list(dict.fromkeys([*(one.family for one in attributes), *(one.name for one in attributes)]))


def apply_clause_edits(
    model: ClauseModel, edits: Sequence[ClauseEdit], place_of: Callable[[str], int]
) -> ClauseModel:
    """Return a copy of a model with the clause edits made. `place_of` finds an item in the catalogue."""
    present = {"shared": model.shared, "own": model.own}
    banks = {name: rules.with_fixed_numbers() for name, rules in present.items() if rules}
    weights = {name: rules.weights.copy() for name, rules in banks.items()}
    features = model.features
    for edit in edits:
        if edit.add or edit.remove:
            features = _with_product_moved(features, edit)
            continue
        if str(edit.clause).startswith("T") and not edit.attribute:
            tastes = _tastes(features)
            if edit.weight:
                raise SettingError(
                    "A taste has points for each item. Mute it with 0, or reweight an item's clause."
                )
            edit = ClauseEdit(attribute=tastes.attributes[tastes.position(edit.clause)].name)
        if edit.attribute:
            if edit.attribute not in mutable_attributes(model):
                raise unknown("attribute", edit.attribute, mutable_attributes(model))
            for name, rules in banks.items():
                weights[name][_clauses_using(model, name, rules, edit.attribute)] = 0
            continue
        if str(edit.clause).startswith("I") and not edit.item:
            raise SettingError(f"Clause {edit.clause!r} belongs to an item's own bank. Name the item too.")
        if not (isinstance(edit.weight, Real) and abs(edit.weight) < 1e4):
            raise SettingError(f"A weight must be a number between -10,000 and 10,000, not {edit.weight!r}.")
        place = place_of(edit.item) if edit.item else 0
        clause = ItemClauses(model, place).named(edit.clause)
        first = banks["own"].banks[model.bank_of[place]] if clause.bank == "own" else 0
        weights[clause.bank][first + clause.index] = _round_weight(edit.weight)
    # The shorter models of its training know nothing of the edits.
    arrays = {name: array for name, array in model.arrays.items() if not name.startswith("path.")}
    if model.features.has_basket and "unedited.banks" not in arrays:
        # An update refits these, so that no rule learns to make up for a muted one.
        arrays |= banks["shared"].to_arrays("unedited")
    for name, rules in banks.items():
        arrays |= rules.reweighted(weights[name]).to_arrays(name)
    return type(model)(model.settings, arrays, features)


def _tastes(features: Features) -> Tastes:
    if not features.has_tastes:
        raise SettingError("This run has no tastes. Train 'tsetlin' to get some.")
    return features.basket.tastes


def _with_product_moved(features: Features, edit: ClauseEdit) -> Features:
    """Return the features with an edit's product put into its taste, or taken out."""
    tastes = _tastes(features)
    for name, included in ((edit.add, True), (edit.remove, False)):
        if name:
            tastes = tastes.with_product(
                tastes.position(edit.clause), features.data.item(name), str(name), included
            )
    return features.with_tastes(tastes)


def _clauses_using(model: ClauseModel, bank: str, rules: Rules, name: str) -> np.ndarray:
    """Return a mask of the clauses in `rules` that test the attribute, or family of attributes, `name`."""
    features = model.features
    if bank == "shared":
        encoding, attributes = features.fact_encoding, list[Attribute](features.facts.attributes)
    else:
        encoding, attributes = features.profile_encoding, features.profile.attributes
    is_named = np.array([name in (attribute.name, attribute.family) for attribute in attributes])
    named = is_named[encoding.source]
    hits = np.tile(named, 2)[rules.literals]
    return np.logical_or.reduceat(hits, rules.starts[:-1]) if len(hits) else hits


def summarise_effect(before: pd.DataFrame, after: pd.DataFrame) -> dict[str, float]:
    """Return MAP@12 before and after an edit, and how many lists changed, from two `evaluate_window`s."""
    changed = sum(not np.array_equal(*tops) for tops in zip(before["top"], after["top"]))
    gap = bootstrap_mean(after["map@12"] - before["map@12"], before["customer"])
    return {
        "low": gap["low"],
        "high": gap["high"],
        "before": float(before["map@12"].mean()),
        "after": float(after["map@12"].mean()),
        "customers": len(before),
        "changed": changed,
    }


def list_changes(before: pd.DataFrame, after: pd.DataFrame) -> pd.DataFrame:
    """Return [customer, place, change] for each item that enters a top 12 (1) or leaves it (-1)."""
    rows = [
        (customer, place, change)
        for customer, old, new in zip(before["customer"], map(list, before["top"]), map(list, after["top"]))
        for change, these, those in ((1, new, old), (-1, old, new))
        for place in these
        if place not in those
    ]
    return pd.DataFrame(rows, columns=["customer", "place", "change"], dtype=int)
