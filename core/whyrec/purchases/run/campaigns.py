"""The methods of `PurchaseRun` that help to plan a campaign."""

from typing import Annotated

import pandas as pd

from whyrec.arguments import (
    Count,
    Customer,
    Date,
    Expected,
    Id,
    Name,
    public,
)
from whyrec.data.dates import day_text
from whyrec.purchases.campaigns import policy_effects, run_changes
from whyrec.purchases.campaigns.policy import AnyPolicy
from whyrec.purchases.campaigns.policy_filter import PolicyFilter
from whyrec.purchases.campaigns.prospects import check_chances
from whyrec.purchases.campaigns.sending import recipients
from whyrec.purchases.run.base import PurchaseRunBase

_AnyPurchaseRun = Annotated[PurchaseRunBase, Expected("a run on purchases", PurchaseRunBase)]


class CampaignMethods(PurchaseRunBase):
    """A policy's effects, changes since an earlier run, prospects, and SQL."""

    @public
    def left_out(
        self,
        customer: Customer,
        policy: AnyPolicy,
        top: Count = 12,
        as_of: Date = None,
        voice: Name = "analyst",
    ) -> pd.DataFrame:
        """Say why a policy takes items out of a customer's list.

        Args:
            customer: An id or a record.
            policy: The shop's rules for a list.
            top: The length of the list.
            as_of: The day of scoring.
            voice: As in `lists`. A shopper's list also lacks what they sent back, or would not buy twice.

        Returns:
            `[rank, item, name, reason]`, where `rank` is by score.
        """
        history = self.recommender.histories(customer, as_of)
        return policy_effects.explain_left_out(self.recommender.model, history, policy, top, voice)

    @public
    def check_policy(self, policy: AnyPolicy, top: Count = 12) -> PolicyFilter:
        """Raise unless a policy can be met with this run's catalogue.

        Args:
            policy: The shop's rules for a list.
            top: The length of the list.

        Returns:
            An object with `allowed`, a mask of the catalogue, and `warnings`. They name the items that
            cannot be checked, and end with any `shortfall`, which says that lists are short.
        """
        return PolicyFilter(policy, self.data, self.recommender.features.catalogue, top)

    @public
    def policy_cost(self, policy: AnyPolicy, voice: Name = "analyst") -> dict[str, float]:
        """Measure what a policy costs in the validation window.

        The model has learned from that window, so read the gap and not the two levels.

        Args:
            policy: The shop's rules for a list.
            voice: As in `lists`. For "shopper", both figures leave out what a shopper is never offered.

        Returns:
            MAP@12 `before` and `after`, the change's 95% interval `low` to `high`, and the `customers`.
        """
        window, cases = self.recommender.validation_window, self.recommender.validation_cases
        return policy_effects.measure_cost(self.recommender.model, window, cases, policy, voice)

    @public
    def changes_since(self, earlier: _AnyPurchaseRun, customer: Id) -> pd.DataFrame:
        """Say why one customer's list has moved since an earlier run, without comparing everyone's.

        Args:
            earlier: A run of the same model, `card` or `tsetlin`, on an earlier version of the dataset.
            customer: An id.

        Returns:
            The `customer` table of `whyrec.changes`.
        """
        return run_changes.customer_changes(earlier.recommender.model, self.recommender.model, str(customer))

    @public
    def prospects(self, item: Id, top: Count = 100, as_of: Date = None) -> pd.DataFrame:
        """List the customers who are most likely to buy an item.

        This predicts purchases. It does not say whom an email would persuade. The chance is that of coming
        back, times that of then buying the item, from the score, the customer's activity and the item's
        sales. It is fitted on the last three windows that the model learned from, and takes the next window
        to be as busy as the newest. Those who have unsubscribed or are suppressed are left out.

        Args:
            item: The item to sell.
            top: How many customers.
            as_of: The day of scoring.

        Returns:
            `[customer, chance, expected_revenue]`. The chance is for the next window, and allows for their
            not coming back. The revenue is for one unit at its usual price, or NaN where that is unknown.
        """
        place = self.recommender.place(item)
        groups = recipients.groups_of(self.data, None)
        barred = groups.index[groups == recipients.SUPPRESSED]
        table = self.recommender.chances.prospects(place, top + len(barred), self.recommender.day(as_of))
        return table[~table["customer"].isin(barred)][:top].reset_index(drop=True)

    @public
    def calibration(self) -> pd.DataFrame:
        """Check the chances of `prospects` against the test window. A final run gives its twin's.

        Returns:
            `[tenth, pairs, predicted, observed, low, high, top, holds]`. The first rows are each `tenth` of a
            sample of the pairs of a customer and an item, least likely first. The last are the `top` 1,000,
            100 and 10 prospects of the 20 recent best sellers, and have no `tenth`. The 95% interval is for
            `observed`. A row `holds` if `predicted` is inside it, or within a factor of 1.5 of `observed`.
        """
        recommender = self.twin.recommender
        return check_chances(recommender.chances, recommender.model.task)

    @public
    def to_sql(self, dialect: Name = "duckdb", as_of: Date = None) -> str:
        """Write a `card` or `tsetlin` run as one query, which gives `[customer, item, score]` without whyrec.

        The query reads `purchases` (customer, item, date) and `items` (item, then the attributes). If a rule
        asks about an attribute of the customer, it also reads `customers`. Attributes have the names and
        values that they have in whyrec. The query merges a day's repeats, and applies no policy.

        Args:
            dialect: "duckdb", "postgres", "sqlite" or "mysql".
            as_of: The day of scoring. By default, the day after the table's last purchase.

        Returns:
            The query, with a comment for each line of the card, or each shared rule.
        """
        from whyrec.purchases.campaigns.sql.query import to_sql

        day = None if as_of is None else day_text(self.recommender.day(as_of))
        return to_sql(self.recommender.model, dialect, day)
