"""The methods of a purchase run that ask what a change to a customer would do."""

from collections.abc import Collection, Iterable
from typing import Any

import pandas as pd

from whyrec.arguments import Count, Customer, Date, Id, Name, as_list, public
from whyrec.purchases.listing import Listing
from whyrec.purchases.what_if import counterfactuals, sweeps
from whyrec.purchases.what_if.customer_edits import CheckedEdit, Edit


class Supposing(Listing):
    @public
    def record(
        self, customer: Customer, edits: Edit | Iterable[Edit] = (), as_of: Date = None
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
        return self.recommender.record(customer, as_of).edited(as_list("edits", edits, CheckedEdit)).to_dict()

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
        recommender, locks = self.recommender, as_list("locked", locked, Name)
        record, place = recommender.record(customer, as_of), recommender.place(item)
        return counterfactuals.reach(recommender.model, record, place, top, locks, count)

    @public
    def ties(
        self, customer: Customer, top: Count = 12, as_of: Date = None, *, locked: Collection[str] = ()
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
        record, locks = self.recommender.record(customer, as_of), as_list("locked", locked, Name)
        table = counterfactuals.ties(self.recommender.model, record, top, locks)
        return table.assign(**{side: self.catalogue[table[side].astype(int)] for side in ("upper", "lower")})

    @public
    def sweep(self, customer: Customer, item: Id, vary: Name, as_of: Date = None) -> pd.DataFrame:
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
        recommender = self.recommender
        return sweeps.sweep(
            recommender.model, recommender.record(customer, as_of), recommender.place(item), vary
        )
