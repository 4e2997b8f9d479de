"""What a later export adds to a purchase dataset, and the dataset with its additions.

A version that was made by appending stores only its `PurchaseAddition`. Stored runs point into the result of
`apply_additions` by position, so what it gives must never change.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from whyrec.data.dataset_info import DatasetInfo
from whyrec.data.ids import positions_in
from whyrec.data.purchase_data import PurchaseData
from whyrec.data.returns import load_returns, merge_returns, save_returns
from whyrec.errors import DataError

_TABLES = ("purchases", "customers", "items", "marks")
# So many ids, of which none is known, are no longer chance.
_MANY_IDS = 20


@dataclass(frozen=True)
class PurchaseAddition:
    """What one later export adds to a purchase dataset.

    `purchases` is [customer, item, date] by id. `customers` and `items` have the new and the changed rows.
    `marks` is [listed, paid] for the same items: whether an items table lists each, and its usual price.
    `returns` has the new returns, like `purchases`.
    """

    purchases: pd.DataFrame
    customers: pd.DataFrame
    items: pd.DataFrame
    marks: pd.DataFrame
    returns: pd.DataFrame

    @property
    def tables(self) -> list[pd.DataFrame]:
        return [getattr(self, name) for name in _TABLES]

    def save(self, folder: Path) -> None:
        for name, table in zip(_TABLES, self.tables):
            table.to_parquet(folder / f"added-{name}.parquet")
        save_returns(self.returns, folder)

    @classmethod
    def load(cls, folder: Path) -> "PurchaseAddition":
        tables = {name: pd.read_parquet(folder / f"added-{name}.parquet") for name in _TABLES}
        return cls(**tables, returns=load_returns(folder))

    @classmethod
    def between(cls, old: PurchaseData, later: PurchaseData) -> "PurchaseAddition":
        """Return what `later`, read from files of its own, has that `old` lacks."""
        people = _match_email_case(old.customers.index, later.customers.index)
        _check_id_spelling("customer", old.customers.index, people[: later.customer_of[-1] + 1])
        sold = later.items.index[np.unique(later.item_of)]
        _check_id_spelling("item", old.items.index, sold)
        _check_items_table(old.items, sold, later.items[: later.listed])
        known = old.day_of >= later.first_day
        had = pd.MultiIndex.from_arrays([old.customer_of[known], old.item_of[known], old.day_of[known]])
        customer = positions_in(old.customers.index, people)[later.customer_of]
        item = positions_in(old.items.index, later.items.index)[later.item_of]
        is_new = ~pd.MultiIndex.from_arrays([customer, item, later.day_of]).isin(had)
        purchases = pd.DataFrame(
            {
                "customer": people[later.customer_of[is_new]],
                "item": later.items.index[later.item_of[is_new]],
                "date": later.purchases["date"].to_numpy()[is_new],
            }
        )

        items, is_listed = later.items.copy(), np.arange(len(later.items)) < later.listed
        # A name in the sales, or a bare id, does not replace a name that the item has.
        keeps_name = (~is_listed | (items["name"] == items.index)) & items.index.isin(old.items.index)
        items["name"] = items["name"].mask(keeps_name)
        items, marks = _overlay_attributes(old.items, items), _item_marks(old).reindex(later.items.index)
        marks["listed"] = marks["listed"].eq(True) | is_listed
        marks["paid"] = marks["paid"].fillna(_item_marks(later)["paid"])
        moved = _is_new_or_changed(old.items, items) | _is_new_or_changed(_item_marks(old), marks)
        customers = _overlay_attributes(old.customers, later.customers.set_axis(people))
        customers = customers[_is_new_or_changed(old.customers, customers)]
        return cls(purchases, customers, items[moved], marks[moved], _new_returns(old, later))


def _new_returns(old: PurchaseData, later: PurchaseData) -> pd.DataFrame:
    """Return the returns of `later` that `old` lacks, by id."""
    senders = _match_email_case(old.customers.index, pd.Index(later.returns_by_id["customer"]))
    both = merge_returns(old.returns_by_id, later.returns_by_id.assign(customer=senders))
    return both[len(old.returns_by_id) :].reset_index(drop=True)


def _match_email_case(known: pd.Index, ids: pd.Index) -> pd.Index:
    """Return `ids`, with each email address in the letter case that it has in `known`."""
    emails = known[known.str.contains("@", regex=False)]
    found = positions_in(emails.str.lower(), ids.str.lower())
    return ids.where(found < 0, emails[found]) if len(emails) else ids


def _check_id_spelling(role: str, known: pd.Index, ids: pd.Index) -> None:
    """Raise `DataError` if a later file seems to spell the `known` ids in another way.

    A spreadsheet drops leading zeros, which would make every id look new.
    """
    strangers = ids[positions_in(known, ids) < 0]
    alike = positions_in(_loosely(known), _loosely(strangers))
    all_items_new = role == "item" and len(ids) >= _MANY_IDS and len(strangers) == len(ids)
    if 2 * np.count_nonzero(alike >= 0) > len(ids) or all_items_new:
        first = int(alike.argmax())
        raise _spelling_error("the file", role, strangers[first], known[max(0, alike[first])])


def _check_items_table(old: pd.DataFrame, sold: pd.Index, listed: pd.DataFrame) -> None:
    """Raise `DataError` if a later items table seems to hold known items under other ids.

    New arrivals are unlike any known id. Many of them do not all have the names of known items, either.
    """
    known = old.index.append(sold)
    strangers = listed[positions_in(known, listed.index) < 0]
    alike = positions_in(_loosely(known), _loosely(strangers.index))
    if len(strangers) == len(listed) >= _MANY_IDS and (alike < 0).all():
        namesakes = positions_in(old["name"], strangers["name"])
        alike = namesakes if (namesakes >= 0).mean() > 0.5 else alike
    if np.count_nonzero(alike >= 0) > len(listed) - len(strangers):
        first = int(alike.argmax())
        raise _spelling_error("the items table", "item", strangers.index[first], known[alike[first]])


def _loosely(ids: pd.Index) -> pd.Index:
    """Return ids without their letter case, leading zeros, spaces, hyphens and underscores."""
    return ids.str.replace(r"[\s_-]", "", regex=True).str.lstrip("0").str.lower()


def _spelling_error(source: str, role: str, found: str, known: str) -> DataError:
    return DataError(
        f"Nothing was added: {source} has {role} ids such as {found!r}, and the dataset such as {known!r}. "
        "Export it as the first was, with the same letter case and leading zeros."
    )


def _item_marks(data: PurchaseData) -> pd.DataFrame:
    """Return [listed, paid] by item id: whether the items table lists it, and its usual price."""
    paid = np.nan if data.paid is None else data.paid
    return pd.DataFrame({"listed": np.arange(len(data.items)) < data.listed, "paid": paid}, data.items.index)


def _categories_as_text(table: pd.DataFrame) -> pd.DataFrame:
    return table.astype(dict.fromkeys(table.select_dtypes("category"), "str"))


def _overlay_attributes(old: pd.DataFrame, later: pd.DataFrame) -> pd.DataFrame:
    """Return `later`'s rows under `old`'s columns, with the old value wherever `later` has none."""
    table, given = _categories_as_text(old.reindex(later.index)), {name.casefold(): name for name in later}
    for name in (name for name in table if name.casefold() in given):
        values = _categories_as_text(later)[given[name.casefold()]]
        if table[name].dtype == float and values.dtype != float:
            words = values[pd.to_numeric(values, errors="coerce").isna()].dropna()
            raise DataError(
                f"Nothing was added: {name!r} holds numbers in the dataset, and now has text such as "
                f"{[*words, *values.dropna()][0]!r}. Mend it, or import the whole history again."
            )
        if table[name].dtype != float and values.dtype == float:
            values = values.map("{:.15g}".format, na_action="ignore").astype("str")
        table[name] = values.fillna(table[name])
    return table


def _is_new_or_changed(old: pd.DataFrame, rows: pd.DataFrame) -> np.ndarray:
    """Return a mask of the `rows` whose id `old` lacks, or has with other values."""
    before = _categories_as_text(old.reindex(rows.index))
    same = (before == rows) | (before.isna() & rows.isna())
    return ~(same.all(axis=1).to_numpy() & rows.index.isin(old.index))


def _apply_changes(first: pd.DataFrame, changes: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Return a table with each id's last row among `first` and `changes`, in order of first appearance."""
    rows = pd.concat([_categories_as_text(first), *changes])
    table = rows[~rows.index.duplicated(keep="last")].reindex(rows.index.unique())
    categories = dict.fromkeys(first.select_dtypes("category"), "category")
    return table.astype(categories).rename_axis(first.index.name)


def _order_of_appearance(size: int, *groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Order the numbers below `size` by their first appearance in `groups`, with the rest after them.

    Return that order, and its inverse: where each number then stands.
    """
    order = pd.unique(np.concatenate([*groups, np.arange(size)]))
    return order, order.argsort().astype(np.int32)


def apply_additions(
    info: DatasetInfo, first: PurchaseData, additions: Sequence[PurchaseAddition]
) -> PurchaseData:
    """Return the dataset `first` with its additions, in the orders that `PurchaseData` promises.

    Only the days that an addition touches are sorted again.
    """
    customers = _apply_changes(first.customers, [one.customers for one in additions])
    items = _apply_changes(first.items, [one.items for one in additions])
    marks = _apply_changes(_item_marks(first), [one.marks for one in additions])
    added = pd.concat([one.purchases for one in additions])
    customer = np.r_[first.customer_of, positions_in(customers.index, added["customer"])]
    item = np.r_[first.item_of, positions_in(items.index, added["item"])]
    dates = first.purchases["date"].to_numpy()
    dates = np.r_[dates, added["date"].to_numpy().astype(dates.dtype)]

    days = dates.astype("datetime64[D]").astype(np.int32)
    since = days[len(first.purchases) :].min(initial=first.last_day + 1)
    early, late = np.flatnonzero(days < since), np.flatnonzero(days >= since)
    ranks = customers.index.argsort().argsort()[customer[late]], items.index.argsort().argsort()[item[late]]
    late = late[np.lexsort((*ranks, dates[late]))]
    is_listed = marks["listed"].to_numpy(bool)
    earlier_customers = np.arange(first.customers_before(since))
    people, person_at = _order_of_appearance(len(customers), earlier_customers, customer[late])
    known_items = np.r_[np.flatnonzero(is_listed), np.arange(first.items_known_before(since))]
    things, thing_at = _order_of_appearance(len(items), known_items, item[late])
    rows = np.r_[early, late]
    rows = rows[np.argsort(person_at[customer[rows]], kind="stable")]
    purchases = pd.DataFrame(
        {"customer": person_at[customer[rows]], "item": thing_at[item[rows]], "date": dates[rows]}
    )
    paid = marks["paid"].to_numpy(float)[things] if marks["paid"].notna().any() else None
    listed = int(is_listed.sum())
    returns = pd.concat([first.returns_by_id, *(one.returns for one in additions)], ignore_index=True)
    return PurchaseData(info, purchases, customers.iloc[people], items.iloc[things], listed, paid, returns)
