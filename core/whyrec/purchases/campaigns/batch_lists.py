"""Many customers' lists with their reasons: made here or on a Dask cluster, and written to a file."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from inspect import signature
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from whyrec.arguments import Customer, Progress, as_list
from whyrec.cluster.client import connect
from whyrec.errors import SettingError, unknown
from whyrec.purchases.campaigns.policy import Policy
from whyrec.purchases.campaigns.policy_filter import make_chooser
from whyrec.purchases.campaigns.rule_lines import RuleLines
from whyrec.purchases.campaigns.shopper_exclusions import never_offered
from whyrec.purchases.campaigns.shopper_reasons import ShopperWording
from whyrec.purchases.campaigns.shopper_templates import Templates
from whyrec.purchases.explain.analyst_sentences import list_line
from whyrec.purchases.features.histories import Histories
from whyrec.purchases.models.base import PurchaseModel
from whyrec.purchases.models.clause_model import ClauseModel
from whyrec.store.exports import check_export, write_parts

CUSTOMERS = 5000
VOICES = ("analyst", "shopper", "none")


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
        if self.voice not in VOICES:
            raise unknown("voice", self.voice, VOICES)
        if self.templates and self.voice != "shopper":
            raise SettingError("Templates word a shopper's reasons. Choose the voice 'shopper' too.")


class ListMaker:
    """Makes one model's lists. A faulty policy or template raises at once, before any list is asked for."""

    def __init__(self, model: PurchaseModel, options: ListOptions) -> None:
        self.model, self.options = model, options
        self.wording: ShopperWording | RuleLines | None = None
        is_for_shoppers = options.voice == "shopper"
        templates = Templates(options.templates) if is_for_shoppers else None
        barred = partial(never_offered, model.features.data) if is_for_shoppers else None
        self.choose = make_chooser(model, options.top, options.exclude_bought, options.policy, barred)
        if templates:
            self.wording = ShopperWording(model, options.policy or Policy(), templates)
        elif options.voice == "analyst" and isinstance(model, ClauseModel) and model.features.has_basket:
            self.wording = RuleLines(model)

    def __call__(self, customers: np.ndarray) -> Iterator[pd.DataFrame]:
        """Yield some customers' lists a batch at a time, as [customer, rank, item, name, score, reasons]."""
        data, catalogue = self.model.features.data, self.model.features.catalogue
        for start in range(0, len(customers), CUSTOMERS):
            batch = customers[start : start + CUSTOMERS]
            histories = Histories.before(data, batch, self.options.day)
            best = self.choose(histories)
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
            if self.wording:
                table["reasons"] = pd.array(self.wording.sentences(histories, rows, places), "str")
            elif not self.model.refuses_edits and self.options.voice != "none":
                explanations = self.model.explainer(self.options.seed).explain_lists(histories, rows, places)
                table["reasons"] = pd.array(list(map(list_line, explanations)), "str")
            yield table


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
    batches = np.split(customers, range(CUSTOMERS, len(customers), CUSTOMERS))
    with connect(scheduler) as cluster:
        for parts in cluster.in_order(_ListTask(build_model, options), batches):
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
) -> Path:
    """Write `lists(**options)` to `path`. `total` is the number of customers, if `options` names none."""
    check_export(path)
    for name in options.keys() - (known := signature(lists).parameters.keys()):
        raise unknown("option", name, known)
    if options.get("customers") is not None:
        options["customers"] = as_list("customers", options["customers"], Customer)
        total = len(options["customers"])

    def with_progress(parts: Iterator[pd.DataFrame]) -> Iterator[pd.DataFrame]:
        for number, part in enumerate(parts, 1):
            yield part
            progress("Writing lists", min(1.0, number * CUSTOMERS / total))

    write_parts(path, with_progress(lists(**options)))
    return path
