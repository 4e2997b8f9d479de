"""The methods of a purchase run that explain a score, or spell out its rules."""

from typing import TYPE_CHECKING

import pandas as pd

from whyrec.arguments import Count, Customer, Date, Id, Name, Progress, is_one, no_progress, public
from whyrec.data.dates import day_text
from whyrec.purchases.evaluation import validation
from whyrec.purchases.explain.bought import faithfulness
from whyrec.purchases.explain.card import sheet
from whyrec.purchases.listing import Listing
from whyrec.purchases.recommender import Customers

if TYPE_CHECKING:
    import shap


class Explaining(Listing):
    @public
    def explain(self, customer: Customers, item: Id, as_of: Date = None) -> "shap.Explanation":
        """Split an item's score into Shapley values, against a background of 100 customers.

        They are exact for a model with clauses, and sampled for the others. A plugged-in model has no
        attributes, so for it these are the `influences` of the customer's purchases.

        Parameters
        ----------
        customer : str, dict or list of them
            Ids or records. A list gives a row for each.
        item : str
            An item in `catalogue`.
        as_of : date or str, optional
            Use only the purchases before this day. By default all are used.

        Returns
        -------
        shap.Explanation
            A value for each attribute. With the base value they add up to the score.

        Examples
        --------
        >>> shap.plots.waterfall(run.explain("16401", "22383"))
        """
        explanation = self.recommender.attribution(customer, item, as_of).to_shap()
        return explanation[0] if is_one(customer) else explanation

    @public
    def reasons(self, customer: Customer, item: Id, as_of: Date = None) -> pd.DataFrame:
        """Say in sentences why an item has its score.

        Parameters
        ----------
        customer : str or dict
            An id, or a record.
        item : str
            An item in `catalogue`.
        as_of : date or str, optional
            Use only the purchases before this day. By default all are used.

        Returns
        -------
        DataFrame
            [reason, contribution]: at most five lines, most favourable first, and then "everything else" if
            they leave a remainder. They add up to the score.
        """
        return self.recommender.reasons(customer, [item], as_of)[0]

    @public
    def contrast(self, customer: Customer, item: Id, other: Id, as_of: Date = None) -> pd.DataFrame:
        """Say why one item scores more or less than another, from what differs between them.

        Parameters
        ----------
        customer : str or dict
            An id, or a record.
        item, other : str
            Items in `catalogue`.
        as_of : date or str, optional
            Use only the purchases before this day. By default all are used.

        Returns
        -------
        DataFrame
            [reason, contribution], as from `reasons`. They add up to `item`'s score less `other`'s.
        """
        return self.recommender.contrast(customer, item, other, as_of)

    @public
    def influences(self, customer: Customer, item: Id, as_of: Date = None) -> pd.DataFrame:
        """Say which of a customer's own purchases lifted an item, in any model.

        Parameters
        ----------
        customer : str or dict
            An id, or a record.
        item : str
            An item in `catalogue`.
        as_of : date or str, optional
            Use only the purchases before this day. By default all are used.

        Returns
        -------
        DataFrame
            [item, name, contribution] for each item that they bought, strongest lift first. They add up to
            the score less `attrs["base"]`, its score with no purchases. Unless `attrs["exact"]`, they are
            sampled.
        """
        return self.recommender.influences(customer, item, as_of)

    @public
    def faithfulness(self, count: Count = 100, *, progress: Progress | None = None) -> pd.DataFrame:
        """Test whether `influences` are true: remove the purchases that they name, and rank again.

        Parameters
        ----------
        count : int
            How many customers to try, among those who had bought 10 items or more before the test window.
        progress : callable, optional
            It is told each stage's name and the share done.

        Returns
        -------
        DataFrame
            [target, removed, k, fall, low, high, customers]. `fall` is the mean number of places that their
            "first" or "first new" item drops without the `k` "named", "most recent" or "random" items.
        """
        model = self.recommender.model
        return faithfulness.measure(model, model.task.start, count, self.seed, progress or no_progress)

    @public
    def card(self) -> pd.DataFrame:
        """Give the points of a `card` run. An item's own rules are in `clauses`.

        Returns
        -------
        DataFrame
            [line, band, points]. A score is the points of one band from each line, plus those of the item's
            own rules that fire.

        Examples
        --------
        >>> whyrec.train("giftshop", "card", lines=5).card()
        """
        return sheet(self.recommender.model)[["line", "band", "points"]]

    @public
    def to_sql(self, dialect: Name = "duckdb", as_of: Date = None) -> str:
        """Write a `card` or `tsetlin` run as one query, which gives [customer, item, score] without whyrec.

        It reads `purchases` [customer, item, date] and `items` [item, then the attributes]. If a rule asks
        about an attribute of the customer, it also reads `customers`.

        Parameters
        ----------
        dialect : str
            One of SQLGlot's, such as "postgres" or "bigquery". Only DuckDB and PostgreSQL have been tested.
        as_of : date or str, optional
            Use only the purchases before this day. By default it is the day after the table's last purchase.

        Returns
        -------
        str
            The query, with a comment for each line of the card, or each shared rule.
        """
        from whyrec.purchases.campaigns.sql.query import to_sql

        return to_sql(
            self.recommender.model, dialect, None if as_of is None else day_text(self.recommender.day(as_of))
        )

    @public
    def rule_path(self) -> pd.DataFrame:
        """Show what fewer shared rules would cost a `tsetlin` run. Other runs have no rows.

        Returns
        -------
        DataFrame
            [rules, kept, map@12]. Training with that value of `rules` gives a model of `kept` shared rules.
            `map@12` is on the validation window, from the fit that did not see it.
        """
        return validation.path(self.recommender.model, self.manifest.validation)

    @public
    def clauses(self, item: Id, customer: Customer | None = None, as_of: Date = None) -> pd.DataFrame:
        """List the clauses that score an item, heaviest first in each bank.

        Parameters
        ----------
        item : str
            An item in `catalogue`.
        customer : str or dict, optional
            An id or a record to try the clauses on.
        as_of : date or str, optional
            Use only the purchases before this day. By default all are used.

        Returns
        -------
        DataFrame
            [clause, bank, weight, conditions, text]. With a customer there are also `fires`, and `failing`:
            the conditions that they do not meet. The weights of those that fire add up to the score.
        """
        history = None if customer is None else self.recommender.histories(customer, as_of)
        return self.recommender.clauses(item).table(history)
