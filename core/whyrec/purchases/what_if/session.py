"""One customer in one model, with the questions that the What if page asks about them."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from whyrec.purchases.explain.clauses.item_clauses import Clause, ItemClauses
from whyrec.purchases.models.base import PurchaseModel
from whyrec.purchases.what_if import candidate_edits, suggestions
from whyrec.purchases.what_if.customer_edits import Edit
from whyrec.purchases.what_if.customer_record import CustomerRecord, as_histories, score_records
from whyrec.purchases.what_if.suggestions import Obstacles, WaysToLift


@dataclass(frozen=True)
class WhatIf:
    """One customer, perhaps edited, as one run sees them. `run.what_if` returns it.

    Attributes:
        record: The customer's attributes and purchases. `record.to_dict()` goes wherever a customer does.
    """

    record: CustomerRecord
    _model: PurchaseModel
    _place: Callable[[str], int]
    _clauses: Callable[[str], ItemClauses]

    @property
    def lockable(self) -> list[str]:
        """The names of all that a search can be told to leave unchanged."""
        return candidate_edits.lockable(self.record.data)

    def edited(self, edits: Iterable[Edit]) -> "WhatIf":
        """Return the same customer after some more edits."""
        return replace(self, record=self.record.edited(edits))

    def ranking(self) -> pd.DataFrame:
        """Return `[item, score]` for the whole catalogue, best first."""
        scores = score_records(self._model, [self.record])[0]
        order = np.argsort(-scores, kind="stable")
        items = self.record.data.items.index[self._model.features.catalogue[order]]
        return pd.DataFrame({"item": items, "score": scores[order]})

    def suggest_edits(self) -> list[Edit]:
        """Return up to three edits that each change the top of the customer's list."""
        return suggestions.suggest_edits(self._model, self.record)

    def ways_to_lift(self, item: str, top: int, locked: Collection[str] = ()) -> WaysToLift:
        """Search for sets of edits that put an item in the `top`, the most realistic first."""
        return suggestions.find_ways_to_lift(self._model, self.record, self._place(item), top, locked)

    def obstacles(self, item: str) -> Obstacles:
        """Return the rules that most hold an item back."""
        return suggestions.find_obstacles(self._clauses(item), self.record)

    def fired_clauses(self, item: str) -> list[Clause]:
        """Return those of an item's clauses that fire for the customer."""
        item_clauses = self._clauses(item)
        fired = item_clauses.fired(as_histories([self.record]))
        return [item_clauses.clauses[index] for index in np.flatnonzero(fired)]

    def attribute_values(self, item: str) -> np.ndarray:
        """Return the customer's value of each attribute that an item's clauses can test."""
        return self._clauses(item).values(as_histories([self.record]))[0]

    def attributes_in_use(self, item: str) -> list[str]:
        """Return the attributes that an item's clauses test, each of which a `ClauseEdit` can mute."""
        used = [condition.about for clause in self._clauses(item).clauses for condition in clause.conditions]
        return list(dict.fromkeys([*(about.family for about in used), *(about.name for about in used)]))
