"""The methods of a purchase run that make lists, for customers and for an item."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from inspect import signature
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
from whyrec.cluster.client import connect
from whyrec.data.purchase_data import PurchaseData
from whyrec.errors import SettingError, unknown
from whyrec.model import Arrays
from whyrec.purchases.campaigns import batch_lists, policy_effects
from whyrec.purchases.campaigns.policy import AnyPolicy, Policy
from whyrec.purchases.campaigns.shopper_reasons import Voice
from whyrec.purchases.campaigns.shopper_templates import TemplateByKind, Templates
from whyrec.purchases.evaluation.metrics import LIST
from whyrec.purchases.features.inputs import Features
from whyrec.purchases.recommender import Customers, Recommender
from whyrec.runs.config import RunConfig
from whyrec.runs.run import Run
from whyrec.store.datasets import open_purchases
from whyrec.store.exports import check_export, write_parts

VOICES = ("analyst", "shopper", "none")

# From customers' numbers to the parts of their lists.
Lister = Callable[[np.ndarray], Iterator[pd.DataFrame]]


@dataclass
class _Travelling:
    """All that a cluster's worker needs to make lists, with no store. It builds the model once."""

    config: RunConfig
    data: PurchaseData
    context: Arrays
    arrays: Arrays
    build: Callable[[Recommender], Lister]

    @cached_property
    def lister(self) -> Lister:
        return self.build(_recommender(self.config, self.data, self.context, self.arrays))

    def __call__(self, numbers: np.ndarray) -> list[pd.DataFrame]:
        return list(self.lister(numbers))

    def parts(self, numbers: np.ndarray, scheduler: str) -> Iterator[pd.DataFrame]:
        batches = np.split(numbers, range(batch_lists.CUSTOMERS, len(numbers), batch_lists.CUSTOMERS))
        with connect(scheduler) as cluster:
            for parts in cluster.in_order(self, batches):
                yield from parts


def _recommender(config: RunConfig, data: PurchaseData, context: Arrays, arrays: Arrays) -> Recommender:
    features = Features(data, config.protocol.history, context)
    return Recommender(config.purchase_model(config.settings, arrays, features), config.seed)


def _lister(
    top: int,
    day: int,
    exclude_bought: bool,
    policy: Policy | None,
    wording: Templates | None,
    bare: bool,
    recommender: Recommender,
) -> Lister:
    """With no `wording`, the reasons are an analyst's."""
    choose = recommender.chooser(top, exclude_bought, policy)
    speaker = None if wording is None else Voice(recommender.model, policy or Policy(), wording)
    return lambda numbers: batch_lists.with_reasons(
        recommender.model, numbers, day, choose, speaker, recommender.seed, bare
    )


class Listing(Run):
    @cached_property
    def data(self) -> PurchaseData:
        return open_purchases(self.config.dataset)

    @cached_property
    def recommender(self) -> Recommender:
        return _recommender(self.config, self.data, self._arrays("context"), self._arrays("model"))

    @property
    def catalogue(self) -> pd.Index:
        """The items that this run ranks, best seller first."""
        return self.recommender.catalogue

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

        Parameters
        ----------
        customers : str, dict or list of them
            Ids or records. The nth customer, if a record, is called "new n".
        top : int
            The length of each list.
        as_of : date or str, optional
            Use only the purchases before this day. By default all are used.
        exclude_bought : bool
            Leave out what a customer has bought before.
        cascade : bool
            Find the same list by applying the heaviest clauses first. It needs a model with clauses.
        policy : Policy, optional
            The shop's rules for a list.

        Returns
        -------
        DataFrame
            [customer, item, score], best first for each customer.

        Examples
        --------
        >>> run.recommend(["16401", {"purchases": [("22423", "2011-11-20")]}], top=3)
        """
        recommender, people = self.recommender, as_list("customers", customers, Customer)
        histories = recommender.histories(people, as_of)
        if not people:
            return pd.DataFrame({"customer": [], "item": [], "score": []})
        if cascade and policy is None:
            best = recommender.cascade.best(histories, top, exclude_bought)
        else:
            best = recommender.chooser(top, exclude_bought, policy)(histories)
        names = [f"new {n}" if isinstance(one, Mapping) else str(one) for n, one in enumerate(people, 1)]
        return pd.DataFrame(
            {
                "customer": pd.Index(names)[best["row"]],
                "item": self.catalogue[best["place"]],
                "score": best["score"].astype(float),
            }
        )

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

        Parameters
        ----------
        customers : str or list of str, optional
            Their ids. By default, every customer.
        top : int
            The length of each list.
        as_of : date or str, optional
            Use only the purchases before this day. By default all are used.
        exclude_bought : bool
            Leave out what a customer has bought before.
        policy : Policy, optional
            The shop's rules for a list.
        voice : {"analyst", "shopper", "none"}
            Whom the reasons are written for. A shopper's is one sentence that can be sent.
            "none" leaves them out, which is much quicker where they would be sampled.
        templates : dict, optional
            Other wording for a shopper's reasons. docs/weekly-lists.md has the kinds and their fields.
        wide : bool
            Give one row for each customer, [customer, item_1, name_1, reason_1, ...], for a mail merge.
        scheduler : str, optional
            The address of a Dask cluster to spread the customers over. The lists are the same.

        Returns
        -------
        iterator of DataFrame
            [customer, rank, item, name, score, reasons]. Without clauses, the reasons name the two purchases
            that lifted the item most. Imported lists have none.

        Examples
        --------
        >>> pd.concat(run.lists()).to_csv("lists.csv")
        """
        recommender, numbers = self.recommender, np.arange(len(self.data.customers))
        if customers is not None:
            ids = as_list("customers", customers, Customer)
            if any(isinstance(one, Mapping) for one in ids):
                raise SettingError("lists takes customers' ids. For a record, use recommend and reasons.")
            numbers = recommender.numbers(ids)
        if voice not in VOICES:
            raise unknown("voice", voice, VOICES)
        if templates and voice != "shopper":
            raise SettingError("Templates word a shopper's reasons. Choose the voice 'shopper' too.")
        wording = Templates(templates) if voice == "shopper" else None
        build = partial(
            _lister, top, recommender.day(as_of), exclude_bought, policy, wording, voice == "none"
        )
        # It is built here too, so that a mistake or a warning comes at once, and to the caller.
        parts = build(recommender)(numbers)
        if scheduler:
            arrays = recommender.features.arrays, recommender.model.arrays
            parts = _Travelling(self.config, self.data, *arrays, build).parts(numbers, scheduler)
        return (batch_lists.wide(part, top) for part in parts) if wide else parts

    @public
    def write_lists(self, path: FilePath, *, progress: Progress | None = None, **options: Any) -> Path:
        """Write lists to a file, which appears only when it is whole.

        Parameters
        ----------
        path : path
            Ending in .csv or .parquet. In CSV, text that a spreadsheet would run starts with an apostrophe.
        progress : callable, optional
            It is told the stage's name and the share done.
        **options
            The arguments of `lists`.

        Returns
        -------
        Path
            The file.

        Examples
        --------
        >>> run.write_lists("emails.csv", voice="shopper", wide=True)
        """
        check_export(path := Path(path).expanduser())
        for name in options.keys() - (known := signature(self.lists).parameters.keys()):
            raise unknown("option", name, known)
        everyone = options.get("customers") is None
        if not everyone:
            options["customers"] = as_list("customers", options["customers"], Customer)
        total = len(self.data.customers if everyone else options["customers"])

        def reported(parts: Iterator[pd.DataFrame]) -> Iterator[pd.DataFrame]:
            for number, part in enumerate(parts, 1):
                yield part
                (progress or no_progress)("Writing lists", min(1.0, number * batch_lists.CUSTOMERS / total))

        write_parts(path, reported(self.lists(**options)))
        return path

    @public
    def left_out(
        self, customer: Customer, policy: AnyPolicy, top: Count = 12, as_of: Date = None
    ) -> pd.DataFrame:
        """Say why a policy takes items out of a customer's list.

        Parameters
        ----------
        customer : str or dict
            An id, or a record.
        policy : Policy
        top : int
            The length of the list.
        as_of : date or str, optional
            Use only the purchases before this day. By default all are used.

        Returns
        -------
        DataFrame
            [rank, item, name, reason], where `rank` is by score.
        """
        recommender = self.recommender
        return policy_effects.left_out(
            recommender.model, recommender.histories(customer, as_of), recommender.limits(policy, top)
        )

    @public
    def policy_cost(self, policy: AnyPolicy) -> dict[str, float]:
        """Measure what a policy costs in the validation window.

        The model has learned from that window, so read the gap and not the two levels.

        Parameters
        ----------
        policy : Policy

        Returns
        -------
        dict
            MAP@12 "before" and "after", a 95% interval "low" to "high" for the change, and the "customers".
        """
        recommender = self.recommender
        limits = recommender.limits(policy, LIST)
        return policy_effects.cost(
            recommender.model, recommender.validation_window, recommender.validation_cases, limits
        )

    @public
    def prospects(self, item: Id, top: Count = 100, as_of: Date = None) -> pd.DataFrame:
        """List the customers who are most likely to buy an item.

        This predicts purchases. It does not say whom an email would persuade.

        Parameters
        ----------
        item : str
            An item in `catalogue`.
        top : int
            How many customers.
        as_of : date or str, optional
            Use only the purchases before this day. By default all are used.

        Returns
        -------
        DataFrame
            [customer, chance, expected_revenue]. The chance is for the next window, and allows for their not
            coming back. The revenue is for one unit at its usual price, and is NaN where that is unknown.
        """
        place = self.recommender.place(item)
        return self.recommender.chances.prospects(place, top, self.recommender.day(as_of))
