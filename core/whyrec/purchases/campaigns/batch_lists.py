"""Many customers' lists with their reasons: made here or on a Dask cluster, and written to a file."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from inspect import signature
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from whyrec.arguments import Count, Customer, Progress, as_list, check
from whyrec.cluster.client import connect
from whyrec.data.purchase_data import PurchaseData
from whyrec.errors import SettingError, unknown
from whyrec.purchases.campaigns.policy import Policy, check_length
from whyrec.purchases.campaigns.policy_filter import Barred, make_chooser
from whyrec.purchases.campaigns.rule_lines import RuleLines
from whyrec.purchases.campaigns.sending.freshness import check_stock_age
from whyrec.purchases.campaigns.shopper_exclusions import never_offered
from whyrec.purchases.campaigns.shopper_reasons import ShopperWording, Templates
from whyrec.purchases.explain.analyst_sentences import list_line
from whyrec.purchases.features.histories import Histories
from whyrec.purchases.models.base import PurchaseModel
from whyrec.purchases.models.clause_model import ClauseModel
from whyrec.store.exports import check_export, write_parts

CUSTOMERS = 5000
VOICES = ("analyst", "shopper", "none")
# Longer lists are made for fewer customers at a time. A mail merge has columns for so many, even if empty.
_USUAL_TOP = 100
_NO_LISTS = pd.DataFrame(np.zeros((0, 3), int), columns=["row", "place", "score"])


def check_layout(top: int, voice: str, templates: Mapping[str, str] | None, policy: Policy | None) -> None:
    """Raise unless lists can be made in this way, whatever the model and the data."""
    check("top", top, Count)
    if voice not in VOICES:
        raise unknown("voice", voice, VOICES)
    if templates and voice != "shopper":
        raise SettingError("Templates word a shopper's reasons. Choose the voice 'shopper' too.")
    check_length(policy or Policy(), top)
    check_stock_age(policy)


def barred_in(voice: str, data: PurchaseData, policy: Policy | None) -> Barred | None:
    """Return what lists in this voice leave out beside the policy's own limits, if anything."""
    if voice not in VOICES:
        raise unknown("voice", voice, VOICES)
    offer_owned = bool(policy and policy.offer_owned)
    return partial(never_offered, data, offer_owned=offer_owned) if voice == "shopper" else None


def longest_list(top: int, catalogue: int) -> int:
    """Return `top`, cut down where it is far beyond what a catalogue of this size can fill."""
    return min(top, max(catalogue, _USUAL_TOP))


@dataclass(frozen=True)
class ListOptions:
    """The arguments of `run.lists` that shape each list, with the run's seed."""

    top: int
    day: int
    exclude_bought: bool
    policy: Policy | None
    voice: str
    templates: Mapping[str, str] | None
    seed: int

    def __post_init__(self) -> None:
        check_layout(self.top, self.voice, self.templates, self.policy)

    def batches(self, customers: np.ndarray) -> list[np.ndarray]:
        """Split the customers into those whose lists are made at once. There is always a first batch."""
        size = max(1, CUSTOMERS * _USUAL_TOP // max(self.top, _USUAL_TOP))
        return np.split(customers, range(size, len(customers), size))


class ListMaker:
    """Makes one model's lists. A faulty policy or template raises at once, before any list is asked for."""

    def __init__(self, model: PurchaseModel, options: ListOptions) -> None:
        self.model, self.options = model, options
        self.wording: ShopperWording | RuleLines | None = None
        templates = Templates(options.templates) if options.voice == "shopper" else None
        barred = barred_in(options.voice, model.features.data, options.policy)
        self.choose = make_chooser(model, options.top, options.exclude_bought, options.policy, barred)
        if templates:
            self.wording = ShopperWording(model, options.policy or Policy(), templates)
        elif options.voice == "analyst" and isinstance(model, ClauseModel) and model.features.has_basket:
            self.wording = RuleLines(model)

    def __call__(self, customers: np.ndarray) -> Iterator[pd.DataFrame]:
        """Yield some customers' lists a batch at a time, as [customer, rank, item, name, score, reasons]."""
        data, catalogue = self.model.features.data, self.model.features.catalogue
        for batch in self.options.batches(customers):
            histories = Histories.before(data, batch, self.options.day)
            best = self.choose(histories) if len(batch) else _NO_LISTS
            rows, places = best["row"].to_numpy(), best["place"].to_numpy()
            owners, names = batch[best["row"]], data.items["name"].iloc[catalogue[best["place"]]]
            table = pd.DataFrame(
                {
                    "customer": data.customers.index[owners],
                    "rank": best.groupby("row").cumcount() + 1,
                    "item": names.index,
                    "name": names.array,
                    "score": best["score"].astype(float),
                }
            )
            if not self.model.refuses_edits and self.options.voice != "none":
                table["reasons"] = pd.array(
                    self._reasons(histories, rows, places) if len(rows) else [], "str"
                )
            yield table

    def _reasons(self, histories: Histories, rows: np.ndarray, places: np.ndarray) -> list[str]:
        if self.wording:
            return self.wording.sentences(histories, rows, places)
        explanations = self.model.explainer(self.options.seed).explain_lists(histories, rows, places)
        return list(map(list_line, explanations))


@dataclass
class _ListTask:
    """All that a worker needs to make lists, with no store. Each worker builds the model once."""

    build_model: Callable[[], PurchaseModel]
    options: ListOptions

    @cached_property
    def list_maker(self) -> ListMaker:
        return ListMaker(self.build_model(), self.options)

    def __call__(self, customers: np.ndarray) -> list[pd.DataFrame]:
        return list(self.list_maker(customers))


def lists_on_cluster(
    build_model: Callable[[], PurchaseModel], options: ListOptions, customers: np.ndarray, scheduler: str
) -> Iterator[pd.DataFrame]:
    """Yield the customers' lists in order, each batch made by a worker of the cluster at `scheduler`."""
    with connect(scheduler) as cluster:
        for parts in cluster.in_order(_ListTask(build_model, options), options.batches(customers)):
            yield from parts


def wide(table: pd.DataFrame, top: int) -> pd.DataFrame:
    """Reshape lists for a mail merge, to one row of [customer, item_1, name_1, reason_1, ...] each."""
    # A customer who was asked for twice gets two rows.
    table = table.rename(columns={"reasons": "reason"}).assign(row=(table["rank"] == 1).cumsum())
    fields = [name for name in ("item", "name", "reason") if name in table]
    wanted = [(name, rank) for rank in range(1, top + 1) for name in fields]
    cells = table.pivot(index=["row", "customer"], columns="rank", values=fields).reindex(columns=wanted)
    cells = cells.set_axis([f"{name}_{rank}" for name, rank in wanted], axis=1).astype("str")
    return cells.reset_index("customer").reset_index(drop=True)


def write_lists(
    path: Path,
    lists: Callable[..., Iterator[pd.DataFrame]],
    options: dict[str, Any],
    total: int,
    progress: Progress,
    finish: Callable[[], None],
) -> Path:
    """Write `lists(**options)` to `path`. `total` is the number of customers, if `options` names none.

    `finish` is called before the file appears, so its failure leaves the earlier file.
    """
    check_export(path)
    for name in options.keys() - (known := signature(lists).parameters.keys()):
        raise unknown("option", name, known)
    if options.get("customers") is not None:
        options["customers"] = as_list("customers", options["customers"], Customer)
        total = len(options["customers"])

    def with_progress(parts: Iterator[pd.DataFrame]) -> Iterator[pd.DataFrame]:
        done = 0
        for part in parts:
            yield part
            done += part["customer"].nunique()
            progress("Writing lists", done / max(total, 1))
        finish()
        progress("Writing lists", 1.0)

    write_parts(path, with_progress(lists(**options)))
    return path
