"""From a user's sales, items and customers tables to a purchase dataset."""

from copy import deepcopy
from dataclasses import replace

import numpy as np
import pandas as pd

from whyrec.data.consent import consent_columns
from whyrec.data.dataset_info import DatasetInfo, Reading
from whyrec.data.ids import positions_in
from whyrec.data.purchase_data import PurchaseData
from whyrec.data.records import Records
from whyrec.errors import DataError
from whyrec.importers.sales.attribute_tables import AttributeTable
from whyrec.importers.sales.columns.column_roles import choose_columns
from whyrec.importers.sales.export_layouts import read_sales
from whyrec.importers.sales.import_options import ALL_ROLES, ImportLog, ImportOptions
from whyrec.importers.sales.prices import median_prices
from whyrec.importers.sales.row_filters import ParsedSales, select_purchases
from whyrec.importers.sales.rows import SalesRows
from whyrec.importers.sales.sales_records import collect_records, consent_answers
from whyrec.importers.tables.sources import Sources
from whyrec.importers.tables.table import Table
from whyrec.importers.tables.value_parsing import as_ids, as_text, drop_unused_values, factorize


def read_purchases(
    name: str,
    source: Sources,
    items: Sources | None = None,
    customers: Sources | None = None,
    options: ImportOptions | None = None,
    lines: Sources | None = None,
) -> PurchaseData:
    """Read a user's sales, and any tables of items and customers, into a dataset that is not yet stored.

    A sale that a later row undoes is still a purchase here. Files that are added to a dataset may have none.
    """
    tables = AttributeTable("item", items), AttributeTable("customer", customers)
    return build_dataset(name, source, *tables, options or ImportOptions(), lines)


def build_dataset(
    name: str,
    source: Sources,
    items: AttributeTable,
    customers: AttributeTable,
    options: ImportOptions,
    lines: Sources | None = None,
) -> PurchaseData:
    """Read the sales, keep the rows that are purchases, and join them to the two attribute tables."""
    log = ImportLog(formats=deepcopy(dict(options.formats)))
    table = read_sales(source, lines, options, log)
    sales = (
        pd.DataFrame({"customer": [], "item": [], "date": []}).astype(int).astype({"date": "datetime64[s]"})
    )
    buyers = sold = pd.Index([], dtype="str")
    described, records, paid = pd.Series(dtype="str"), Records(), None
    if rows := len(table.cells):
        choose_columns(table, options, log)
        parsed = select_purchases(SalesRows(table, options, log), items.ids)
        described, orders = _commonest_item_names(parsed), parsed.rows.order_hashes()
        records = collect_records(parsed, orders)
        if parsed.rows.kept.any():
            sales, buyers, sold, paid = _sort_and_merge_purchases(parsed, orders)
        # The cells take more memory than all that follows.
        table.cells = pd.DataFrame()
        del parsed, orders
    if sales.empty and options.dataset is None:
        reasons = "; ".join(f"{count:,} {reason}" for reason, count in log.left_out.items())
        raise DataError(
            f"{table.label} holds no purchases. " + (f"Left out: {reasons}." if rows else "It has no rows.")
        )

    options = replace(options, max_rows=options.max_rows // 5 if options.max_rows and table.cut else None)
    item_table = items.read(sold, options, log)
    customer_table = customers.read(buyers, options, log)
    records = _with_customers_answers(records, customer_table, sales["date"], options)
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
    details = pd.DataFrame({name: column.array[order] for name, column in sales.items()}, copy=False)
    del keys, order, sales
    if paid is not None:
        paid = np.append(paid, np.nan)[positions_in(sold, item_table.index)]
    reading = _summarise_reading(table, rows, options, log, purchases["date"])
    info = DatasetInfo(name, "purchases", "", {}, log.left_out, "customer", notes=log.notes, reading=reading)
    data = PurchaseData(info, purchases, customer_table, item_table, listed, paid, records, details)
    return replace(data, info=replace(info, counts=data.counts))


def _with_customers_answers(
    records: Records, table: pd.DataFrame, dates: pd.Series, options: ImportOptions
) -> Records:
    """Add the answers about marketing in a customers table, which are as new as the last of all the sales."""
    if options.columns.get("consent") == [] or not (found := consent_columns(table)):
        return records
    latest = [
        dates,
        records.consent["date"],
        *([options.dataset.purchases["date"]] if options.dataset else []),
    ]
    answers = consent_answers(table.index, table[found], pd.Series([one.max() for one in latest]).max())
    return replace(records, consent=pd.concat([records.consent, answers]))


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
    parsed: ParsedSales, orders: np.ndarray | None
) -> tuple[pd.DataFrame, pd.Index, pd.Index, np.ndarray | None]:
    """Sort the purchases by time, and merge a customer's purchases of one item on one day.

    Return them with their details, the sorted customer ids and item ids that they point into, and each item's
    usual price.
    """
    kept, dates, units, files = (
        parsed.rows.kept,
        parsed.rows.dates,
        parsed.rows.units,
        parsed.rows.table.files,
    )
    (customer, buyers), (item, sold) = (_sorted_ids(ids, kept) for ids in (parsed.customer, parsed.item))
    paid = None if parsed.price is None else median_prices(parsed.price[kept], item[kept], len(sold))
    summed = {} if units is None else {"quantity": units.copy()}
    if parsed.price is not None:
        summed["amount"] = parsed.price.astype(np.float32) * (1 if units is None else units)
    rows = np.flatnonzero(kept)
    days = dates[rows].view(np.int64) // 86_400
    keys = (days - days.min()) << 32 | rows
    keys.sort()
    firsts, repeats = [], []
    # A day at a time, which stays within the processor's cache.
    for day in np.split(keys, np.flatnonzero(np.diff(keys >> 32)) + 1):
        rows = day & 0xFFFFFFFF
        pairs, times = item[rows].astype(np.int64) * len(buyers) + customer[rows], dates[rows]
        within = pairs.argsort() if times.min() == times.max() else np.lexsort((pairs, times))
        rows, purchase = rows[within], pd.factorize(pairs[within])[0]
        again = np.diff(np.maximum.accumulate(purchase), prepend=-1) == 0
        firsts.append(rows[~again])
        repeats.append(rows[again])
        # A row in another file is the same sale, where exports overlap.
        first = firsts[-1][purchase[again]]
        adds = files[first] == files[repeats[-1]]
        for values in summed.values():
            np.add.at(values, first[adds], values[repeats[-1][adds]])
    if len(merged := np.sort(np.concatenate(repeats))):
        parsed.rows.log_left_out(merged, "merged with the same customer's purchase of that item that day")
    columns = {"customer": customer, "item": item, "date": dates, **summed}
    columns |= {} if orders is None else {"order": orders}
    columns |= {"size": as_text(parsed.rows.column("size"), as_ids).array} if parsed.rows.has("size") else {}
    order = np.concatenate(firsts)
    return (
        pd.DataFrame({name: values[order] for name, values in columns.items()}, copy=False),
        buyers,
        sold,
        paid,
    )


def _summarise_reading(
    table: Table, rows: int, options: ImportOptions, log: ImportLog, dates: pd.Series
) -> Reading:
    roles = [role for role in ALL_ROLES if role in log.columns]
    given = {name: getattr(options, name) for name in ("encoding", "keep", "charges", "keep_outliers")}
    sample = f"This is a sample of the first {rows:,} rows. The counts and dates are for those alone."
    return Reading(
        columns={role: names if len(names := log.columns[role]) > 1 else "".join(names) for role in roles},
        why={role: log.why[role] for role in roles},
        options=given | log.options,
        first=str(dates.min().date()) if len(dates) else "",
        last=str(dates.max().date()) if len(dates) else "",
        rows=rows,
        other_lines=dict(table.other_lines),
        statuses=log.statuses,
        kept_statuses=log.kept_statuses,
        examples=log.examples,
        warnings=[*([sample] if table.cut else []), *table.warnings, *log.warnings],
        sample=table.cut,
        formats=log.formats,
    )
