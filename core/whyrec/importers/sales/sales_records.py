"""Collecting from parsed sales what is no purchase but is remembered: returns, cancellations and consent."""

import numpy as np
import pandas as pd

from whyrec.data.consent import latest_answers, read_consent, unclear_answers
from whyrec.data.purchase_data import PurchaseData
from whyrec.data.records import EARLIER_SALE, ITS_ORDER, NOTHING, Records
from whyrec.errors import DataError, Remedy, quote_names
from whyrec.importers.sales.export_layouts import fill_within_groups
from whyrec.importers.sales.row_filters import ParsedSales
from whyrec.importers.tables.value_parsing import factorize

_SAME_DAY = ["customer", "item", "day"]


def collect_records(parsed: ParsedSales, orders: np.ndarray | None) -> Records:
    """Return the sales' returns, cancellations and answers about marketing. `orders` has each row's hash."""
    rows, log = parsed.rows, parsed.rows.log
    if not (parsed.returned | parsed.cancelled).any():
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

    found = lines(parsed.returned | parsed.cancelled)
    own_row = (parsed.own_row & parsed.returned)[found.index]
    found["undoes"] = np.select([rows.kept[found.index], own_row], [NOTHING, EARLIER_SALE], ITS_ORDER)
    if len(restated := found[found["undoes"] == ITS_ORDER]):
        # A sale that stands in the same file is another order or line, unless that very order changed later.
        buyers = factorize(parsed.customer)[0]
        sales = lines(rows.kept & np.isin(buyers, buyers[restated.index]))
        pairs = restated.reset_index().merge(sales, on=[*_SAME_DAY, "file"], suffixes=("", "_sold"))
        unknown = (pairs["order"] == 0) | (pairs["order_sold"] == 0)
        stands = unknown | ((pairs["order"] == pairs["order_sold"]) & (pairs["date"] <= pairs["date_sold"]))
        found.loc[pairs["index"][stands], "undoes"] = NOTHING
    if orders is not None and rows.options.dataset is not None:
        found = pd.concat([found, _lines_by_order(parsed, orders, rows.options.dataset)])
    returns, cancelled = (
        _merge_days(found[mask[found.index]]) for mask in (parsed.returned, parsed.cancelled)
    )
    log.note(len(returns), "returns, remembered so that a shopper is not offered what they sent back")
    log.note(
        (parsed.returned & has_ids & ~is_dated).sum(),
        "returns with an unreadable date, which are not remembered",
    )
    return Records(returns, consent=_consent_in_sales(parsed), cancelled=cancelled)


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
    """Return each customer's latest answer as [customer, date, consents], or raise if one is unclear.

    A no in any of the `columns` outweighs a yes in another.
    """
    consents = np.full(len(columns), np.nan)
    for name, column in columns.items():
        if unclear := unclear_answers(column[np.asarray(customers.notna())]):
            fault = f"{name!r} holds {quote_names(unclear, 3)}, where a yes or a no to marketing is expected."
            remedy = Remedy("columns", {"consent": ""})
            raise DataError(f"{fault} Mend it or, to read no consent, ", remedy, ".")
        consents = np.fmin(consents, read_consent(column).to_numpy(float, na_value=np.nan))
    answers = pd.DataFrame({"customer": customers.array, "date": dates, "consents": consents})
    return latest_answers(answers.dropna().astype({"consents": bool}))
