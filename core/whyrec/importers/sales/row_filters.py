"""Leaving out the rows of sales that are no purchases, such as refunds and returns, each with a reason."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from whyrec.data.column_names import normalize_name
from whyrec.errors import DataError, Message, Remedy, quote_names, unknown
from whyrec.importers.sales import order_statuses
from whyrec.importers.sales.export_layouts import fill_within_groups, is_written_once_per_group
from whyrec.importers.sales.guests_and_ids import read_customer_ids, read_item_ids
from whyrec.importers.sales.prices import unit_prices
from whyrec.importers.sales.purchase_dates import read_purchase_dates
from whyrec.importers.sales.rows import SalesRows
from whyrec.importers.tables.value_parsing import (
    as_text,
    factorize,
    is_blank,
    is_negative,
    is_positive,
    map_distinct,
)


@dataclass(frozen=True)
class ParsedSales:
    """The parsed columns of the sales, with a value for every one of the `rows`, whether kept or not."""

    rows: SalesRows
    customer: pd.Series
    item: pd.Series
    names: pd.Series | None
    price: np.ndarray | None
    date: np.ndarray


def select_purchases(rows: SalesRows, item_ids: Callable[[pd.Series], pd.Series]) -> ParsedSales:
    """Parse the sales' columns, and drop each row that is no purchase under the first reason that applies."""
    statuses = _status_columns(rows)
    _drop_by_status(rows, statuses)
    _mark_returns(rows, statuses)
    names = as_text(rows.column("item_name")) if rows.has("item_name") else None
    customer, item = read_customer_ids(rows), read_item_ids(rows, names, item_ids)
    price, date = _drop_returns_and_refunds(rows, item), read_purchase_dates(rows)
    _report_losses(rows, customer, item)
    return ParsedSales(rows, customer, item, names, price, date)


def _status_columns(rows: SalesRows) -> list[pd.Series]:
    """Return the columns of statuses, with an order's status on each of its lines."""
    columns = [rows.table.cells[name] for name in rows.log.columns.get("status", ())]
    if (order := rows.order) is None:
        return columns
    return [
        fill_within_groups(one, order).rename(one.name) if is_written_once_per_group(one, order) else one
        for one in columns
    ]


def _mark_returns(rows: SalesRows, statuses: list[pd.Series]) -> None:
    """Mark the rows that were sent back, by a status or a negative quantity. A cancelled order was not."""
    if rows.has("quantity"):
        rows.returned |= map_distinct(rows.column("quantity"), is_negative).fillna(False).to_numpy(bool)
    if statuses:
        returned, cancelled = order_statuses.returned_and_cancelled(statuses)
        rows.returned = (rows.returned | returned) & ~cancelled


def _drop_by_status(rows: SalesRows, columns: list[pd.Series]) -> None:
    log, keep = rows.log, rows.options.keep
    if not columns:
        if keep:
            fault = "No status column was found to keep rows by."
            raise DataError(f"{fault} To name it, ", Remedy("columns", {"status": None}), ".")
        return
    codes, values = factorize(order_statuses.row_statuses(columns))
    counts = pd.Series(np.bincount(codes[codes >= 0], minlength=len(values)), values)
    counts = counts[counts > 0].sort_index().sort_values(ascending=False, kind="stable")
    if len(counts) > order_statuses.MOST_VALUES:
        fault = f"{columns[0].name!r} has {len(counts):,} different values, so it is no status."
        raise DataError(f"{fault} To read none, ", Remedy("columns", {"status": ""}), ".")
    log.statuses = {value: int(count) for value, count in counts.items()}
    log.kept_statuses = _kept_statuses(rows, list(counts.index))
    for value in counts.index.difference(log.kept_statuses, sort=False):
        rows.drop(codes == pd.Index(values).get_loc(value), f"with the status {value!r}")
    if not order_statuses.is_cancellation_flag(columns[0]):
        log.note((codes < 0).sum(), "rows with no status, which were taken for purchases")
    if not rows.kept.any() and len(rows.kept):
        fault = f"No row has a status that means a purchase: {quote_names(counts.index)}."
        raise DataError(f"{fault} To say which do, ", Remedy("keep"), ".")


def _kept_statuses(rows: SalesRows, values: list[str]) -> list[str]:
    """Return the statuses that count as purchases, by `keep` or by their words, and warn of doubtful ones."""
    if (keep := rows.options.keep) is not None:
        wanted = {normalize_name(value) or value for value in keep}
        kept = [value for value in values if (normalize_name(value) or value) in wanted]
        if values and keep and not kept:
            raise DataError(str(unknown("status", keep[0], values)))
        others = [value for value in values if value not in kept]
        if unsure := [value for value in others if order_statuses.status_meaning(value) == "bought"]:
            doubt = f"Left out, though they sound like purchases: {quote_names(unsure)}."
            rows.log.warn(f"{doubt} To count them too, ", Remedy("keep", [*kept, *unsure]), ".")
        return kept
    kept = order_statuses.default_kept_statuses(values)
    if strange := [value for value in values if not order_statuses.status_meaning(value)]:
        counted = ", ".join(f"{value!r} ({rows.log.statuses[value]:,})" for value in strange[:12])
        fate = "kept" if strange[0] in kept else "left out"
        known = [value for value in kept if value not in strange]
        doubt = f"It is not known whether these statuses mean a purchase, and their rows were {fate}"
        rows.log.warn(f"{doubt}: {counted}. To say which statuses do, ", Remedy("keep", known or None), ".")
    return kept


def _drop_returns_and_refunds(rows: SalesRows, item: pd.Series) -> np.ndarray | None:
    """Drop the rows with no positive quantity or with a negative price, and return each row's unit price."""
    quantity = rows.column("quantity") if rows.has("quantity") else None
    if quantity is not None:
        positive = map_distinct(quantity, is_positive)
        rows.drop(positive.isna(), "with an unreadable quantity")
        rows.drop(~positive.fillna(True), "returned, or with a quantity of zero")
    price = unit_prices(rows.column("price"), quantity, item, rows.log) if rows.has("price") else None
    if price is None:
        return None
    refunds = (price < 0) & rows.kept
    # A ledger writes every payment as a negative amount.
    if 2 * refunds.sum() > rows.kept.sum():
        return -price
    rows.drop(refunds, "with a negative price, so a refund or a discount")
    return price


def _report_losses(rows: SalesRows, customer: pd.Series, item: pd.Series) -> None:
    """Warn if a column lost many rows, raise if no row is left, and note ids such as NULL that were kept."""
    log = rows.log
    for role, ids in (("customer", customer), ("item", item)):
        values = factorize(ids)[1]
        for marker in values[is_blank(values)]:
            count = ((ids == marker) & rows.kept).sum()
            log.note(count, f"rows whose {role} is {marker!r}, which was taken for an id")
    faults = {"with no customer": "customer", "with no item": "item", "with an unreadable date": "date"}
    faults["with an unreadable quantity"] = "quantity"
    advice = [
        Message(
            f"{count:,} of {len(rows.kept):,} rows were left out {reason}, "
            f"as at {log.examples[reason][0]}. "
            f"If {quote_names(log.columns[role])} is the wrong column, ",
            Remedy("columns", {role: None}),
            ".",
        )
        for reason, role in faults.items()
        if (count := log.left_out.get(reason, 0)) > 0.3 * len(rows.kept)
    ]
    if not rows.kept.any():
        reasons = "; ".join(f"{count:,} {reason}" for reason, count in log.left_out.items())
        cause = advice[0] if advice else f"Left out: {reasons}." if reasons else "It has no rows."
        raise DataError(f"{rows.table.label} holds no purchases. ", cause)
    log.warnings += advice
