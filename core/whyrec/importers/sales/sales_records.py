"""Collecting from parsed sales what is no purchase but is remembered: returns, cancellations and consent."""

import numpy as np
import pandas as pd

from whyrec.data.consent import latest_answers, read_consent, unclear_answers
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
    returns, cancelled = (
        _merge_days(found[mask[found.index]]) for mask in (parsed.returned, parsed.cancelled)
    )
    log.note(len(returns), "returns, remembered so that a shopper is not offered what they sent back")
    log.note(
        (parsed.returned & has_ids & ~is_dated).sum(),
        "returns with an unreadable date, which are not remembered",
    )
    return Records(returns, consent=_consent_in_sales(parsed), cancelled=cancelled)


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
    column = rows.column("consent")
    whole = fill_within_groups(column, parsed.customer if rows.order is None else rows.order)
    return consent_answers(parsed.customer, whole.rename(column.name), rows.dates)


def consent_answers(
    customers: pd.Series | pd.Index, column: pd.Series, dates: np.ndarray | np.datetime64
) -> pd.DataFrame:
    """Return each customer's latest answer as [customer, date, consents], or raise if one is unclear."""
    if unclear := unclear_answers(column[np.asarray(customers.notna())]):
        fault = (
            f"{column.name!r} holds {quote_names(unclear, 3)}, where a yes or a no to marketing is expected."
        )
        raise DataError(f"{fault} Mend it or, to read no consent, ", Remedy("columns", {"consent": ""}), ".")
    answers = pd.DataFrame(
        {"customer": customers.array, "date": dates, "consents": read_consent(column).array}
    )
    return latest_answers(answers.dropna())
