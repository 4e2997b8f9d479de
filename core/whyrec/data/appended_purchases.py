"""What a later export adds to a purchase dataset, and the dataset with its additions.

A version that was made by appending stores only its `PurchaseAddition`. Stored runs point into the result of
`apply_additions` by position, so what it gives must never change.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from whyrec.data.consent import latest_answers
from whyrec.data.dataset_info import DatasetInfo
from whyrec.data.fingerprint import fingerprint
from whyrec.data.ids import positions_in
from whyrec.data.purchase_data import PurchaseData
from whyrec.data.records import PURCHASE, Records, day_keys
from whyrec.data.undone_sales import find_undone_sales
from whyrec.errors import DataError

_TABLES = ("purchases", "customers", "items", "marks")
# So many ids, of which none is known, are no longer chance.
_MANY_IDS = 20


@dataclass(frozen=True)
class PurchaseAddition:
    """What one later export adds to a purchase dataset, or takes back from it.

    `purchases` is [customer, item, date] by id, with any details. `customers` and `items` have the new and
    the changed rows. `marks` is [listed, paid] for the same items: whether an items table lists each, and its
    usual price. `records` has the new returns and answers, and the sales that are taken back.
    """

    purchases: pd.DataFrame
    customers: pd.DataFrame
    items: pd.DataFrame
    marks: pd.DataFrame
    records: Records

    def extend_fingerprint(self, content: str) -> str:
        """Extend a dataset's fingerprint by this addition. If it changes nothing, that stays as it is."""
        tables = self.purchases[list(PURCHASE)], self.customers, self.items, self.marks
        if any(map(len, tables)):
            content = fingerprint(content.encode(), *(table.reset_index() for table in tables))
        return self.records.extend_fingerprint(content)

    def summary(self, old: PurchaseData) -> tuple[dict[str, int], dict[str, int]]:
        """Return the counts of `old` with this addition, and the counts of what the addition changes."""
        undone = self.records.taken_back
        at_once = int(day_keys(self.purchases).isin(day_keys(undone)).sum())
        added = {
            "new purchases": len(self.purchases) - at_once,
            "purchases taken back": len(undone) - at_once,
        }
        added["new returns"] = len(self.records.returns)
        counts = {"purchases": len(old.purchases) + len(self.purchases) - len(undone)}
        # Only a sale that is taken back can make anyone leave, so most files need not be applied.
        after = apply_additions(old.info, old, [self]) if len(undone) else self
        for kind in ("customers", "items"):
            new = int((positions_in(getattr(old, kind).index, getattr(after, kind).index) < 0).sum())
            added[f"new {kind}"] = new
            counts[kind] = len(getattr(after, kind)) if len(undone) else len(getattr(old, kind)) + new
        return counts, added

    def save(self, folder: Path) -> None:
        for name in _TABLES:
            getattr(self, name).to_parquet(folder / f"added-{name}.parquet")
        self.records.save(folder)

    @classmethod
    def load(cls, folder: Path) -> "PurchaseAddition":
        tables = {name: pd.read_parquet(folder / f"added-{name}.parquet") for name in _TABLES}
        return cls(**tables, records=Records.load(folder))

    @classmethod
    def of_records(cls, data: PurchaseData, records: Records) -> "PurchaseAddition":
        """Return an addition to `data` that holds nothing but `records`."""
        customers, items = (_categories_as_text(table[:0]) for table in (data.customers, data.items))
        return cls(data.purchases_by_id(np.arange(0)), customers, items, _item_marks(data)[:0], records)

    @classmethod
    def between(cls, old: PurchaseData, later: PurchaseData) -> "PurchaseAddition":
        """Return how `later`, read from files of its own, changes `old`. It may have no purchases."""
        people = _match_email_case(old.customers.index, later.customers.index)
        later = replace(later, customers=later.customers.set_axis(people))
        news = _new_records(old, later.records)
        sales = later.purchases_by_id(np.arange(len(later.purchases)))
        for role, known in (("customer", old.customers.index), ("item", old.items.index)):
            ids = pd.concat([table[role] for table in (sales, news.returns, news.cancelled)])
            _check_id_spelling(role, known, pd.Index(ids.unique()))
        _check_items_table(old.items, pd.Index(sales["item"].unique()), later.items[: later.listed])
        known = old.day_of >= later.day_of.min(initial=old.last_day + 1)
        had = pd.MultiIndex.from_arrays([old.customer_of[known], old.item_of[known], old.day_of[known]])
        customer = positions_in(old.customers.index, people)[later.customer_of]
        item = positions_in(old.items.index, later.items.index)[later.item_of]
        sales = sales[~pd.MultiIndex.from_arrays([customer, item, later.day_of]).isin(had)]
        purchases = sales[~day_keys(sales).isin(day_keys(old.records.taken_back))].reset_index(drop=True)
        records = Records(news.returns, find_undone_sales(old, purchases, news), news.consent)

        items, is_listed = later.items.copy(), np.arange(len(later.items)) < later.listed
        # A name in the sales, or a bare id, does not replace a name that the item has.
        keeps_name = (~is_listed | (items["name"] == items.index)) & items.index.isin(old.items.index)
        items["name"] = items["name"].mask(keeps_name)
        items, marks = _overlay_attributes(old.items, items), _item_marks(old).reindex(later.items.index)
        marks["listed"] = marks["listed"].eq(True) | is_listed
        marks["paid"] = marks["paid"].fillna(_item_marks(later)["paid"])
        moved = _is_new_or_changed(old.items, items) | _is_new_or_changed(_item_marks(old), marks)
        moved &= is_listed | ~_left_earlier(old.items, items, old.records, purchases)
        customers = _overlay_attributes(old.customers, later.customers)
        changed = _is_new_or_changed(old.customers, customers)
        changed &= customers.notna().any(axis=1) | ~_left_earlier(
            old.customers, customers, old.records, purchases
        )
        return cls(purchases, customers[changed], items[moved], marks[moved], records)


def without_undone_sales(data: PurchaseData) -> PurchaseData:
    """Return a dataset that was just read, without the sales that its own returns and cancellations undo."""
    if data.records.returns.empty and data.records.cancelled.empty:
        return data
    undone = find_undone_sales(
        replace(data, records=Records()), data.purchases_by_id(np.arange(0)), data.records
    )
    if undone.empty:
        return replace(data, records=Records.stack([data.records]))
    return apply_additions(data.info, data, [PurchaseAddition.of_records(data, Records(taken_back=undone))])


def _left_earlier(old: pd.DataFrame, rows: pd.DataFrame, records: Records, new: pd.DataFrame) -> np.ndarray:
    """Return a mask of the customers or items that left the dataset with a sale, and have no `new` one."""
    role = str(rows.index.name)
    gone = (positions_in(old.index, rows.index) < 0) & (positions_in(new[role], rows.index) < 0)
    return gone & (positions_in(records.taken_back[role], rows.index) >= 0)


def _new_records(old: PurchaseData, records: Records) -> Records:
    """Return a later file's cancellations, and the returns and answers that add to those of `old`."""
    if not any(map(len, vars(records).values())):
        return records

    def as_known(table: pd.DataFrame) -> pd.DataFrame:
        known = old.customers.index.append(pd.Index(old.records.returns["customer"]))
        return table.assign(customer=_match_email_case(known, pd.Index(table["customer"])).array)

    returns, answers = as_known(records.returns), latest_answers(as_known(records.consent))
    before = latest_answers(old.records.consent).set_index("customer").reindex(answers["customer"])
    differs = before["consents"].to_numpy() != answers["consents"].to_numpy()
    is_later, is_earlier = (
        compare(answers["date"].to_numpy(), before["date"].to_numpy()) for compare in (np.greater, np.less)
    )
    had = old.records.returns.set_axis(day_keys(old.records.returns)).reindex(day_keys(returns))
    # A line's quantity returned may have grown since the last export.
    has_grown = returns["quantity"].to_numpy() > had["quantity"].to_numpy()
    return Records(
        returns[had["date"].isna().to_numpy() | has_grown],
        consent=answers[(differs & ~is_earlier) | (is_later & ~answers["consents"])],
        cancelled=as_known(records.cancelled),
    )


def _match_email_case(known: pd.Index, ids: pd.Index) -> pd.Index:
    """Return `ids`, with each email address in the letter case that it has in `known`."""
    if ids.empty:
        return ids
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


def _order_of_appearance(size: int, *groups: np.ndarray) -> np.ndarray:
    """Order the numbers below `size` by their first appearance in `groups`, with the rest after them."""
    return pd.unique(np.concatenate([*groups, np.arange(size)]))


def _without_strangers(
    order: np.ndarray, owners: np.ndarray, is_gone: np.ndarray, known: np.ndarray
) -> np.ndarray:
    """Return `order` without the `owners` whose every purchase is gone, unless they are otherwise `known`."""
    stays = np.ones(len(order), bool)
    stays[owners[is_gone]] = False
    stays[owners[~is_gone]] = True
    return order[(stays | known)[order]]


def _inverse(order: np.ndarray, size: int) -> np.ndarray:
    """Return where each number below `size` stands in `order`."""
    places = np.full(size, -1, np.int32)
    places[order] = np.arange(len(order))
    return places


def apply_additions(
    info: DatasetInfo,
    first: PurchaseData,
    additions: Sequence[PurchaseAddition],
    item_order: pd.Series | None = None,
) -> PurchaseData:
    """Return the dataset `first` with its additions, in the orders that `PurchaseData` promises.

    Only the days that an addition touches are sorted again. A customer or an item that was known only by a
    sale leaves when that sale is taken back. `item_order` fixes the item ids and their order.
    """
    customers = _apply_changes(first.customers, [one.customers for one in additions])
    items = _apply_changes(first.items, [one.items for one in additions])
    marks = _apply_changes(_item_marks(first), [one.marks for one in additions])
    added = pd.concat([one.purchases[list(PURCHASE)] for one in additions])
    customer = np.r_[first.customer_of, positions_in(customers.index, added["customer"])]
    item = np.r_[first.item_of, positions_in(items.index, added["item"])]
    dates = first.purchases["date"].to_numpy()
    dates = np.r_[dates, added["date"].to_numpy().astype(dates.dtype)]
    days = dates.astype("datetime64[D]").astype(np.int32)

    undone = Records.stack([one.records for one in additions]).taken_back
    undone = undone.assign(
        customer=positions_in(customers.index, undone["customer"]),
        item=positions_in(items.index, undone["item"]),
    )
    is_gone, near = np.zeros(len(days), bool), np.isin(customer, undone["customer"])
    is_gone[near] = pd.MultiIndex.from_arrays([customer[near], item[near], days[near]]).isin(day_keys(undone))
    if is_gone.all():
        raise DataError("Every purchase was returned or cancelled, so the dataset would be empty.")

    since = np.r_[days[len(first.purchases) :], days[is_gone]].min(initial=first.last_day + 1)
    early, late = np.flatnonzero(days < since), np.flatnonzero((days >= since) & ~is_gone)
    ranks = customers.index.argsort().argsort()[customer[late]], items.index.argsort().argsort()[item[late]]
    late = late[np.lexsort((*ranks, dates[late]))]
    rows, is_listed = np.r_[early, late], marks["listed"].to_numpy(bool)
    people = _order_of_appearance(len(customers), np.arange(first.customers_before(since)), customer[late])
    people = _without_strangers(people, customer, is_gone, customers.notna().any(axis=1).to_numpy())
    known_items = np.r_[np.flatnonzero(is_listed), np.arange(first.items_known_before(since))]
    things = _without_strangers(
        _order_of_appearance(len(items), known_items, item[late]), item, is_gone, is_listed
    )
    things = things if item_order is None else positions_in(items.index, item_order)
    person_at, thing_at = _inverse(people, len(customers)), _inverse(things, len(items))
    rows = rows[np.argsort(person_at[customer[rows]], kind="stable")]
    purchases = pd.DataFrame(
        {"customer": person_at[customer[rows]], "item": thing_at[item[rows]], "date": dates[rows]}
    )
    paid = marks["paid"].to_numpy(float)[things] if marks["paid"].notna().any() else None
    records = Records.stack([first.records, *(one.records for one in additions)])
    details = _stack_details(first, additions).iloc[rows].reset_index(drop=True)
    tables = purchases, customers.iloc[people], items.iloc[things]
    return PurchaseData(info, *tables, int(is_listed.sum()), paid, records, details)


def _stack_details(first: PurchaseData, additions: Sequence[PurchaseAddition]) -> pd.DataFrame:
    """Return the details of all the purchases in turn, with every column that any of the files had."""
    parts = [first.details.reindex(range(len(first.purchases)))]
    parts += [one.purchases.drop(columns=list(PURCHASE)) for one in additions]
    if any("order" in part for part in parts):
        parts = [part if "order" in part else part.assign(order=np.uint64(0)) for part in parts]
    details = pd.concat(parts, ignore_index=True)
    return details.astype({"size": "category"}) if "size" in details else details
