"""The methods of `PurchaseRun` that show what a model with clauses has learned."""

from functools import cached_property

import pandas as pd

from whyrec.arguments import (
    Count,
    Customer,
    Date,
    Id,
    Name,
    public,
)
from whyrec.errors import SettingError, unknown
from whyrec.purchases.evaluation import validation
from whyrec.purchases.evaluation.overview import Overview
from whyrec.purchases.explain.clauses.card import card_table
from whyrec.purchases.explain.clauses.evidence import Evidence
from whyrec.purchases.explain.clauses.item_clauses import ItemClauses
from whyrec.purchases.explain.clauses.tastes import TasteDetails, literal_table
from whyrec.purchases.models.clause_model import require_clauses
from whyrec.purchases.models.points.card import Card
from whyrec.purchases.run.base import PurchaseRunBase


class RuleMethods(PurchaseRunBase):
    """Tastes, the card, clauses, and their evidence."""

    @public
    def tastes(self, customer: Customer | None = None, as_of: Date = None) -> pd.DataFrame:
        """List the tastes that a `tsetlin` run's machine has learned.

        A customer has a taste if they have bought any of its products.

        Args:
            customer: An id or a record, to list only the tastes that they have.
            as_of: The day before which purchases count.

        Returns:
            `[taste, label, products, customers, share]`, largest first. `products` is a list of ids, and
            `customers` is how many have the taste. With a customer there is also `because`, the ids of their
            own purchases of it, and the taste with most comes first.

        Examples:
            >>> largest = whyrec.train("shop", "tsetlin").tastes().head(10)
        """
        tastes = self.recommender.tastes(as_of)
        if customer is None:
            return tastes.table.sort_values("customers", ascending=False, kind="stable", ignore_index=True)
        return tastes.of_customer(self.recommender.histories(customer, as_of)).reset_index(drop=True)

    @public
    def taste(self, taste: Name, as_of: Date = None) -> TasteDetails:
        """Describe one taste: its products, who has it, what it lifts, and how that held up in the test.

        Args:
            taste: Its id, such as "T3".
            as_of: The day before which purchases count.

        Returns:
            An object with a table for each.
        """
        test = None if self.config.is_final else self.recommender.test_window
        return self.recommender.tastes(as_of).details(taste, test)

    @cached_property
    def taste_literals(self) -> pd.DataFrame:
        """The cells of the tastes' inclusion heatmap: `[examples, taste, literal, kind, depth]`.

        `depth` is how firmly an automaton includes its literal, up to 127. The rows without `examples` are
        the model's own. The others are snapshots from after so many examples, before strays were pruned.
        """
        return literal_table(self.recommender.with_tastes)

    @public
    def card(
        self, customer: Customer | None = None, item: Id | None = None, as_of: Date = None
    ) -> pd.DataFrame:
        """Return the points of a `card` run. An item's own rules are in `clauses`.

        Args:
            customer: An id or a record, whose bands are to be marked.
            item: The item to score for that customer.
            as_of: The day of scoring.

        Returns:
            `[line, band, points]`. A score is the points of one band from each line, plus those of the
            item's own rules that fire. With a customer there are also each line's `meaning`, their `value`,
            and `lit`, which marks their band.

        Examples:
            >>> points = whyrec.train("shop", "card").card()
        """
        model = self.recommender.model
        if not isinstance(model, Card) or (bands := model.bands) is None:
            raise SettingError(f"{model.name!r} has no card. Use 'card'.")
        if customer is None:
            return card_table(model, bands)[["line", "band", "points"]]
        if item is None:
            raise SettingError("A customer's bands depend on the item. Name the item too.")
        return card_table(
            model, bands, self.recommender.histories(customer, as_of), self.recommender.place(item)
        )

    @public
    def clauses(self, item: Id, customer: Customer | None = None, as_of: Date = None) -> pd.DataFrame:
        """List the clauses that score an item, heaviest first in each bank.

        Args:
            item: The item that they score.
            customer: An id or a record to try the clauses on.
            as_of: The day of scoring.

        Returns:
            `[clause, bank, weight, conditions, text]`. With a customer there are also `fires`, and `failing`:
            the conditions that they do not meet. The weights of those that fire add up to the score.
        """
        history = None if customer is None else self.recommender.histories(customer, as_of)
        return self.recommender.clauses(item).table(history)

    @public
    def item_clauses(self, item: Id) -> ItemClauses:
        """Return the clauses that score an item as objects, condition by condition.

        Args:
            item: The item that they score.

        Returns:
            An object with the `clauses`, in the order of `run.clauses`, and the inclusion heatmap's `grid`.
        """
        return self.recommender.clauses(item)

    @public
    def shared_rules(self, rules: Count) -> pd.DataFrame:
        """List the shared rules of one of the shorter models in `rule_path`.

        Args:
            rules: A value from the `rules` column of `rule_path`.

        Returns:
            `[clause, weight, text]`, heaviest first.
        """
        if rules not in (sizes := self.rule_path()["rules"].tolist()):
            raise unknown("number of rules", rules, map(str, sizes))
        table = ItemClauses(require_clauses(self.recommender.model).shorter[rules], 0).table()
        return table.loc[table["bank"] == "shared", ["clause", "weight", "text"]]

    @public
    def rule_path(self) -> pd.DataFrame:
        """Show what fewer shared rules would cost a `tsetlin` run. Other runs have no rows.

        Returns:
            `[rules, kept, map@12]`. Training with that value of `rules` gives a model of `kept` shared rules.
            `map@12` is on the validation window, from the fit that did not see it.
        """
        return validation.rule_path(self.recommender.model, self.manifest.validation)

    @public
    def evidence(self, item: Id) -> Evidence:
        """Check an item's clauses against the test window, which the model never saw.

        Args:
            item: The item that the clauses score.

        Returns:
            An object whose `table` has each clause's `coverage`, the share of customers that it fires for,
            and `lift`, how often they bought the item against the base rate.
        """
        self._require_held_out()
        return self.recommender.evidence(item)

    @cached_property
    def overview(self) -> Overview:
        """The Tsetlin paper's tables about a whole model.

        They are `literal_counts`, `inclusions` and `inclusion_by_kind`, or for an `mlp` run `first_layer`.
        """
        self._require_held_out()
        return Overview(self.recommender.model, self.cases)

    def _require_held_out(self) -> None:
        if self.config.is_final:
            raise SettingError(
                "A final run has learned from the test window, so nothing is left to check its rules on. "
                "Use its held-out twin: the same model without 'final'."
            )
