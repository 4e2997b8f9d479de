"""From the rows of a sales table to those that are purchases, with a reason for every other one."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from whyrec.data.column_names import plain
from whyrec.errors import DataError, Message, Remedy, quote_names, unknown
from whyrec.importers.sales import order_statuses
from whyrec.importers.sales.export_layouts import spread, stands_once
from whyrec.importers.sales.guests_and_ids import customers_of, items_of
from whyrec.importers.sales.prices import unit_prices
from whyrec.importers.sales.purchase_dates import dates_of
from whyrec.importers.sales.rows import Rows
from whyrec.importers.tables.value_parsing import as_text, coded, is_blank, is_positive, per_value


@dataclass(frozen=True)
class Sales:
    """A value for every one of the `rows`, whether it is kept or not."""

    rows: Rows
    customer: pd.Series
    item: pd.Series
    names: pd.Series | None
    price: np.ndarray | None
    date: np.ndarray


def sift(rows: Rows, item_ids: Callable[[pd.Series], pd.Series]) -> Sales:
    """A row is counted under the first reason that applies to it."""
    _by_status(rows)
    names = as_text(rows.column("item_name")) if rows.has("item_name") else None
    customer, item = customers_of(rows), items_of(rows, names, item_ids)
    sales = Sales(rows, customer, item, names, _by_amounts(rows, item), dates_of(rows))
    _check(rows, customer, item)
    return sales


def _by_status(rows: Rows) -> None:
    account, keep = rows.account, rows.request.keep
    if not rows.has("status"):
        if keep:
            raise DataError(
                "No status column was found to keep rows by. To name it, ",
                Remedy("columns", {"status": None}),
                ".",
            )
        return
    columns = [rows.table.cells[name] for name in account.columns["status"]]
    if (order := rows.order) is not None:
        columns = [spread(one, order).rename(one.name) if stands_once(one, order) else one for one in columns]
    codes, values = coded(order_statuses.row_statuses(columns))
    counts = pd.Series(np.bincount(codes[codes >= 0], minlength=len(values)), values)
    counts = counts[counts > 0].sort_index().sort_values(ascending=False, kind="stable")
    if len(counts) > order_statuses.MOST_VALUES:
        raise DataError(
            f"{columns[0].name!r} has {len(counts):,} different values, so it is no status. To read none, ",
            Remedy("columns", {"status": ""}),
            ".",
        )
    account.statuses = {value: int(count) for value, count in counts.items()}
    kept = _kept_statuses(rows, list(counts.index))
    account.kept_statuses = kept
    for value in counts.index.difference(kept, sort=False):
        rows.drop(codes == pd.Index(values).get_loc(value), f"with the status {value!r}")
    if not order_statuses.is_flag(columns[0]):
        account.note((codes < 0).sum(), "rows with no status, which were taken for purchases")
    if not rows.kept.any() and len(rows.kept):
        raise DataError(
            f"No row has a status that means a purchase: {quote_names(counts.index)}. To say which do, ",
            Remedy("keep"),
            ".",
        )


def _kept_statuses(rows: Rows, values: list[str]) -> list[str]:
    if (keep := rows.request.keep) is not None:
        wanted = {plain(value) or value for value in keep}
        kept = [value for value in values if (plain(value) or value) in wanted]
        if values and keep and not kept:
            raise DataError(str(unknown("status", keep[0], values)))
        unsure = [
            value for value in values if value not in kept and order_statuses.meaning(value) == "bought"
        ]
        if unsure:
            rows.account.warn(
                f"Left out, though they sound like purchases: {quote_names(unsure)}. To count them too, ",
                Remedy("keep", [*kept, *unsure]),
                ".",
            )
        return kept
    kept = order_statuses.usual_purchases(values)
    if strange := [value for value in values if not order_statuses.meaning(value)]:
        counted = ", ".join(f"{value!r} ({rows.account.statuses[value]:,})" for value in strange[:12])
        fate = "kept" if strange[0] in kept else "left out"
        known = [value for value in kept if value not in strange]
        rows.account.warn(
            f"It is not known whether these statuses mean a purchase, and their rows were {fate}: "
            f"{counted}. To say which statuses do, ",
            Remedy("keep", known or None),
            ".",
        )
    return kept


def _by_amounts(rows: Rows, item: pd.Series) -> np.ndarray | None:
    quantity = rows.column("quantity") if rows.has("quantity") else None
    if quantity is not None:
        positive = per_value(quantity, is_positive)
        rows.drop(positive.isna(), "with an unreadable quantity")
        rows.drop(~positive.fillna(True), "returned, or with a quantity of zero")
    if (
        not rows.has("price")
        or (price := unit_prices(rows.column("price"), quantity, item, rows.account)) is None
    ):
        return None
    refunds = (price < 0) & rows.kept
    # A ledger writes every payment as a negative amount.
    if 2 * refunds.sum() > rows.kept.sum():
        return -price
    rows.drop(refunds, "with a negative price, so a refund or a discount")
    return price


def _check(rows: Rows, customer: pd.Series, item: pd.Series) -> None:
    account = rows.account
    for role, ids in (("customer", customer), ("item", item)):
        values = coded(ids)[1]
        for marker in values[is_blank(values)]:
            count = ((ids == marker) & rows.kept).sum()
            account.note(count, f"rows whose {role} is {marker!r}, which was taken for an id")
    faults = {"with no customer": "customer", "with no item": "item", "with an unreadable date": "date"}
    faults["with an unreadable quantity"] = "quantity"
    advice = [
        Message(
            f"{count:,} of {len(rows.kept):,} rows were left out {reason}, "
            f"as at {account.examples[reason][0]}. "
            f"If {quote_names(account.columns[role])} is the wrong column, ",
            Remedy("columns", {role: None}),
            ".",
        )
        for reason, role in faults.items()
        if (count := account.left_out.get(reason, 0)) > 0.3 * len(rows.kept)
    ]
    if not rows.kept.any():
        reasons = "; ".join(f"{count:,} {reason}" for reason, count in account.left_out.items())
        cause = advice[0] if advice else f"Left out: {reasons}." if reasons else "It has no rows."
        raise DataError(f"{rows.table.label} holds no purchases. ", cause)
    account.warnings += advice
