"""`PurchaseRun`, the public face of a model trained on purchases. Each method calls its topic's folder."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
import pandas as pd

from whyrec.arguments import (
    Count,
    Customer,
    Date,
    Expected,
    FilePath,
    Flag,
    Id,
    Name,
    Progress,
    Text,
    as_list,
    is_one,
    no_progress,
    public,
    where,
)
from whyrec.data.dates import day_date, day_text
from whyrec.data.purchase_data import PurchaseData
from whyrec.data.time_windows import PredictionTask
from whyrec.errors import SettingError, StoreError, unknown
from whyrec.model import Arrays
from whyrec.purchases.campaigns import batch_lists, policy_effects, run_changes
from whyrec.purchases.campaigns.policy import AnyPolicy
from whyrec.purchases.campaigns.policy_filter import PolicyFilter, make_chooser
from whyrec.purchases.campaigns.prospects import check_chances
from whyrec.purchases.campaigns.sending import recipients
from whyrec.purchases.campaigns.sending.freshness import check_stock_age
from whyrec.purchases.campaigns.shopper_reasons import TemplateByKind
from whyrec.purchases.evaluation import group_audit, metrics, validation
from whyrec.purchases.evaluation.ablation import ablation
from whyrec.purchases.evaluation.overview import Overview
from whyrec.purchases.explain.clauses.evidence import Evidence
from whyrec.purchases.explain.clauses.item_clauses import ItemClauses
from whyrec.purchases.explain.clauses.tastes import TasteDetails, literal_table
from whyrec.purchases.explain.cohorts import sample_cohorts
from whyrec.purchases.explain.explainer import Explainer
from whyrec.purchases.explain.faithfulness import measure_faithfulness
from whyrec.purchases.features.inputs import Features
from whyrec.purchases.models.base import PurchaseModel
from whyrec.purchases.models.clause_model import ClauseModel, require_clauses
from whyrec.purchases.models.points.card import Card
from whyrec.purchases.recommender import Customers, Recommender
from whyrec.purchases.what_if import clause_edits, counterfactuals, sweeps
from whyrec.purchases.what_if.clause_edits import CheckedClauseEdit, ClauseEdit
from whyrec.purchases.what_if.customer_edits import CheckedEdit, Edit
from whyrec.purchases.what_if.session import WhatIf
from whyrec.runs.config import REWEIGHT, RunConfig
from whyrec.runs.manifest import read_manifest
from whyrec.runs.run import Run
from whyrec.store.datasets import open_purchases
from whyrec.store.exports import check_export, write_parts
from whyrec.store.runs import read_table

if TYPE_CHECKING:
    import shap

_IS_PURCHASE_RUN: Any = Annotated[Any, where(lambda value: isinstance(value, PurchaseRun))]
_AnyPurchaseRun = Annotated["PurchaseRun", Expected("a run on purchases", _IS_PURCHASE_RUN)]


def _build_model(config: RunConfig, data: PurchaseData, context: Arrays, arrays: Arrays) -> PurchaseModel:
    """Rebuild a fitted model from the arrays of its features (`context`) and its own."""
    return config.model_class(config.settings, arrays, Features(data, config.protocol.history, context))


class PurchaseRun(Run):
    """A model trained on purchases, as `whyrec.train` returns it.

    A `customer` is an id, or a record: `{"attributes": {name: value}, "purchases": [(item, date), ...]}`.
    An `item` is an id in `catalogue`. Wherever a list of customers or edits goes, a single one will do.

    `as_of` is a date, and only the purchases before it are used. None means all of them. A date after the
    data's end ages the purchases, and leaves the items' sales as they stood at the end. A customer with no
    history gets the items that sales alone rank first. With no `as_of`, a record that goes past the data's
    end, such as one with today's basket, is scored on the day after its last purchase.

    Examples:
        >>> run = whyrec.train("shop", "card")
        >>> best = run.recommend("c001", top=3)
        >>> reasons = run.reasons("c001", best["item"][0])
    """

    # Set on a preview, whose stored test figures are those of the unedited model.
    _tests_itself = False

    @cached_property
    def data(self) -> PurchaseData:
        """The version of the dataset that this run was trained on."""
        return open_purchases(self.config.dataset)

    @cached_property
    def recommender(self) -> Recommender:
        """The fitted model, addressed by the dataset's ids. It is not public."""
        model = _build_model(self.config, self.data, self._arrays("context"), self._arrays("model"))
        return Recommender(model, self.seed)

    @property
    def catalogue(self) -> pd.Index:
        """The items that this run ranks, best seller first."""
        return self.recommender.catalogue

    @cached_property
    def sales_share(self) -> pd.Series:
        """Each catalogue item's share of all the shop's sales in the newest window."""
        sold = self.data.sales(self.recommender.model.task.start, self.data.last_day + 1)
        return pd.Series(sold[self.recommender.features.catalogue] / sold.sum(), self.catalogue)

    @property
    def explainer(self) -> Explainer:
        """Its explainer, whose `basis` says what the reasons name, and `exact` what is not sampled."""
        return self.recommender.explainer

    @property
    def has_clauses(self) -> bool:
        """Whether its score is a sum of rules that can be read and edited."""
        return issubclass(self.config.model_class, ClauseModel)

    @property
    def has_attributes(self) -> bool:
        """Whether its model reads attributes, and not only the purchases themselves."""
        return bool(self.recommender.features.attributes)

    @property
    def has_card(self) -> bool:
        """Whether its shared rules are the lines of a card."""
        return self.model == Card.name

    @property
    def has_tastes(self) -> bool:
        """Whether it has learned any tastes."""
        return self.has_clauses and self.recommender.features.has_tastes

    @property
    def test_start(self) -> pd.Timestamp:
        """The first day of the test window, which is the first that the model has not seen."""
        return day_date(PredictionTask.test(self.data, self.config.protocol).start)

    @property
    def unavailable(self) -> str:
        """The reason why the run has only its figures here, such as an absent plugin. Usually empty."""
        return self.recommender.model.unavailable if self.config.model_class.origin else ""

    @property
    def refuses_edits(self) -> str:
        """The reason why the run cannot explain, or score an edited customer, as imported lists cannot."""
        return self.recommender.model.refuses_edits

    @property
    def imported(self) -> dict[str, Any]:
        """The `as_of` of imported lists, the `columns` read, and `counts` of what was missing."""
        origin = self.config.model_class.origin
        return {key: origin[key] for key in ("as_of", "columns", "counts") if self.config.is_imported}

    @property
    def warnings(self) -> list[str]:
        """Reasons not to trust this run, in sentences. `train` also logs them.

        A run has one if it learned no rule, had no test case, or was behind `buy-again` or `popularity` in
        validation.
        """
        model_class = self.config.model_class
        found = list(self.recommender.model.limits) if model_class.origin else []
        if self.has_clauses and not self.trained:
            found.append(
                f"{model_class.label} learned no rule from this data, so every item scores 0. "
                "A longer window may give it more to learn from."
            )
        if not self.manifest.cases:
            found.append("No returning customer bought in the test window, so the run has no scores.")
        if self.trained and not self.config.edits:
            found += validation.baseline_warnings(model_class.label, self.manifest.validation)
        return found + validation.retrain_warnings(self.manifest.validation)

    # Test figures

    @cached_property
    def cases(self) -> pd.DataFrame:
        """A row for each customer in the test window."""
        if self._tests_itself:
            return metrics.evaluate_test(self.recommender.model)
        return read_table(self.path, "cases")

    @property
    def metrics(self) -> dict[str, float]:
        """Each metric's value in the test window."""
        if self._tests_itself:
            return metrics.summarise(self.cases, len(self.catalogue))
        return self.manifest.metrics

    @property
    def validation_scores(self) -> dict[str, float]:
        """The "map@12" of this run, and that of "buy-again", in the validation window, if it had one."""
        return self.manifest.validation

    @property
    def twin(self) -> "PurchaseRun":
        """The held-out run whose test figures a `final=True` run has. Any other run is its own twin."""
        if not self.manifest.twin:
            return self
        if not (path := self.path.with_name(self.manifest.twin)).exists():
            raise StoreError("This run's held-out twin has been deleted. Train it again, without 'final'.")
        manifest = read_manifest(path)
        return PurchaseRun(path, replace(self.config.twin, edits=manifest.config.edits), manifest)

    @public
    def evaluate(self) -> pd.DataFrame:
        """Return the test metrics with 95% intervals, from resampling the customers.

        Returns:
            `[value, low, high, cases]`, with a row for each metric that is a mean.
        """
        return metrics.report(self.cases)

    @public
    def audit(self, attribute: Name = "buyers") -> pd.DataFrame:
        """Return the test quality for each group of customers. A final run gives its twin's.

        Args:
            attribute: An attribute of the customers, whose numbers are cut into about four bands. Or
                "buyers": a new one had made one visit, and a light one up to the median of the others. Or
                "taste", for those who have each of a `tsetlin` run's 30 largest tastes. These groups overlap.

        Returns:
            `[group, customers, map@12, low, high, coverage, best_sellers, small]`. `coverage` is the share
            of the catalogue in the group's lists, and `best_sellers` the share of their lists that its top
            tenth takes. A group of under 30 is `small`, and one of under 5 gets the interval 0 to 1.
        """
        task = PredictionTask.test(self.data, self.config.protocol)
        size = len(self.catalogue if self.config.user_edits and not self.config.is_final else task.catalogue)
        if attribute == group_audit.TASTE and attribute not in self.data.customers and self.has_tastes:
            features = self.twin.recommender.features
            return group_audit.audit(group_audit.by_taste(features, self.cases, task.start), size)
        return group_audit.audit(group_audit.by_attribute(self.data, self.cases, task.start, attribute), size)

    @public
    def ablation(self) -> pd.DataFrame:
        """Test a `tsetlin` or `card` run without each of its parts. A final run gives its twin's figures.

        A part's rules are muted, and the others keep their points.

        Returns:
            `[part, map@12, first_time_map@12]`. The first `part` is "nothing", for the whole model. The
            others are "tastes" or "product rules", "habits", "sales" and "categories", if the run has any.
            Each metric also has columns that end in `_low` and `_high` for its 95% interval, `_customers`,
            and `_gain` for what the part adds, with `_gain_low` and `_gain_high` from paired resamples.

        Examples:
            >>> parts = whyrec.train("shop", "tsetlin").ablation()
        """
        return ablation(self.twin.recommender.model, self.twin.cases)

    # Lists

    @public
    def recommend(
        self,
        customers: Customers,
        top: Count = 12,
        as_of: Date = None,
        *,
        exclude_bought: Flag = False,
        cascade: Flag = False,
        policy: AnyPolicy | None = None,
    ) -> pd.DataFrame:
        """Rank the catalogue for some customers.

        Args:
            customers: Ids or records. The nth customer, if a record, is called "new n".
            top: The length of each list.
            as_of: The day of scoring.
            exclude_bought: Leave out what a customer has bought before.
            cascade: Find the same list without testing every clause, as `card` and `tsetlin` always do. The
                model must have clauses.
            policy: The shop's rules for a list. A customer whom it suppresses or holds out gets none.

        Returns:
            `[customer, item, score]`, best first for each customer.

        Examples:
            >>> run = whyrec.train("shop", "card")
            >>> lists = run.recommend(["c001", {"purchases": [("i01", "2024-03-01")]}], top=3)
        """
        people = as_list("customers", customers, Customer)
        groups = self.recommender.histories_by_day(people, as_of)
        if not people:
            return pd.DataFrame({"customer": [], "item": [], "score": []})
        if cascade and policy is None:
            choose: Callable[..., pd.DataFrame] = self.recommender.cascade.best
            parts = [choose(histories, top, exclude_bought) for _, histories in groups]
        else:
            choose = make_chooser(self.recommender.model, top, exclude_bought, policy)
            parts = [choose(histories) for _, histories in groups]
        best = pd.concat(part.assign(row=rows[part["row"]]) for part, (rows, _) in zip(parts, groups))
        best = best.sort_values("row", kind="stable", ignore_index=True)
        names = [f"new {n}" if isinstance(one, Mapping) else str(one) for n, one in enumerate(people, 1)]
        if policy:
            is_known = np.array([not isinstance(one, Mapping) for one in people])
            held = recipients.held_back_by(policy, self.data.customers.index)
            is_held = is_known & pd.Index(names).isin(self.data.customers.index[held])
            best = best[~is_held[best["row"]]].reset_index(drop=True)
        owners, items = pd.Index(names)[best["row"]], self.catalogue[best["place"]]
        return pd.DataFrame({"customer": owners, "item": items, "score": best["score"].astype(float)})

    @public
    def repeats_and_new(
        self, customer: Customer, top: Count = 3, as_of: Date = None, *, among: Iterable[str] | None = None
    ) -> dict[str, pd.DataFrame]:
        """Split a customer's ranking into what they have bought before and what is new to them.

        Args:
            customer: An id or a record.
            top: The most items in each part.
            as_of: The day of scoring.
            among: The only items to rank. By default, the catalogue.

        Returns:
            `[item, rank, score]` under "Buy again" and under "New to them". An empty part is left out.
        """
        items = None if among is None else pd.Series(as_list("among", among, Id), dtype=str)
        return self.recommender.repeats_and_new(customer, top, as_of, items)

    @public
    def lists(
        self,
        customers: str | int | Iterable[str | int] | None = None,
        top: Count = 12,
        as_of: Date = None,
        *,
        exclude_bought: Flag = False,
        policy: AnyPolicy | None = None,
        voice: Name = "analyst",
        templates: TemplateByKind | None = None,
        wide: Flag = False,
        scheduler: Text | None = None,
    ) -> Iterator[pd.DataFrame]:
        """Make many customers' lists, some thousands of customers at a time.

        Whatever the policy, nobody gets a list who has unsubscribed, or whom the saved policy suppresses.

        Args:
            customers: Their ids. By default, every customer.
            top: The length of each list.
            as_of: The day of scoring.
            exclude_bought: Leave out what a customer has bought before.
            policy: The shop's rules for a list.
            voice: Whom the reasons are for: "analyst", or "shopper" for one sentence that can be sent.
                "none" leaves them out, which is much quicker where they would be sampled.
            templates: Other wording for a shopper's reasons, by their kind.
            wide: Give one row for each customer, `[customer, item_1, name_1, reason_1, ...]`.
            scheduler: The address of a Dask cluster to spread the customers over. The lists are the same.

        Returns:
            Tables of `[customer, rank, item, name, score, reasons]`. Without clauses, the reasons name the
            two purchases that lifted the item most. Imported lists have none.

        Examples:
            >>> for table in whyrec.train("shop", "card").lists(top=3):
            ...     reasons = table["reasons"]
        """
        model, named = self.recommender.model, None
        if customers is not None:
            ids = as_list("customers", customers, Customer)
            if any(isinstance(one, Mapping) for one in ids):
                raise SettingError("lists takes customers' ids. For a record, use recommend and reasons.")
            named = self.recommender.numbers(ids)
        numbers = recipients.keep_recipients(self.data, policy, named)
        day, top = self.recommender.day(as_of), batch_lists.longest_list(top, len(self.catalogue))
        options = batch_lists.ListOptions(top, day, exclude_bought, policy, voice, templates, self.seed)
        # This is prepared even for a cluster, so that a mistake or a warning comes at once, to the caller.
        parts = batch_lists.ListMaker(model, options)(numbers)
        if scheduler:
            build = partial(_build_model, self.config, self.data, model.features.arrays, model.arrays)
            parts = batch_lists.lists_on_cluster(build, options, numbers, scheduler)
        return (batch_lists.wide(part, top) for part in parts) if wide else parts

    @public
    def write_lists(
        self, path: FilePath, *, record: Flag = True, progress: Progress | None = None, **options: Any
    ) -> Path:
        """Write `lists` to a file, which appears only when it is whole.

        Args:
            path: A .csv or .parquet file. In CSV, text that a spreadsheet would run gains an apostrophe.
            record: Record who is in the policy's control group, for `whyrec.lift`. Pass False for a file that
                will not be sent. Lists for some customers only, or for a past day, are never recorded.
            progress: A function of the stage's name and the share done.
            **options: The arguments of `lists`.

        Returns:
            The file's path.

        Examples:
            >>> path = whyrec.train("shop", "card").write_lists("emails.csv", voice="shopper", wide=True)
        """

        def finish() -> None:
            policy, is_past = (
                options.get("policy"),
                self.recommender.day(options.get("as_of")) <= self.data.last_day,
            )
            is_mailing = policy and (policy.control or options.get("voice") == "shopper")
            if record and policy and is_mailing and options.get("customers") is None and not is_past:
                recipients.record_groups(self.data, policy)

        target, total = Path(path).expanduser(), len(self.data.customers)
        return batch_lists.write_lists(target, self.lists, options, total, progress or no_progress, finish)

    @public
    def goes_with(
        self, items: Id | Iterable[Id], top: Count = 6, as_of: Date = None, *, policy: AnyPolicy | None = None
    ) -> pd.DataFrame:
        """List what goes with one product, for its page, or with the products of a basket.

        The block comes from what shared a basket, what the products are like, and what sells now. It needs no
        customer, and is the same for every model with this catalogue.

        Args:
            items: One id or several, which may never have sold. An empty basket gets what sells now.
            top: The length of the block.
            as_of: The day of scoring.
            policy: The shop's rules for a list. Those about a customer do not apply.

        Returns:
            `[item, name, score, reason]`, best first, without `items` themselves. Reasons are for shoppers.

        Examples:
            >>> block = whyrec.train("shop", "card").goes_with(["i01", "i04"], top=3)
        """
        basket = sorted({self.data.item(item) for item in as_list("items", items, Id)})
        return next(self.recommender.goes_with(as_of).blocks([basket], top, policy)).drop(columns="basket")

    @public
    def write_goes_with(
        self,
        path: FilePath,
        top: Count = 6,
        as_of: Date = None,
        *,
        policy: AnyPolicy | None = None,
        progress: Progress | None = None,
    ) -> Path:
        """Write every product's `goes_with` block to a file, which appears only when it is whole.

        The columns are `[product, rank, item, name, score, reason]`. A product that the policy rules out,
        such as one that is out of stock, still has its own block.

        Args:
            path: A .csv or .parquet file. In CSV, text that a spreadsheet would run gains an apostrophe.
            top: The length of each block.
            as_of: The day of scoring.
            policy: The shop's rules for a list.
            progress: A function of the stage's name and the share done.

        Returns:
            The file's path.

        Examples:
            >>> path = whyrec.train("shop", "card").write_goes_with("blocks.csv")
        """
        check_export(target := Path(path).expanduser())
        check_stock_age(policy)
        write_parts(
            target, self.recommender.goes_with(as_of).every_block(top, policy, progress or no_progress)
        )
        return target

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

    # Explanations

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
        return self.recommender.contrast(customer, item, other, as_of)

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
        return self.recommender.influences(customer, item, as_of)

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

    # Tastes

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

    # Rules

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
        if customer is None:
            return self.recommender.card()[["line", "band", "points"]]
        if item is None:
            raise SettingError("A customer's bands depend on the item. Name the item too.")
        return self.recommender.card(customer, item, as_of)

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
        return self.recommender.shared_rules(rules)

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

    # What if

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
    def preview(self, edits: ClauseEdit | Iterable[ClauseEdit]) -> "PurchaseRun":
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
        edited = PurchaseRun(self.path, config, self.manifest)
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
