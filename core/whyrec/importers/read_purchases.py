"""From a user's sales, items and customers tables to a purchase dataset."""

from dataclasses import replace

import numpy as np
import pandas as pd

from whyrec.data.dataset_info import DatasetInfo, Reading
from whyrec.data.fingerprint import fingerprint
from whyrec.data.ids import positions_in
from whyrec.data.purchase_data import PurchaseData
from whyrec.errors import DataError
from whyrec.importers.sales.attribute_tables import Side
from whyrec.importers.sales.column_roles import choose_columns
from whyrec.importers.sales.export_layouts import read_sales
from whyrec.importers.sales.import_options import OPTIONAL_ROLES, SALES_ROLES, SIDE_ROLES, Account, Request
from whyrec.importers.sales.prices import usual_prices
from whyrec.importers.sales.row_filters import Sales, sift
from whyrec.importers.sales.rows import Rows
from whyrec.importers.tables.sources import Sources
from whyrec.importers.tables.table import Table
from whyrec.importers.tables.value_parsing import coded, in_use


def read_purchases(
    name: str,
    source: Sources,
    items: Sources | None = None,
    customers: Sources | None = None,
    request: Request | None = None,
    lines: Sources | None = None,
) -> PurchaseData:
    return assemble(
        name, source, Side("item", items), Side("customer", customers), request or Request(), lines
    )


def assemble(
    name: str, source: Sources, items: Side, customers: Side, request: Request, lines: Sources | None = None
) -> PurchaseData:
    account = Account()
    table = read_sales(source, lines, request, account)
    if not len(table.cells):
        raise DataError(f"{table.label} holds no purchases. It has no rows.")
    choose_columns(table, request.columns, account)
    sifted = sift(Rows(table, request, account), items.ids)
    described = _usual_names(sifted)
    sales, buyers, sold, paid = _in_order(sifted)
    rows = len(table.cells)
    # The cells take more memory than all that follows.
    table.cells = pd.DataFrame()
    del sifted

    request = replace(request, most=request.most // 5 if request.most and table.cut else None)
    item_table = items.read(sold, request, account)
    customer_table = customers.read(buyers, request, account)
    listed = len(item_table)
    item_table = _arranged(item_table, item_table.index.append(sold[sales["item"].unique()]), "item")
    names = item_table.pop("name") if "name" in item_table else pd.Series(index=item_table.index, dtype="str")
    item_table.insert(0, "name", names.fillna(described).fillna(item_table.index.to_series()))
    by_first_purchase = buyers[sales["customer"].unique()]
    customer_table = _arranged(customer_table, by_first_purchase.append(customer_table.index), "customer")

    customer = positions_in(customer_table.index, buyers)[sales.pop("customer")]
    # A stable sort by customer. NumPy sorts plain numbers many times faster than it finds their order.
    keys = customer.astype(np.int64) << 32 | np.arange(len(customer))
    keys.sort()
    customer, order = (keys >> 32).astype(np.int32), keys & 0xFFFFFFFF
    item = positions_in(item_table.index, sold)[sales.pop("item").to_numpy()[order]]
    purchases = pd.DataFrame(
        {"customer": customer, "item": item, "date": sales.pop("date").to_numpy()[order]}, copy=False
    )
    del keys, order
    if paid is not None:
        paid = np.append(paid, np.nan)[positions_in(sold, item_table.index)]
    info = DatasetInfo(
        name,
        "purchases",
        fingerprint(
            purchases, customer_table.reset_index(), item_table.reset_index(), np.array([listed]), paid
        ),
        {"purchases": len(purchases), "customers": len(customer_table), "items": len(item_table)},
        account.left_out,
        user_word="customer",
        notes=account.notes,
        reading=_reading(table, rows, request, account, purchases["date"]),
    )
    return PurchaseData(info, purchases, customer_table, item_table, listed, paid)


def _arranged(table: pd.DataFrame, ids: pd.Index, name: str) -> pd.DataFrame:
    """A row for each distinct one of `ids`, in their order."""
    ids = pd.Index(ids.array.unique(), name=name)
    return table.reset_index(drop=True).reindex(positions_in(table.index, ids)).set_axis(ids)


def _usual_names(sifted: Sales) -> pd.Series:
    """Each item's most common name in the sales, where they have such a column."""
    if sifted.names is None:
        return pd.Series(dtype="str")
    sales = pd.DataFrame({"item": sifted.item, "item_name": sifted.names})[sifted.rows.kept]
    counts = sales.groupby(["item", "item_name"], observed=True).size().reset_index(name="rows")
    counts = counts.astype({"item": "str", "item_name": "str"})
    commonest = counts.sort_values(["rows", "item_name"], ascending=[False, True]).drop_duplicates("item")
    return commonest.set_index("item")["item_name"]


def _sorted_ids(column: pd.Series, kept: np.ndarray) -> tuple[np.ndarray, pd.Index]:
    """Each row's place among the sorted ids of the kept rows, and those ids."""
    codes, values = coded(column)
    codes, values = in_use(np.where(kept, codes, -1), values)
    order = values.array.argsort()
    places = np.empty(len(values), np.int32)
    places[order] = np.arange(len(values))
    return places[codes], pd.Index(values.array.take(order))


def _in_order(sifted: Sales) -> tuple[pd.DataFrame, pd.Index, pd.Index, np.ndarray | None]:
    """The purchases in order of time, the two sorted lists that their ids point into, and the prices."""
    kept, dates = sifted.rows.kept, sifted.date
    (customer, buyers), (item, sold) = (_sorted_ids(ids, kept) for ids in (sifted.customer, sifted.item))
    paid = None if sifted.price is None else usual_prices(sifted.price[kept], item[kept], len(sold))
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
        sifted.rows.record(merged, "merged with the same customer's purchase of that item that day")
    order = np.concatenate(orders)
    sales = pd.DataFrame({"customer": customer[order], "item": item[order], "date": dates[order]}, copy=False)
    return sales, buyers, sold, paid


def _reading(table: Table, rows: int, request: Request, account: Account, dates: pd.Series) -> Reading:
    roles = [role for role in (*SALES_ROLES, *OPTIONAL_ROLES, *SIDE_ROLES) if role in account.columns]
    options = {"encoding": request.encoding, "keep": request.keep, "keep_outliers": request.keep_outliers}
    sample = f"This is a sample of the first {rows:,} rows. The counts and dates are for those alone."
    return Reading(
        columns={
            role: names if len(names := account.columns[role]) > 1 else "".join(names) for role in roles
        },
        why={role: account.why[role] for role in roles},
        options=options | account.options,
        first=str(dates.min().date()),
        last=str(dates.max().date()),
        rows=rows,
        other_lines=dict(table.other_lines),
        statuses=account.statuses,
        kept_statuses=account.kept_statuses,
        examples=account.examples,
        warnings=[*([sample] if table.cut else []), *table.all_warnings, *account.warnings],
        sample=table.cut,
    )
