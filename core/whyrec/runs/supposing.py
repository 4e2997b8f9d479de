"""The methods of a purchase run that ask what a change to a customer would do."""

from collections.abc import Collection, Iterable
from typing import Any

import pandas as pd

from whyrec.arguments import NAME, as_list, public
from whyrec.purchases.what_if import counterfactuals, sweeps
from whyrec.purchases.what_if.edits import EDIT, Edit
from whyrec.purchases.workings import Customer
from whyrec.runs.listing import Listing


class Supposing(Listing):
    @public()
    def record(
        self, customer: Customer, edits: Edit | Iterable[Edit] = (), as_of: Any = None
    ) -> dict[str, Any]:
        """Give a customer as a record, which can be passed wherever a customer goes.

        Parameters
        ----------
        customer : str or dict
            An id, or a record.
        edits : Edit or list of Edit
            Changes to make to the record, in order.
        as_of : date or str, optional
            Use only the purchases before this day. By default all are used.

        Returns
        -------
        dict
            Its "attributes" and its "purchases".
        """
        return self.workings.record(customer, as_of).edited(as_list("edits", edits, EDIT)).to_dict()

    @public()
    def counterfactuals(
        self,
        customer: Customer,
        item: str,
        top: int = 1,
        as_of: Any = None,
        *,
        locked: Collection[str] = (),
        count: int = 3,
    ) -> counterfactuals.Answer:
        """Search for the smallest sets of edits that would lift an item in a customer's list.

        Parameters
        ----------
        customer : str or dict
            An id, or a record.
        item : str
            An item in `catalogue`.
        top : int
            The rank that it should reach.
        as_of : date or str, optional
            Use only the purchases before this day. By default all are used.
        locked : list of str
            What must not change: attributes by name, "new purchases", "past purchases" or "the item itself".
        count : int
            The most sets to give.

        Returns
        -------
        Answer
            `options` are the sets, smallest first, and `rank` is the item's before any edit. `minimal` says
            that no smaller set can work, and `proved` is the size up to which every set was tried.
        """
        workings, locks = self.workings, as_list("locked", locked, NAME)
        record, place = workings.record(customer, as_of), workings.place(item)
        return counterfactuals.reach(workings.model, record, place, top, locks, count)

    @public()
    def ties(
        self, customer: Customer, top: int = 12, as_of: Any = None, *, locked: Collection[str] = ()
    ) -> pd.DataFrame:
        """Find neighbours in a customer's list that tie or nearly do, and what would swap them.

        Parameters
        ----------
        customer : str or dict
            An id, or a record.
        top : int
            The length of the list.
        as_of : date or str, optional
            Use only the purchases before this day. By default all are used.
        locked : list of str
            What must not change: attributes by name, "new purchases", "past purchases" or "the item itself".

        Returns
        -------
        DataFrame
            [rank, upper, lower, gap, edit], closest first. `edit` puts `lower` ahead, or is None.
        """
        record, locks = self.workings.record(customer, as_of), as_list("locked", locked, NAME)
        table = counterfactuals.ties(self.workings.model, record, top, locks)
        return table.assign(**{side: self.catalogue[table[side].astype(int)] for side in ("upper", "lower")})

    @public(vary=NAME)
    def sweep(self, customer: Customer, item: str, vary: str, as_of: Any = None) -> pd.DataFrame:
        """Follow an item's score and rank for a customer as one thing varies.

        Parameters
        ----------
        customer : str or dict
            An id, or a record.
        item : str
            An item in `catalogue`.
        vary : str
            "days since bought", "times bought", an attribute of the customer, or the id of a clause, whose
            weight then varies.
        as_of : date or str, optional
            Use only the purchases before this day. By default all are used.

        Returns
        -------
        DataFrame
            [value, score, rank, cause, now]. `cause` is the rule behind a step from the row before, for a
            model with rules. `now` marks the value as it stands.
        """
        workings = self.workings
        return sweeps.sweep(workings.model, workings.record(customer, as_of), workings.place(item), vary)
