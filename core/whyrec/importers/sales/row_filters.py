"""Sorting the rows of sales into purchases, returns, cancellations and the rest, each with a reason."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from whyrec.data.ids import positions_in
from whyrec.errors import DataError, Message, Remedy, quote_names
from whyrec.importers.sales import order_statuses
from whyrec.importers.sales.charges import TOTAL, find_charges, rows_matching
from whyrec.importers.sales.export_layouts import fill_within_groups, is_written_once_per_group
from whyrec.importers.sales.guests_and_ids import read_customer_ids, read_item_ids
from whyrec.importers.sales.prices import unit_prices
from whyrec.importers.sales.purchase_dates import drop_unlikely_dates
from whyrec.importers.sales.rows import SalesRows
from whyrec.importers.sales.status_words import is_return_itself
from whyrec.importers.tables.value_parsing import as_text, factorize, is_blank

_FAULTS = {
    "customer": "with no customer",
    "item": "with no item",
    "date": "with an unreadable date",
    "quantity": "with an unreadable quantity",
}


@dataclass(frozen=True)
class ParsedSales:
    """The parsed columns of the sales, with a value for every one of the `rows`, whether kept or not.

    Guests have no `customer`, and charges no `item`. A `returned` row is either the sale itself or, where
    `own_row` is set, a refund that stands apart from it. An `emptied` row would be a purchase, but for its
    quantity of zero.
    """

    rows: SalesRows
    customer: pd.Series
    item: pd.Series
    names: pd.Series | None
    price: np.ndarray | None
    returned: np.ndarray
    own_row: np.ndarray
    cancelled: np.ndarray
    emptied: np.ndarray


def select_purchases(rows: SalesRows, item_ids: Callable[[pd.Series], pd.Series]) -> ParsedSales:
    """Parse the sales' columns, and drop each row that is no purchase under the first reason that applies."""
    names = as_text(rows.column("item_name")) if rows.has("item_name") else None
    (customer, guests), (item, uncoded) = read_customer_ids(rows), read_item_ids(rows, names, item_ids)
    nobody = customer.isin(guests).to_numpy()
    if rows.options.erased.hashes:
        codes, ids = factorize(customer)
        erased = np.append(rows.options.erased.among(ids), False)[codes]
        rows.drop(erased, "of erased customers", show=False)
        nobody = nobody | erased
    if (undated := np.isnat(rows.dates)).any():
        is_label = item.isna().to_numpy() | rows_matching(item, TOTAL) | rows_matching(customer, TOTAL)
        rows.drop(undated & is_label, "that are headings or totals")
    returned, own_row, cancelled = _drop_by_status(rows)
    for guest in guests:
        rows.drop(customer == guest, f"by guests, who share the id {guest!r}")
    charges = find_charges(rows, customer, item, names, uncoded)
    rows.drop(charges, "that are charges or subtotals, and no products")
    in_play = int(rows.kept.sum())
    rows.drop(customer.isna(), _FAULTS["customer"])
    rows.drop(item.isna(), _FAULTS["item"])
    emptied = rows.kept & (rows.units is not None and rows.units == 0)
    price, refunds = _drop_returns_and_refunds(rows, customer, item)
    rows.drop(undated, _FAULTS["date"])
    _check_losses(rows, in_play)
    drop_unlikely_dates(rows)
    rows.log.note((uncoded & rows.kept).sum(), "rows with no item id, known by name")
    _note_blank_ids(rows, {"customer": customer, "item": item})
    returned, own_row = (returned | refunds) & ~cancelled, own_row | refunds
    return ParsedSales(
        rows, customer.mask(nobody), item.mask(charges), names, price, returned, own_row, cancelled, emptied
    )


def _drop_by_status(rows: SalesRows) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Drop the rows whose status is no purchase, and return masks: `returned`, `own_row`, `cancelled`."""
    log, none = rows.log, np.zeros(len(rows.kept), bool)
    columns = [rows.table.cells[name].where(rows.kept) for name in log.columns.get("status", ())]
    if not columns:
        if rows.options.keep and "keep" not in rows.options.inherited:
            fault = "No status column was found to keep rows by."
            raise DataError(f"{fault} To name it, ", Remedy("columns", {"status": None}), ".")
        return none, none, none
    if (order := rows.order) is not None:
        once = [is_written_once_per_group(one, order) for one in columns]
        columns = [
            fill_within_groups(one, order).rename(one.name) if fill else one
            for one, fill in zip(columns, once)
        ]
    status = order_statuses.row_statuses(columns, rows.options.formats.get("statuses", []))
    meant = order_statuses.choose_kept_statuses(status, rows.options, log)
    if not order_statuses.is_cancellation_flag(columns[0]):
        log.note((status.isna() & rows.kept).sum(), "rows with no status, which were taken for purchases")
    dropped = [value for value in log.statuses if value not in log.kept_statuses]
    for value in dropped:
        rows.drop(status == value, f"with the status {value!r}")
    if not rows.kept.any() and rows.options.dataset is None:
        fault = f"No row has a status that means a purchase: {quote_names(log.statuses)}."
        raise DataError(f"{fault} To say which do, ", Remedy("keep"), ".")
    returned = [value for value in log.statuses if meant[value] == "returned"]
    # In a log of events, a word that is not known undoes nothing.
    undoing = ("cancelled",) if "browsed" in meant.values() else ("cancelled", None)
    cancelled = [value for value in dropped if meant[value] in undoing]
    own_row = list(filter(is_return_itself, returned))
    return (
        status.isin(returned).to_numpy(),
        status.isin(own_row).to_numpy(),
        status.isin(cancelled).to_numpy(),
    )


def _drop_returns_and_refunds(
    rows: SalesRows, customer: pd.Series, item: pd.Series
) -> tuple[np.ndarray | None, np.ndarray]:
    """Drop the rows with no positive quantity or with a negative price.

    Return each row's unit price, and a mask of the returns: the rows with a negative quantity, or with
    the item's whole price paid back. A smaller negative amount is a discount.
    """
    units, dataset, refunds = rows.units, rows.options.dataset, np.zeros(len(rows.kept), bool)
    if units is not None:
        rows.drop(np.isnan(units), _FAULTS["quantity"])
        rows.drop(units <= 0, "returned, or with a quantity of zero")
        refunds = units < 0
        if dataset is None and 2 * refunds.sum() > len(refunds):
            rows.log.warn(
                f"{refunds.sum():,} of {len(refunds):,} rows have a negative quantity, and were taken for "
                "returns. If they are sales, save them without the sign."
            )
    price = None
    if rows.has("price"):
        quantity = None if units is None else rows.column("quantity")
        price = unit_prices(rows.column("price"), quantity, units, item, rows.table.cells, rows.log)
    if price is None:
        return None, refunds
    if "ledger" not in rows.log.formats and rows.kept.any():
        # A ledger writes every payment as a negative amount. So does a file of refunds, for what was bought.
        is_ledger = 2 * ((price < 0) & rows.kept).sum() > rows.kept.sum()
        if is_ledger and dataset is not None:
            buyer = positions_in(dataset.customers.index, customer[rows.kept]).astype(np.int64)
            pairs = buyer << 32 | positions_in(dataset.items.index, item[rows.kept])
            is_ledger = (
                np.isin(pairs, dataset.customer_of.astype(np.int64) << 32 | dataset.item_of).mean() < 0.9
            )
        rows.log.formats["ledger"] = bool(is_ledger)
    price = -price if rows.log.formats.get("ledger") else price
    if (negative := price < 0).any():
        codes, ids = factorize(item)
        lowest = (
            pd.Series(price[price > 0]).groupby(codes[price > 0]).min().reindex(range(len(ids))).to_numpy()
        )
        lowest = lowest if dataset is None else np.fmin(lowest, dataset.prices.reindex(ids).to_numpy())
        refunds = refunds | (negative & (-price >= 0.95 * np.append(lowest, np.nan)[codes]))
        rows.drop(negative, "with a negative price, so a refund or a discount")
    return price, refunds


def _check_losses(rows: SalesRows, in_play: int) -> None:
    """Raise if much of a column cannot be used, and warn if some of it cannot.

    Many shops have anonymous sales. So more of the customers or items may be missing, as many as in the first
    file, and any number if the user has named the column.
    """
    log, options = rows.log, rows.options
    for role, reason in _FAULTS.items():
        count = log.left_out.get(reason, 0)
        share, may_be_empty = count / max(in_play, 1), role in ("customer", "item")
        usual = log.formats.setdefault("shares_lost", {}).get(role, 0)
        is_named = role in options.columns and role not in options.inherited
        limit = 0.2 if not may_be_empty else 0.999 if is_named else max(0.5, usual + 0.25)
        log.formats["shares_lost"].setdefault(role, round(share, 3))
        if not count or (may_be_empty and share < usual + 0.3) or (share < 0.05 and options.dataset is None):
            continue
        fault = f"{count:,} of {in_play:,} rows {reason}, as at"
        example = log.examples[reason][0]
        column, remedy = quote_names(log.columns[role]), Remedy("columns", {role: None})
        if share <= limit or (count < 5 and (may_be_empty or count < in_play)):
            # A warning is stored, so it gives the line's place without its cells.
            place = example.partition(": ")[0]
            log.warn(f"Left out: {fault} {place}. If {column} is the wrong column, ", remedy, ".")
            continue
        advice = Message(f"Mend {column} or, if it is the wrong column, ", remedy, ".")
        if may_be_empty and share < 1:
            advice = Message(
                advice, " If it is right, ", Remedy("columns", {role: log.columns[role][0]}), "."
            )
        raise DataError(f"{rows.table.label} would lose {fault} {example}. ", advice)


def _note_blank_ids(rows: SalesRows, columns: dict[str, pd.Series]) -> None:
    for role, ids in columns.items():
        values = factorize(ids)[1]
        for value in values[is_blank(values)]:
            count = ((ids == value) & rows.kept).sum()
            rows.log.note(count, f"rows whose {role} is {value!r}, which was taken for an id")
