"""The methods of `PurchaseRun` that try out edits, to a customer or to a rule."""

from collections.abc import Collection, Iterable
from typing import Any, Self

import pandas as pd

from whyrec.arguments import (
    Count,
    Customer,
    Date,
    Id,
    Name,
    as_list,
    public,
)
from whyrec.purchases.evaluation import metrics
from whyrec.purchases.models.clause_model import require_clauses
from whyrec.purchases.recommender import Recommender
from whyrec.purchases.run.base import PurchaseRunBase
from whyrec.purchases.what_if import clause_edits, counterfactuals, sweeps
from whyrec.purchases.what_if.clause_edits import CheckedClauseEdit, ClauseEdit
from whyrec.purchases.what_if.customer_edits import CheckedEdit, Edit
from whyrec.purchases.what_if.session import WhatIf
from whyrec.runs.config import REWEIGHT


class WhatIfMethods(PurchaseRunBase):
    """Edited records, counterfactuals, sweeps, and previews of clause edits."""

    @public
    def record(
        self, customer: Customer, edits: Edit | Iterable[Edit] = (), as_of: Date = None
    ) -> dict[str, Any]:
        """Return a customer as a record, which can be passed wherever a customer goes.

        Args:
            customer: An id or a record.
            edits: Changes to make to the record, in order.
            as_of: The day of scoring.

        Returns:
            The record's "attributes" and "purchases".
        """
        return self.recommender.record(customer, as_of).edited(as_list("edits", edits, CheckedEdit)).to_dict()

    @public
    def what_if(self, customer: Customer, as_of: Date = None) -> WhatIf:
        """Open a customer for editing, as the What if page does.

        Args:
            customer: An id or a record.
            as_of: The day of scoring.

        Returns:
            An object that ranks the catalogue for them, takes edits, and suggests some.
        """
        record = self.recommender.record(customer, as_of)
        return WhatIf(record, self.recommender.model, self.recommender.place, self.recommender.clauses)

    @public
    def counterfactuals(
        self,
        customer: Customer,
        item: Id,
        top: Count = 1,
        as_of: Date = None,
        *,
        locked: Collection[str] = (),
        count: Count = 3,
    ) -> counterfactuals.Counterfactuals:
        """Search for the smallest sets of edits that would lift an item in a customer's list.

        The search scores at most about 3,000 sets, of up to 6 of these edits:

        - set an attribute of the customer, or give a recent purchase one of the item's attributes;
        - add the item 1, 8, 15 or 30 days ago, or yesterday one of 8 items that go with it;
        - move the item's last purchase to yesterday, or remove a recent purchase or a rival's;
        - in a model without clauses, forget one of the 8 items that most favour the item's rivals.

        Args:
            customer: An id or a record.
            item: The item to lift.
            top: The rank that it should reach.
            as_of: The day of scoring.
            locked: What must not change: attributes, "new purchases", "past purchases" or "the item itself".
            count: The most sets to give.

        Returns:
            The sets that were found, and what the search proved.
        """
        locks = as_list("locked", locked, Name)
        record, place = self.recommender.record(customer, as_of), self.recommender.place(item)
        return counterfactuals.find_counterfactuals(self.recommender.model, record, place, top, locks, count)

    @public
    def ties(
        self, customer: Customer, top: Count = 12, as_of: Date = None, *, locked: Collection[str] = ()
    ) -> pd.DataFrame:
        """Find neighbours in a customer's list that tie or nearly do, and an edit that would swap them.

        Two neighbours nearly tie when their gap is under 3% of the spread of the list's scores.

        Args:
            customer: An id or a record.
            top: The length of the list.
            as_of: The day of scoring.
            locked: What must not change, as for `counterfactuals`.

        Returns:
            `[rank, upper, lower, gap, edit]`, closest first. `edit` puts `lower` ahead, or is None.
        """
        record, locks = self.recommender.record(customer, as_of), as_list("locked", locked, Name)
        table = counterfactuals.find_ties(self.recommender.model, record, top, locks)
        return table.assign(**{side: self.catalogue[table[side].astype(int)] for side in ("upper", "lower")})

    @public
    def sweep(self, customer: Customer, item: Id, vary: Name, as_of: Date = None) -> pd.DataFrame:
        """Follow an item's score and rank for a customer as one thing varies.

        Args:
            customer: An id or a record.
            item: The item to follow.
            vary: "days since bought" runs from 1 to 200. "times bought" runs from 0 to 20: their earliest
                purchases go first, and further ones are put on their other visits. An attribute of the
                customer takes its commonest values or its quantiles. A clause's id runs its weight from -1 to
                3 times what it is.
            as_of: The day of scoring.

        Returns:
            `[value, score, rank, cause, now]`. `cause` is the rule behind a step from the row before, for a
            model with rules. `now` marks the value as it stands.
        """
        record, place = self.recommender.record(customer, as_of), self.recommender.place(item)
        return sweeps.sweep(self.recommender.model, record, place, vary)

    @public
    def preview(self, edits: ClauseEdit | Iterable[ClauseEdit]) -> Self:
        """Try some clause edits, in memory only.

        Args:
            edits: The edits, which are made in order.

        Returns:
            The edited run, with its own metrics, and this run's cost and history. `whyrec.edit_clauses`
            stores one, under the same id.
        """
        edits = as_list("edits", edits, CheckedClauseEdit)
        unedited = require_clauses(self.recommender.model)
        model = clause_edits.apply_clause_edits(unedited, edits, self.recommender.place)
        config = self.config.after(*((REWEIGHT, *clause_edits.stored_fields(edit)) for edit in edits))
        edited = type(self)(self.path, config, self.manifest)
        edited.id = f"{edited.config.key}-{self.device}"
        edited.data, edited.recommender = self.data, Recommender(model, self.seed)
        edited._tests_itself = not self.config.is_final
        return edited

    @public
    def effect(self, edits: ClauseEdit | Iterable[ClauseEdit]) -> dict[str, float]:
        """Measure what some clause edits do to everyone's lists, in the validation window.

        The final model also learned from that window, so this leans in favour of no edit.

        Args:
            edits: The edits, which are made in order.

        Returns:
            MAP@12 `before` and `after`, the `low` and `high` of the change's 95% interval, the number of
            `customers`, and how many of their lists `changed`.
        """
        return clause_edits.summarise_effect(*self._validation_cases(edits))

    @public
    def affected(self, edits: ClauseEdit | Iterable[ClauseEdit]) -> pd.DataFrame:
        """List what some clause edits put into and take out of each top 12, in the validation window.

        Args:
            edits: The edits, which are made in order.

        Returns:
            `[customer, item, change]`. `change` is 1 for an item that enters, and -1 for one that leaves.
        """
        table = clause_edits.list_changes(*self._validation_cases(edits))
        customers, items = self.data.customers.index[table["customer"]], self.catalogue[table["place"]]
        return pd.DataFrame({"customer": customers, "item": items, "change": table["change"]})

    def _validation_cases(self, edits: ClauseEdit | Iterable[ClauseEdit]) -> tuple[pd.DataFrame, ...]:
        """Evaluate the validation window before and after some clause edits."""
        model = self.preview(edits).recommender.model
        after = metrics.evaluate_window(model, self.recommender.validation_window)
        return self.recommender.validation_cases, after
