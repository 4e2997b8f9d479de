"""From a user's sales, items and customers tables to a purchase dataset."""

from dataclasses import replace

import numpy as np
import pandas as pd

from whyrec.data.dataset_info import DatasetInfo, Reading
from whyrec.data.fingerprint import fingerprint
from whyrec.data.ids import positions_in
from whyrec.data.purchase_data import PurchaseData
from whyrec.data.returns import fingerprint_with_returns, merge_returns
from whyrec.errors import DataError
from whyrec.importers.sales.attribute_tables import AttributeTable
from whyrec.importers.sales.column_roles import choose_columns
from whyrec.importers.sales.export_layouts import read_sales
from whyrec.importers.sales.import_options import ALL_ROLES, ImportLog, ImportOptions
from whyrec.importers.sales.prices import median_prices
from whyrec.importers.sales.row_filters import ParsedSales, select_purchases
from whyrec.importers.sales.rows import SalesRows
from whyrec.importers.tables.sources import Sources
from whyrec.importers.tables.table import Table
from whyrec.importers.tables.value_parsing import drop_unused_values, factorize


def read_purchases(
    name: str,
    source: Sources,
    items: Sources | None = None,
    customers: Sources | None = None,
    options: ImportOptions | None = None,
    lines: Sources | None = None,
    known_items: pd.Index | None = None,
) -> PurchaseData:
    """Read a user's sales, and any tables of items and customers, into a dataset that is not yet stored.

    `known_items` has the item ids of the dataset that these files will be added to, if any.
    """
    item_table = AttributeTable("item", items, known=known_items)
    customer_table = AttributeTable("customer", customers)
    return build_dataset(name, source, item_table, customer_table, options or ImportOptions(), lines)


def build_dataset(
    name: str,
    source: Sources,
    items: AttributeTable,
    customers: AttributeTable,
    options: ImportOptions,
    lines: Sources | None = None,
) -> PurchaseData:
    """Read the sales, keep the rows that are purchases, and join them to the two attribute tables."""
    log = ImportLog()
    table = read_sales(source, lines, options, log)
    if not len(table.cells):
        raise DataError(f"{table.label} holds no purchases. It has no rows.")
    choose_columns(table, options.columns, log)
    parsed = select_purchases(SalesRows(table, options, log), items.ids)
    described = _commonest_item_names(parsed)
    returns = _collect_returns(parsed)
    sales, buyers, sold, paid = _sort_and_merge_purchases(parsed)
    rows = len(table.cells)
    # The cells take more memory than all that follows.
    table.cells = pd.DataFrame()
    del parsed

    options = replace(options, max_rows=options.max_rows // 5 if options.max_rows and table.cut else None)
    item_table = items.read(sold, options, log)
    customer_table = customers.read(buyers, options, log)
    listed = len(item_table)
    item_table = _rows_for_ids(item_table, item_table.index.append(sold[sales["item"].unique()]), "item")
    names = item_table.pop("name") if "name" in item_table else pd.Series(index=item_table.index, dtype="str")
    item_table.insert(0, "name", names.fillna(described).fillna(item_table.index.to_series()))
    by_first_purchase = buyers[sales["customer"].unique()]
    customer_table = _rows_for_ids(customer_table, by_first_purchase.append(customer_table.index), "customer")

    customer = positions_in(customer_table.index, buyers)[sales.pop("customer")]
    # A stable sort by customer. NumPy sorts plain numbers many times faster than it finds their order.
    keys = customer.astype(np.int64) << 32 | np.arange(len(customer))
    keys.sort()
    customer, order = (keys >> 32).astype(np.int32), keys & 0xFFFFFFFF
    item = positions_in(item_table.index, sold)[sales.pop("item").to_numpy()[order]]
    date = sales.pop("date").to_numpy()[order]
    purchases = pd.DataFrame({"customer": customer, "item": item, "date": date}, copy=False)
    del keys, order
    if paid is not None:
        paid = np.append(paid, np.nan)[positions_in(sold, item_table.index)]
    content = fingerprint_purchases(purchases, customer_table, item_table, listed, paid)
    counts = {"purchases": len(purchases), "customers": len(customer_table), "items": len(item_table)}
    reading = _summarise_reading(table, rows, options, log, purchases["date"])
    info = DatasetInfo(
        name,
        "purchases",
        fingerprint_with_returns(content, returns),
        counts,
        log.left_out,
        user_word="customer",
        notes=log.notes,
        reading=reading,
    )
    return PurchaseData(info, purchases, customer_table, item_table, listed, paid, returns)


def fingerprint_purchases(
    purchases: pd.DataFrame,
    customers: pd.DataFrame,
    items: pd.DataFrame,
    listed: int,
    paid: np.ndarray | None,
) -> str:
    """Hash all of a purchase dataset but its returns."""
    return fingerprint(purchases, customers.reset_index(), items.reset_index(), np.array([listed]), paid)


def _collect_returns(parsed: ParsedSales) -> pd.DataFrame:
    """Return what was sent back as [customer, item, date] by id, in order of time, and note how much."""
    rows, log = np.flatnonzero(parsed.rows.returned), parsed.rows.log
    customer, item = (ids.iloc[rows].astype("str").array for ids in (parsed.customer, parsed.item))
    table = pd.DataFrame({"customer": customer, "item": item, "date": parsed.date[rows]})
    table = table[table["customer"] != log.options["guests"]].dropna(subset=["customer", "item"])
    returns = merge_returns(table.dropna().sort_values(["date", "customer", "item"]))
    log.note(len(returns), "returns, remembered so that a shopper is not offered what they sent back")
    log.note(table["date"].isna().sum(), "returns with an unreadable date, which are not remembered")
    return returns


def _rows_for_ids(table: pd.DataFrame, ids: pd.Index, name: str) -> pd.DataFrame:
    """Return a row of `table` for each distinct one of `ids`, in their order, empty where it has none."""
    ids = pd.Index(ids.array.unique(), name=name)
    return table.reset_index(drop=True).reindex(positions_in(table.index, ids)).set_axis(ids)


def _commonest_item_names(parsed: ParsedSales) -> pd.Series:
    if parsed.names is None:
        return pd.Series(dtype="str")
    sales = pd.DataFrame({"item": parsed.item, "item_name": parsed.names})[parsed.rows.kept]
    counts = sales.groupby(["item", "item_name"], observed=True).size().reset_index(name="rows")
    counts = counts.astype({"item": "str", "item_name": "str"})
    commonest = counts.sort_values(["rows", "item_name"], ascending=[False, True]).drop_duplicates("item")
    return commonest.set_index("item")["item_name"]


def _sorted_ids(column: pd.Series, kept: np.ndarray) -> tuple[np.ndarray, pd.Index]:
    """Return each row's position among the sorted ids of the kept rows, and those ids."""
    codes, values = factorize(column)
    codes, values = drop_unused_values(np.where(kept, codes, -1), values)
    order = values.array.argsort()
    places = np.empty(len(values), np.int32)
    places[order] = np.arange(len(values))
    return places[codes], pd.Index(values.array.take(order))


def _sort_and_merge_purchases(
    parsed: ParsedSales,
) -> tuple[pd.DataFrame, pd.Index, pd.Index, np.ndarray | None]:
    """Sort the purchases by time, and merge a customer's purchases of one item on one day.

    Return them, the sorted customer ids and item ids that they point into, and each item's usual price.
    """
    kept, dates = parsed.rows.kept, parsed.date
    (customer, buyers), (item, sold) = (_sorted_ids(ids, kept) for ids in (parsed.customer, parsed.item))
    paid = None if parsed.price is None else median_prices(parsed.price[kept], item[kept], len(sold))
    rows = np.flatnonzero(kept)
    days = dates[rows].view(np.int64) // 86_400
    keys = (days - days.min()) << 32 | rows
    keys.sort()
    orders, repeats = [], []
    # A day at a time, which stays within the processor's cache.
    for day in np.split(keys, np.flatnonzero(np.diff(keys >> 32)) + 1):
        rows = day & 0xFFFFFFFF
        pairs, times = item[rows].astype(np.int64) * len(buyers) + customer[rows], dates[rows]
        if times.min() == times.max():
            within = pairs.argsort()
            again = np.diff(pairs[within], prepend=-1) == 0
        else:
            within = np.lexsort((pairs, times))
            again = pd.Index(pairs[within]).duplicated()
        orders.append(rows[within[~again]])
        repeats.append(rows[within[again]])
    if len(merged := np.sort(np.concatenate(repeats))):
        parsed.rows.log_left_out(merged, "merged with the same customer's purchase of that item that day")
    order = np.concatenate(orders)
    sales = pd.DataFrame({"customer": customer[order], "item": item[order], "date": dates[order]}, copy=False)
    return sales, buyers, sold, paid


def _summarise_reading(
    table: Table, rows: int, options: ImportOptions, log: ImportLog, dates: pd.Series
) -> Reading:
    roles = [role for role in ALL_ROLES if role in log.columns]
    given = {"encoding": options.encoding, "keep": options.keep, "keep_outliers": options.keep_outliers}
    sample = f"This is a sample of the first {rows:,} rows. The counts and dates are for those alone."
    return Reading(
        columns={role: names if len(names := log.columns[role]) > 1 else "".join(names) for role in roles},
        why={role: log.why[role] for role in roles},
        options=given | log.options,
        first=str(dates.min().date()),
        last=str(dates.max().date()),
        rows=rows,
        other_lines=dict(table.other_lines),
        statuses=log.statuses,
        kept_statuses=log.kept_statuses,
        examples=log.examples,
        warnings=[*([sample] if table.cut else []), *table.all_warnings, *log.warnings],
        sample=table.cut,
    )
