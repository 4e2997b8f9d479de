"""The methods of `PurchaseRun` that explain a score, for any model."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from whyrec.arguments import (
    Count,
    Customer,
    Date,
    Id,
    Progress,
    is_one,
    no_progress,
    public,
)
from whyrec.purchases.explain.analyst_sentences import reasons_table
from whyrec.purchases.explain.cohorts import sample_cohorts
from whyrec.purchases.explain.faithfulness import measure_faithfulness
from whyrec.purchases.recommender import Customers
from whyrec.purchases.run.base import PurchaseRunBase

if TYPE_CHECKING:
    import shap


class ExplanationMethods(PurchaseRunBase):
    """Reasons, Shapley values, and the influence of each purchase."""

    @public
    def reasons(self, customer: Customer, item: Id, as_of: Date = None) -> pd.DataFrame:
        """Say in sentences why an item has its score.

        Args:
            customer: An id or a record.
            item: The item to explain.
            as_of: The day of scoring.

        Returns:
            `[reason, contribution]`: at most five lines, most favourable first, and then "everything else"
            if they leave a remainder. They add up to the score.
        """
        return self.recommender.reasons(customer, [item], as_of)[0]

    @public
    def contrast(self, customer: Customer, item: Id, other: Id, as_of: Date = None) -> pd.DataFrame:
        """Say why one item scores more or less than another, from what differs between them.

        Args:
            customer: An id or a record.
            item: The item to explain.
            other: The item to compare it with.
            as_of: The day of scoring.

        Returns:
            `[reason, contribution]`, as from `reasons`. They add up to `item`'s score less `other`'s.
        """
        history = self.recommender.histories(customer, as_of)
        places = self.recommender.place(item), self.recommender.place(other)
        return reasons_table(self.explainer.contrast(history, *places))

    @public
    def explain(self, customer: Customers, item: Id, as_of: Date = None) -> "shap.Explanation":
        """Split an item's score into Shapley values, against a background of 100 customers.

        The values are exact for a model with clauses, and sampled for the others. A plugged-in model has no
        attributes, so its values are the `influences` of the customer's purchases.

        Args:
            customer: An id or a record. A list of them gives a row for each.
            item: The item to explain.
            as_of: The day of scoring.

        Returns:
            A value for each attribute, for `shap.plots`. With the base value they add up to the score.

        Examples:
            >>> explanation = whyrec.train("shop", "card").explain("c001", "i01")
        """
        explanation = self.recommender.attribution(customer, item, as_of).to_shap()
        return explanation[0] if is_one(customer) else explanation

    @public
    def cohorts(self, item: Id, count: Count = 100, as_of: Date = None) -> dict[str, list[str]]:
        """Sample groups of customers to `explain`, such as those who have bought an item.

        Args:
            item: The item to be explained.
            count: The most customers of each group. A smaller sample is the start of a larger one.
            as_of: The day of scoring.

        Returns:
            Customers' ids by the group's name, "Everyone" first.
        """
        return sample_cohorts(self.data, self.data.item(item), self.recommender.day(as_of), count, self.seed)

    @public
    def influences(self, customer: Customer, item: Id, as_of: Date = None) -> pd.DataFrame:
        """Say which of a customer's own purchases lifted an item, in any model.

        The values are exact for `ease`, `buy-again`, `popularity` and a plugin with `influences`. For `als`
        they are implicit's `explain`, which holds the customer's weights fixed and is not the Shapley value.
        Other models use shap's permutation explainer with 16 orders (2 in `lists`, and fewer for a very long
        history).

        Args:
            customer: An id or a record.
            item: The item to explain.
            as_of: The day of scoring.

        Returns:
            `[item, name, contribution]` for each item that they bought, strongest lift first. They add up to
            the score less `attrs["base"]`, the score with no purchases. Unless `attrs["exact"]`, they are
            sampled.
        """
        history, place = self.recommender.histories(customer, as_of), self.recommender.place(item)
        found = self.explainer.influences(history, np.array([place]))
        order = found.strongest(0)
        names = self.data.items["name"].iloc[found.items[order]]
        lifts = found.values[order, 0]
        table = pd.DataFrame({"item": names.index, "name": names.array, "contribution": lifts})
        table.attrs = {"exact": found.exact, "base": float(found.base[0])}
        return table

    @public
    def faithfulness(self, count: Count = 100, *, progress: Progress | None = None) -> pd.DataFrame:
        """Test whether `influences` are true: remove the purchases that they name, and rank again.

        Args:
            count: How many customers to try, among those who bought 10 items or more before the test window.
            progress: A function of the stage's name and the share done.

        Returns:
            `[target, removed, k, fall, low, high, customers]`. `fall` is the mean number of places that their
            "first" or "first new" item drops without the `k` "named", "most recent" or "random" items.
        """
        model = self.recommender.model
        return measure_faithfulness(model, self.explainer, model.task.start, count, progress or no_progress)
