"""The methods of `PurchaseRun` that rank the catalogue, for customers or for a product's page."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from whyrec.arguments import (
    Count,
    Customer,
    Date,
    FilePath,
    Flag,
    Id,
    Name,
    Progress,
    Text,
    as_list,
    no_progress,
    public,
)
from whyrec.errors import SettingError
from whyrec.purchases.campaigns import batch_lists
from whyrec.purchases.campaigns.policy import AnyPolicy
from whyrec.purchases.campaigns.policy_filter import make_chooser
from whyrec.purchases.campaigns.sending import recipients
from whyrec.purchases.campaigns.sending.freshness import check_stock_age
from whyrec.purchases.campaigns.shopper_reasons import TemplateByKind
from whyrec.purchases.models import ranking
from whyrec.purchases.recommender import Customers
from whyrec.purchases.run.base import PurchaseRunBase, build_model
from whyrec.store.exports import check_export, write_parts


class ListMethods(PurchaseRunBase):
    """One customer's list, everyone's lists, and product blocks."""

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
        items = self.catalogue if among is None else pd.Index(as_list("among", among, Id), dtype=str)
        model, history = self.recommender.model, self.recommender.histories(customer, as_of)
        best = ranking.best(model, history, len(self.catalogue), exclude_bought=False)
        best = best[self.catalogue[best["place"]].isin(items)].reset_index(drop=True)
        table = pd.DataFrame(
            {"item": self.catalogue[best["place"]], "rank": best.index + 1, "score": best["score"]}
        )
        is_repeat = np.isin(best["place"], model.features.bought_before(history).indices)
        lists = {"Buy again": table[is_repeat][:top], "New to them": table[~is_repeat][:top]}
        return {heading: rows for heading, rows in lists.items() if len(rows)}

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
            build = partial(build_model, self.config, self.data, model.features.arrays, model.arrays)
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

        Each item gets the true reason that added most to its score. "Often bought with X" takes at least 5 of
        X's baskets, and 5% of them. "Also bought with X" takes one, and "Similar to X" a cosine of 0.4
        between their names and attributes. A best seller is among the 50 that sold best in the last 14 days,
        and in the best quarter. Any other item is "From our range". No reason names an excluded product.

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
