"""A trained purchase model: the public face of `Workings`."""

from collections.abc import Collection, Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pandas as pd

from whyrec.arguments import ANYTHING, ID, NAME, Progress, as_list, is_one, public, quietly
from whyrec.data.dates import day_date, day_text
from whyrec.errors import SettingError, StoreError
from whyrec.purchases.evaluation import audits, metrics, validation
from whyrec.purchases.explain.bought import faithfulness
from whyrec.purchases.explain.card import sheet
from whyrec.purchases.explain.evidence import Evidence
from whyrec.purchases.explain.overview import Overview
from whyrec.purchases.features.protocol import Task
from whyrec.purchases.what_if import clause_edits, counterfactuals, sweeps
from whyrec.purchases.what_if.clause_edits import CLAUSE_EDIT, ClauseEdit
from whyrec.purchases.what_if.edits import EDIT, Edit
from whyrec.purchases.workings import Customer, Customers, Workings
from whyrec.runs.listing import Listing
from whyrec.runs.manifest import manifest_in
from whyrec.runs.recipe import REWEIGHT

if TYPE_CHECKING:
    import shap


class PurchaseRun(Listing):
    """A model trained on purchases, as `whyrec.train` gives it.

    A customer is an id, or a record: `{"attributes": {name: value}, "purchases": [(item, date), ...]}`.
    Its methods are public. `workings` is not: it is for whyrec's own pages and commands.
    """

    @property
    def test_start(self) -> pd.Timestamp:
        """The first day of the test window: the `as_of` from which the model has not seen what follows."""
        return day_date(Task.test(self.data, self.recipe.protocol).start)

    @property
    def unavailable(self) -> str:
        return self.workings.model.unavailable if self.recipe.model_class.origin else ""

    @property
    def imported(self) -> dict[str, Any]:
        """For imported lists: their `as_of`, the `columns` read, and `counts` of what was missing."""
        model = self.recipe.model_class
        return {key: model.origin[key] for key in ("as_of", "columns", "counts") if model.is_lists}

    @property
    def warnings(self) -> list[str]:
        """Reasons not to trust this run, in sentences. It usually has none."""
        model_class = self.recipe.purchase_model
        found = list(self.workings.model.limits) if model_class.reads_tables else []
        if model_class.has_clauses and not self.trained:
            found.append(
                f"{model_class.label} learned no rule from this data, so every item scores 0. "
                "A longer window may give it more to learn from."
            )
        if not self.manifest.cases:
            found.append("No returning customer bought in the test window, so the run has no scores.")
        if self.trained and not self.recipe.edits:
            found += validation.behind(model_class.label, self.manifest.validation)
        return found + validation.outgrown(self.manifest.validation)

    @property
    def twin(self) -> "PurchaseRun":
        """The run whose test figures this one has: itself, or a final run's held-out twin."""
        if not self.manifest.twin:
            return self
        if not (path := self.path.with_name(self.manifest.twin)).exists():
            raise StoreError("This run's held-out twin has been deleted. Train it again, without 'final'.")
        return PurchaseRun(path, manifest_in(path))

    @cached_property
    def overview(self) -> Overview:
        """The Tsetlin paper's tables about a whole model."""
        self._check_held_out()
        return Overview(self.workings.model, self.cases)

    def _check_held_out(self) -> None:
        if self.recipe.is_final:
            raise SettingError(
                "A final run has learned from the test window, so nothing is left to check its rules on. "
                "Use its held-out twin: the same model without 'final'."
            )

    @public(customer=ANYTHING)
    def explain(self, customer: Customers, item: str, as_of: Any = None) -> "shap.Explanation":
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
        explanation = self.workings.attribution(customer, item, as_of).to_shap()
        return explanation[0] if is_one(customer) else explanation

    @public()
    def reasons(self, customer: Customer, item: str, as_of: Any = None) -> pd.DataFrame:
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
        return self.workings.reasons(customer, [item], as_of)[0]

    @public(other=ID)
    def contrast(self, customer: Customer, item: str, other: str, as_of: Any = None) -> pd.DataFrame:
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
        return self.workings.contrast(customer, item, other, as_of)

    @public()
    def influences(self, customer: Customer, item: str, as_of: Any = None) -> pd.DataFrame:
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
        return self.workings.influences(customer, item, as_of)

    @public()
    def faithfulness(self, count: int = 100, *, progress: Progress | None = None) -> pd.DataFrame:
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
        model = self.workings.model
        return faithfulness.measure(model, model.task.start, count, self.seed, progress or quietly)

    @public()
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
        return sheet(self.workings.model)[["line", "band", "points"]]

    @public(dialect=NAME)
    def to_sql(self, dialect: str = "duckdb", as_of: Any = None) -> str:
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
        from whyrec.purchases.lists.sql.query import to_sql

        return to_sql(
            self.workings.model, dialect, None if as_of is None else day_text(self.workings.day(as_of))
        )

    @public()
    def rule_path(self) -> pd.DataFrame:
        """Show what fewer shared rules would cost a `tsetlin` run. Other runs have no rows.

        Returns
        -------
        DataFrame
            [rules, kept, map@12]. Training with that value of `rules` gives a model of `kept` shared rules.
            `map@12` is on the validation window, from the fit that did not see it.
        """
        return validation.path(self.workings.model, self.manifest.validation)

    @public()
    def clauses(self, item: str, customer: Customer | None = None, as_of: Any = None) -> pd.DataFrame:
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
        history = None if customer is None else self.workings.histories(customer, as_of)
        return self.workings.clauses(item).table(history)

    @public()
    def evidence(self, item: str) -> Evidence:
        """See how each of an item's clauses fared in the test window, which the model never saw.

        Parameters
        ----------
        item : str
            An item in `catalogue`.

        Returns
        -------
        Evidence
            Its `table` has each clause's coverage, buying rate and lift.
        """
        self._check_held_out()
        return self.workings.evidence(item)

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

    @public()
    def preview(self, edits: ClauseEdit | Iterable[ClauseEdit]) -> "PurchaseRun":
        """Try some clause edits, in memory only.

        Parameters
        ----------
        edits : ClauseEdit or list of ClauseEdit
            They are made in order.

        Returns
        -------
        PurchaseRun
            The edited run, with its own metrics. `whyrec.edit_clauses` stores one, under the same id.
        """
        return _Preview(self, as_list("edits", edits, CLAUSE_EDIT))

    @public()
    def effect(self, edits: ClauseEdit | Iterable[ClauseEdit]) -> dict[str, float]:
        """Measure what some clause edits do to everyone, in the validation window.

        The final model also learned from that window, so this leans in favour of no edit.

        Parameters
        ----------
        edits : ClauseEdit or list of ClauseEdit

        Returns
        -------
        dict
            MAP@12 "before" and "after", the number of "customers", and how many of their lists "changed".
        """
        edited = self.preview(edits).workings.model
        after = metrics.judge_window(edited, self.workings.validation_window)
        return clause_edits.effect(self.workings.validation_cases, after)

    @public()
    def affected(self, edits: ClauseEdit | Iterable[ClauseEdit]) -> pd.DataFrame:
        """List what some clause edits put into and take out of each top 12, in the validation window.

        Parameters
        ----------
        edits : ClauseEdit or list of ClauseEdit

        Returns
        -------
        DataFrame
            [customer, item, change], where `change` is 1 for an item that enters and -1 for one that leaves.
        """
        after = metrics.judge_window(self.preview(edits).workings.model, self.workings.validation_window)
        table = clause_edits.affected(self.workings.validation_cases, after)
        customers, items = self.data.customers.index[table["customer"]], self.catalogue[table["place"]]
        return pd.DataFrame({"customer": customers, "item": items, "change": table["change"]})

    @public()
    def evaluate(self) -> pd.DataFrame:
        """Give the test metrics with 95% intervals, from resampling the customers.

        Returns
        -------
        DataFrame
            [value, low, high, cases], with a row for each metric that is a mean.
        """
        return metrics.report(self.cases)

    @public()
    def audit(self, attribute: str = "buyers") -> pd.DataFrame:
        """Give the test quality for each group of customers. A final run gives its twin's.

        Parameters
        ----------
        attribute : str
            An attribute of the customers, or "buyers" for new, light and heavy ones.

        Returns
        -------
        DataFrame
            [group, customers, map@12, low, high, coverage, best_sellers, small]. `coverage` is the share of
            the catalogue in the group's lists, and `best_sellers` the share of their lists that its top tenth
            takes. A group of under 30 is `small`.
        """
        task = Task.test(self.data, self.recipe.protocol)
        size = len(self.catalogue if self.recipe.user_edits and not self.recipe.is_final else task.catalogue)
        return audits.audit(self.data, self.cases, size, task.start, attribute)

    @public()
    def calibration(self) -> pd.DataFrame:
        """Check the chances of `prospects` against the test window. A final run gives its twin's.

        Returns
        -------
        DataFrame
            [tenth, pairs, predicted, observed, low, high], for each tenth of the pairs of a customer and an
            item, least likely first. The 95% interval is for `observed`.
        """
        workings = self.twin.workings
        return workings.chances.calibration(workings.model.task)


class _Preview(PurchaseRun):
    """An edited run that is not stored. It has its original's cost and history, and is tested when asked."""

    def __init__(self, original: PurchaseRun, edits: list[ClauseEdit]) -> None:
        workings = original.workings
        model = clause_edits.apply(workings.model.clause_model, edits, workings.place)
        super().__init__(original.path, original.manifest)
        self.recipe = original.recipe.after(*((REWEIGHT, *clause_edits.as_stored(edit)) for edit in edits))
        self.id = f"{self.recipe.key}-{self.device}"
        self.data, self.workings = original.data, Workings(model, self.seed)
        if self.recipe.is_final:
            self.cases = original.cases

    @cached_property
    def cases(self) -> pd.DataFrame:
        return metrics.judge_test(self.workings.model)

    @property
    def metrics(self) -> dict[str, float]:
        if self.recipe.is_final:
            return self.manifest.metrics
        return metrics.summarise(self.cases, len(self.catalogue))
