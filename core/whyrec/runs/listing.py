"""The methods of a purchase run that make lists, for customers and for an item."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from inspect import signature
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from whyrec.arguments import CUSTOMER, FLAG, NAME, Progress, as_list, public, quietly
from whyrec.data.library import open_purchases
from whyrec.data.purchase_data import PurchaseData
from whyrec.errors import SettingError, unknown
from whyrec.model import Arrays
from whyrec.purchases.evaluation.metrics import LIST
from whyrec.purchases.features.inputs import Features
from whyrec.purchases.lists import effects, tables
from whyrec.purchases.lists.policy import POLICY, Policy
from whyrec.purchases.lists.shoppers import Voice
from whyrec.purchases.lists.templates import TEMPLATES, Templates
from whyrec.purchases.workings import Customer, Customers, Workings
from whyrec.runs.cluster import connect
from whyrec.runs.recipe import Recipe
from whyrec.runs.run import Run
from whyrec.storage.exports import check_export, write_parts

VOICES = ("analyst", "shopper", "none")

# From customers' numbers to the parts of their lists.
Lister = Callable[[np.ndarray], Iterator[pd.DataFrame]]


@dataclass
class _Travelling:
    """All that a cluster's worker needs to make lists, with no store. It builds the model once."""

    recipe: Recipe
    data: PurchaseData
    context: Arrays
    arrays: Arrays
    build: Callable[[Workings], Lister]

    @cached_property
    def lister(self) -> Lister:
        return self.build(_workings(self.recipe, self.data, self.context, self.arrays))

    def __call__(self, numbers: np.ndarray) -> list[pd.DataFrame]:
        return list(self.lister(numbers))

    def parts(self, numbers: np.ndarray, scheduler: str) -> Iterator[pd.DataFrame]:
        batches = np.split(numbers, range(tables.CUSTOMERS, len(numbers), tables.CUSTOMERS))
        with connect(scheduler) as cluster:
            for parts in cluster.in_order(self, batches):
                yield from parts


def _workings(recipe: Recipe, data: PurchaseData, context: Arrays, arrays: Arrays) -> Workings:
    features = Features(data, recipe.protocol.history, context)
    return Workings(recipe.purchase_model(recipe.settings, arrays, features), recipe.seed)


def _lister(
    top: int,
    day: int,
    exclude_bought: bool,
    policy: Policy | None,
    wording: Templates | None,
    bare: bool,
    workings: Workings,
) -> Lister:
    """With no `wording`, the reasons are an analyst's."""
    choose = workings.chooser(top, exclude_bought, policy)
    speaker = None if wording is None else Voice(workings.model, policy or Policy(), wording)
    return lambda numbers: tables.with_reasons(
        workings.model, numbers, day, choose, speaker, workings.seed, bare
    )


class Listing(Run):
    @cached_property
    def data(self) -> PurchaseData:
        return open_purchases(self.recipe.dataset)

    @cached_property
    def workings(self) -> Workings:
        return _workings(self.recipe, self.data, self._arrays("context"), self._arrays("model"))

    @property
    def catalogue(self) -> pd.Index:
        """The items that this run ranks, best seller first."""
        return self.workings.catalogue

    @public(policy=POLICY)
    def recommend(
        self,
        customers: Customers,
        top: int = 12,
        as_of: Any = None,
        *,
        exclude_bought: bool = False,
        cascade: bool = False,
        policy: Policy | None = None,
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
        workings, people = self.workings, as_list("customers", customers, CUSTOMER)
        histories = workings.histories(people, as_of)
        if not people:
            return pd.DataFrame({"customer": [], "item": [], "score": []})
        if cascade and policy is None:
            best = workings.cascade.best(histories, top, exclude_bought)
        else:
            best = workings.chooser(top, exclude_bought, policy)(histories)
        names = [f"new {n}" if isinstance(one, Mapping) else str(one) for n, one in enumerate(people, 1)]
        return pd.DataFrame(
            {
                "customer": pd.Index(names)[best["row"]],
                "item": self.catalogue[best["place"]],
                "score": best["score"].astype(float),
            }
        )

    @public(policy=POLICY, voice=NAME, templates=TEMPLATES, wide=FLAG)
    def lists(
        self,
        customers: str | int | Iterable[str | int] | None = None,
        top: int = 12,
        as_of: Any = None,
        *,
        exclude_bought: bool = False,
        policy: Policy | None = None,
        voice: str = "analyst",
        templates: Mapping[str, str] | None = None,
        wide: bool = False,
        scheduler: str | None = None,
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
        workings, numbers = self.workings, np.arange(len(self.data.customers))
        if customers is not None:
            ids = as_list("customers", customers, CUSTOMER)
            if any(isinstance(one, Mapping) for one in ids):
                raise SettingError("lists takes customers' ids. For a record, use recommend and reasons.")
            numbers = workings.numbers(ids)
        if voice not in VOICES:
            raise unknown("voice", voice, VOICES)
        if templates and voice != "shopper":
            raise SettingError("Templates word a shopper's reasons. Choose the voice 'shopper' too.")
        wording = Templates(templates) if voice == "shopper" else None
        build = partial(_lister, top, workings.day(as_of), exclude_bought, policy, wording, voice == "none")
        # It is built here too, so that a mistake or a warning comes at once, and to the caller.
        parts = build(workings)(numbers)
        if scheduler:
            arrays = workings.features.arrays, workings.model.arrays
            parts = _Travelling(self.recipe, self.data, *arrays, build).parts(numbers, scheduler)
        return (tables.wide(part, top) for part in parts) if wide else parts

    @public()
    def write_lists(self, path: str | Path, *, progress: Progress | None = None, **options: Any) -> Path:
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
            options["customers"] = as_list("customers", options["customers"], CUSTOMER)
        total = len(self.data.customers if everyone else options["customers"])

        def reported(parts: Iterator[pd.DataFrame]) -> Iterator[pd.DataFrame]:
            for number, part in enumerate(parts, 1):
                yield part
                (progress or quietly)("Writing lists", min(1.0, number * tables.CUSTOMERS / total))

        write_parts(path, reported(self.lists(**options)))
        return path

    @public(policy=POLICY)
    def left_out(self, customer: Customer, policy: Policy, top: int = 12, as_of: Any = None) -> pd.DataFrame:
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
        workings = self.workings
        return effects.left_out(
            workings.model, workings.histories(customer, as_of), workings.limits(policy, top)
        )

    @public(policy=POLICY)
    def policy_cost(self, policy: Policy) -> dict[str, float]:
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
        workings = self.workings
        limits = workings.limits(policy, LIST)
        return effects.cost(workings.model, workings.validation_window, workings.validation_cases, limits)

    @public()
    def prospects(self, item: str, top: int = 100, as_of: Any = None) -> pd.DataFrame:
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
        place = self.workings.place(item)
        return self.workings.chances.prospects(place, top, self.workings.day(as_of))
