"""From a user's sales, items and customers tables to a purchase dataset."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from whyrec.data.info import DatasetInfo, Sieve
from whyrec.data.purchase_data import PurchaseData
from whyrec.data.reading.roles import check_roles, read_table
from whyrec.data.reading.sources import Source
from whyrec.data.reading.values import (
    as_attribute,
    as_dates,
    as_ids,
    distinct_values,
    is_blank,
    is_positive,
    per_value,
    recoded,
)
from whyrec.errors import DataError
from whyrec.storage.fingerprint import fingerprint

SALES_ROLES, OPTIONAL_ROLES = ("customer", "item", "date"), ("quantity", "item_name")
_SIDE_ROLES = ("name", "items_id", "customers_id")


def read_purchases(
    name: str,
    source: Source,
    items: Source | None = None,
    customers: Source | None = None,
    columns: Mapping[str, str] | None = None,
    dayfirst: bool | None = None,
    encoding: str = "utf-8",
    item_ids: Callable[[pd.Series], pd.Series] = as_ids,
) -> PurchaseData:
    roles = check_roles(columns, (*SALES_ROLES, *OPTIONAL_ROLES, *_SIDE_ROLES))
    sieve = Sieve(read_table(source, SALES_ROLES, OPTIONAL_ROLES, roles, encoding=encoding, only_roles=True))
    _sift(sieve, dayfirst, item_ids)
    described = _usual_names(sieve.table)
    buyers, sold = _order(sieve)
    sales = sieve.table

    item_table = _Side("item", roles, encoding, sieve, item_ids).read(items, sold)
    customer_table = _Side("customer", roles, encoding, sieve, as_ids).read(customers, buyers)
    listed = len(item_table)
    by_first_sale = sold[sales["item"].unique()]
    item_table = item_table.reindex(item_table.index.append(by_first_sale).unique().rename("item"))
    names = item_table.pop("name") if "name" in item_table else pd.Series(index=item_table.index, dtype="str")
    item_table.insert(0, "name", names.fillna(described).fillna(item_table.index.to_series()))
    by_first_purchase = buyers[sales["customer"].unique()]
    customer_table = customer_table.reindex(
        by_first_purchase.append(customer_table.index).unique().rename("customer")
    )

    purchases = sales.assign(
        customer=customer_table.index.get_indexer(buyers).astype(np.int32)[sales["customer"]],
        item=item_table.index.get_indexer(sold).astype(np.int32)[sales["item"]],
    )
    # A stable sort by customer. NumPy sorts plain numbers many times faster than it finds their order.
    keys = np.sort(purchases["customer"].to_numpy(np.int64) << 32 | np.arange(len(purchases)))
    purchases = purchases.take(keys & 0xFFFFFFFF).reset_index(drop=True)
    info = DatasetInfo(
        name,
        "purchases",
        fingerprint(purchases, customer_table.reset_index(), item_table.reset_index(), np.array([listed])),
        {"purchases": len(purchases), "customers": len(customer_table), "items": len(item_table)},
        sieve.left_out,
        user_word="customer",
        notes=sieve.notes,
    )
    return PurchaseData(info, purchases, customer_table, item_table, listed)


def _sift(sieve: Sieve, dayfirst: bool | None, item_ids: Callable[[pd.Series], pd.Series]) -> None:
    sieve.table["customer"] = recoded(sieve.table["customer"], as_ids)
    sieve.table["item"] = recoded(sieve.table["item"], item_ids)
    sieve.drop(sieve.table["customer"].isna(), "with no customer")
    sieve.drop(sieve.table["item"].isna(), "with no item")
    if "quantity" in sieve.table:
        sieve.table["quantity"] = per_value(sieve.table["quantity"], is_positive)
        sieve.drop(sieve.table["quantity"].isna(), "with an unreadable quantity")
        sieve.drop(~sieve.table["quantity"], "returned, or with a quantity of zero")
    sieve.table["date"] = as_dates(sieve.table["date"], dayfirst)
    sieve.drop(sieve.table["date"].isna(), "with an unreadable date")
    for role in ("customer", "item"):
        ids = sieve.table[role]
        for marker in ids.cat.categories[is_blank(ids.cat.categories.to_series())]:
            sieve.note((ids == marker).sum(), f"rows whose {role} is {marker!r}, which was taken for an id")
    if sieve.table.empty:
        raise DataError(f"The sales table holds no purchases: {sieve.explanation()}.")


def _usual_names(sales: pd.DataFrame) -> pd.Series:
    """Each item's most common name in the sales, where they have such a column."""
    if "item_name" not in sales:
        return pd.Series(dtype="str")
    counts = sales.groupby(["item", "item_name"], observed=True).size().reset_index(name="rows")
    counts = counts.astype({"item": "str", "item_name": "str"})
    commonest = counts.sort_values(["rows", "item_name"], ascending=[False, True]).drop_duplicates("item")
    return commonest.set_index("item")["item_name"]


def _order(sieve: Sieve) -> tuple[pd.Index, pd.Index]:
    """Leave the sales in order of time, with ids as places in the two sorted lists of ids that it returns."""
    (customer, buyers), (item, sold) = (distinct_values(sieve.table[role]) for role in ("customer", "item"))
    dates = sieve.table["date"].to_numpy()
    orders, repeats = [], []
    # A day at a time, which stays within the processor's cache.
    for _, rows in sorted(sieve.table.groupby(dates.astype("datetime64[D]")).indices.items()):
        pairs = item[rows].astype(np.int64) * len(buyers) + customer[rows]
        within = np.lexsort((pairs, dates[rows]))
        orders.append(rows[within])
        repeats.append(pd.Index(pairs[within]).duplicated())
    order = np.concatenate(orders)
    sieve.table = pd.DataFrame({"customer": customer[order], "item": item[order], "date": dates[order]})
    sieve.drop(np.concatenate(repeats), "merged with the same customer's purchase of that item that day")
    return pd.Index(buyers), pd.Index(sold)


@dataclass(frozen=True)
class _Side:
    """Reads the items table or the customers table, and adds what it leaves out to the sales' `sieve`."""

    role: str
    roles: Mapping[str, str]
    encoding: str
    sieve: Sieve
    ids: Callable[[pd.Series], pd.Series]

    def read(self, source: Source | None, sold: pd.Index) -> pd.DataFrame:
        """Attributes by id, in order of id."""
        if source is None:
            return pd.DataFrame(index=pd.Index([], dtype="str"))
        role, roles = self.role, self.roles
        display = ("name",) if role == "item" else ()
        own = {key: column for key, column in roles.items() if key == "name"}
        namings = [own | {role: roles[f"{role}s_id"]}] if f"{role}s_id" in roles else [roles, own]
        table = read_table(source, (role,), display, *namings, encoding=self.encoding)
        rows = Sieve(table.assign(**{role: self.ids(table[role])}))
        rows.drop(rows.table[role].isna(), f"of the {role}s table with no id")
        rows.drop(rows.table.duplicated(), f"of the {role}s table repeating another")
        totals = rows.table[role].str.fullmatch(r"(grand )?totals?:?", case=False)
        rows.drop(totals & (sold.get_indexer(rows.table[role]) < 0), f"of the {role}s table holding a total")
        table = rows.table.set_index(role).sort_index().dropna(axis=1, how="all")
        if table.index.has_duplicates:
            twice = table.index[table.index.duplicated()][0]
            raise DataError(f"The {role}s table has different rows for {role} {twice!r}. Keep one.")
        if not (matched := int((table.index.get_indexer(sold) >= 0).sum())):
            raise DataError(
                f"No id in the {role}s table matches the sales, which have ids such as {sold[0]!r}. "
                "Check the column, letter case and leading zeros."
            )
        self.sieve.left_out |= rows.left_out
        self.sieve.note(len(sold) - matched, f"{role}s with no match in the {role}s table, so no attributes")
        self.sieve.note(len(table) - matched, f"{role}s in the {role}s table with no purchase")
        typed = {
            name: table[name].astype("str") if name in display else as_attribute(table[name])
            for name in table
        }
        return pd.DataFrame(
            {name: typed[name] for name in sorted(typed, key=str.casefold)}, index=table.index
        )
