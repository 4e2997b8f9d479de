"""Collecting from parsed sales what is no purchase but is remembered: returns, cancellations and consent.

A refund on a row of its own undoes the sale with its order number, or else that customer's latest sales of
the item. A status such as "refunded" or "cancelled" undoes the sale with its order number, or else with its
date. A quantity returned undoes that many units of its own line. A return is remembered even if its status is
kept as a purchase. A cancellation is no return. `_later_refunds` finds the refunds of earlier sales.

A quantity of zero cancels the line that another export has at that very time. At a later time, even in the
same order, it is a change of price.
"""

import re

import numpy as np
import pandas as pd

from whyrec.data.consent import latest_answers, read_consent, unclear_answers
from whyrec.data.ids import positions_in
from whyrec.data.purchase_data import PurchaseData
from whyrec.data.records import EARLIER_SALE, ITS_ORDER, NOTHING, Records
from whyrec.errors import DataError, Remedy, quote_names
from whyrec.importers.sales.export_layouts import fill_within_groups
from whyrec.importers.sales.order_statuses import is_cancellation_flag
from whyrec.importers.sales.row_filters import ParsedSales
from whyrec.importers.sales.rows import SalesRows
from whyrec.importers.tables.value_parsing import factorize

_SAME_DAY = ["customer", "item", "day"]


def collect_records(parsed: ParsedSales, orders: np.ndarray | None) -> Records:
    """Return the sales' returns, cancellations and answers about marketing. `orders` has each row's hash."""
    rows, log = parsed.rows, parsed.rows.log
    # A row with a quantity returned is both a sale and its return.
    counted = rows.kept & ~parsed.returned & ((rows.units_returned > 0) | (rows.units_cancelled > 0))
    is_return = parsed.returned | (counted & (rows.units_returned > 0))
    if not (is_undoing := is_return | parsed.cancelled | parsed.emptied | counted).any():
        return Records(consent=_consent_in_sales(parsed))
    has_ids = (parsed.customer.notna() & parsed.item.notna()).to_numpy()
    is_dated = ~np.isnat(rows.dates)

    def lines(mask: np.ndarray) -> pd.DataFrame:
        at = np.flatnonzero(mask & has_ids & is_dated)
        table = {role: getattr(parsed, role).iloc[at].astype("str").array for role in ("customer", "item")}
        table |= {
            "date": rows.dates[at],
            "day": rows.dates[at].astype("datetime64[D]"),
            "file": rows.table.files[at],
        }
        table |= {"quantity": np.nan if rows.units is None else np.abs(rows.units[at])}
        return pd.DataFrame(table | {"order": np.uint64(0) if orders is None else orders[at]}, at)

    found = lines(is_undoing)
    found.loc[parsed.emptied[found.index] & ~is_return[found.index], "order"] = 0
    own_row = (parsed.own_row & parsed.returned)[found.index]
    found["undoes"] = np.select([rows.kept[found.index], own_row], [NOTHING, EARLIER_SALE], ITS_ORDER)
    restated, at = found[found["undoes"] == ITS_ORDER], found.index[counted[found.index]]
    found.loc[at, "undoes"] = ITS_ORDER
    found.loc[at, "quantity"] = rows.units_returned[at] + rows.units_cancelled[at]
    if len(restated):
        # A sale that stands in the same file is another order or line, unless that very order changed later.
        buyers = factorize(parsed.customer)[0]
        sales = lines(rows.kept & np.isin(buyers, buyers[restated.index]))
        pairs = restated.reset_index().merge(sales, on=[*_SAME_DAY, "file"], suffixes=("", "_sold"))
        unknown = (pairs["order"] == 0) | (pairs["order_sold"] == 0)
        stands = unknown | ((pairs["order"] == pairs["order_sold"]) & (pairs["date"] <= pairs["date_sold"]))
        found.loc[pairs["index"][stands], "undoes"] = NOTHING
        later = _later_refunds(restated[is_return[restated.index]], sales, rows)
        found.loc[later, "undoes"] = EARLIER_SALE
        log.note(len(later), "refunded rows with no order number, taken for refunds of earlier sales")
    if orders is not None and rows.options.dataset is not None:
        found = pd.concat([found, _lines_by_order(parsed, orders, rows.options.dataset)])
    returns, cancelled = (_merge_days(found[mask[found.index]]) for mask in (is_return, ~is_return))
    log.note(len(returns), "returns, remembered so that a shopper is not offered what they sent back")
    log.note(
        (parsed.returned & has_ids & ~is_dated).sum(),
        "returns with an unreadable date, which are not remembered",
    )
    return Records(returns, consent=_consent_in_sales(parsed), cancelled=cancelled)


def _later_refunds(refunded: pd.DataFrame, sales: pd.DataFrame, rows: SalesRows) -> pd.Index:
    """Return those of the `refunded` lines that are refunds of earlier sales, with no order number to tell.

    Each could also be an order of its own that came back. Refunds nearly always follow a sale of their item,
    and orders only as often as these customers buy an item again, so the file as a whole shows which it has.
    """
    statuses = rows.table.cells[rows.log.columns.get("status", [])]
    if any(
        re.search("(?i)refund|return", name) and is_cancellation_flag(statuses[name]) for name in statuses
    ):
        return refunded.index[:0]
    if (dataset := rows.options.dataset) is not None:
        buyers = positions_in(dataset.customers.index, refunded["customer"])
        stored = dataset.purchases_by_id(np.flatnonzero(np.isin(dataset.customer_of, buyers)))
        sales = pd.concat([sales, Records(taken_back=stored).taken_back.assign(file=-1)])
    sales = sales.assign(day=sales["date"].dt.floor("D"))
    pairs = refunded.reset_index().merge(sales, on=["customer", "item"], suffixes=("", "_sold"))
    # Another export has that very line, from before its refund.
    known = pairs["index"][(pairs["date"] == pairs["date_sold"]) & (pairs["file"] != pairs["file_sold"])]
    unknown = (pairs["order"] == 0) | (pairs["order_sold"] == 0)
    following = pd.Index(pairs["index"][unknown & (pairs["date_sold"] <= pairs["date"])]).difference(known)
    asked = refunded.index[refunded["order"] == 0].union(following).difference(known)
    repeats = sales.drop_duplicates(_SAME_DAY).duplicated(["customer", "item"]).mean()
    return following if (len(following) + 1) / (len(asked) + 1) >= (1 + repeats) / 2 else following[:0]


def _lines_by_order(parsed: ParsedSales, orders: np.ndarray, dataset: PurchaseData) -> pd.DataFrame:
    """Return the stored lines of the orders that a file cancels or refunds whole, without naming an item."""
    rows = parsed.rows
    is_bare = (
        rows.column("item").isna() & (True if parsed.names is None else parsed.names.isna())
    ).to_numpy()
    # A refund on a row of its own may be a part of the order's price.
    undoes = (parsed.returned | parsed.cancelled) & ~parsed.own_row & ~rows.kept & ~np.isnat(rows.dates)
    at = np.flatnonzero(undoes & is_bare & (orders != 0))
    at = at[~np.isin(orders[at], orders[~is_bare])]
    if not len(at) or "order" not in dataset.details:
        return pd.DataFrame()
    stored = dataset.purchases_by_id(np.flatnonzero(np.isin(dataset.details["order"], orders[at])))
    dates = {"date": rows.dates[at], "day": rows.dates[at].astype("datetime64[D]")}
    whole = pd.DataFrame({"row": at, "order": orders[at], "file": rows.table.files[at], **dates})
    lines = whole.merge(stored[["customer", "item", "order"]]).set_index("row")
    return lines.assign(quantity=np.nan, undoes=ITS_ORDER)


def _merge_days(lines: pd.DataFrame) -> pd.DataFrame:
    """Return one row for each customer, item and day, in order of time. Of overlapping files, one counts."""
    lines = lines[lines["file"] == lines.groupby(_SAME_DAY)["file"].transform("min")]
    days = lines.groupby(_SAME_DAY)
    lines = lines.assign(
        quantity=days["quantity"].transform("sum").replace(0, np.nan), undoes=days["undoes"].transform("max")
    )
    return lines.sort_values(["date", "customer", "item"]).drop_duplicates(_SAME_DAY)


def _consent_in_sales(parsed: ParsedSales) -> pd.DataFrame:
    rows = parsed.rows
    if not rows.has("consent"):
        return pd.DataFrame()
    groups = parsed.customer if rows.order is None else rows.order
    whole = {name: fill_within_groups(rows.table.cells[name], groups) for name in rows.log.columns["consent"]}
    return consent_answers(parsed.customer, pd.DataFrame(whole), rows.dates)


def consent_answers(
    customers: pd.Series | pd.Index, columns: pd.DataFrame, dates: np.ndarray | np.datetime64
) -> pd.DataFrame:
    """Return each customer's latest answer as [customer, date, consents], or raise if one is unclear."""
    for name, column in columns.items():
        if unclear := unclear_answers(column[np.asarray(customers.notna())]):
            fault = f"{name!r} holds {quote_names(unclear, 3)}, where a yes or a no to marketing is expected."
            remedy = Remedy("columns", {"consent": ""})
            raise DataError(f"{fault} Mend it or, to read no consent, ", remedy, ".")
    answers = pd.DataFrame({"customer": customers.array, "date": dates, "consents": read_consent(columns)})
    return latest_answers(answers.dropna().astype({"consents": bool}))
