"""Which items a policy's exclusions and stock allow. What cannot be checked is not allowed."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from scipy import sparse

from whyrec.data.purchase_data import PurchaseData
from whyrec.errors import SettingError, unknown
from whyrec.purchases.campaigns.policy import Policy

# Values which say that nobody knows. "Other" and "none" are answers.
_NOT_KNOWN = (
    "",
    "-",
    "?",
    "n/a",
    "na",
    "null",
    "tbd",
    "undefined",
    "unknown",
    "unspecified",
    "uncategorized",
)
# What stands between the tags of a cell, or the levels of a category's path.
_PARTS = r"\s*[,;|>]\s*"


def folded(values: pd.Series) -> pd.Series:
    """Return text without the differences of letter case and spacing that typing brings."""
    return (
        values.astype("str")
        .str.normalize("NFKC")
        .str.lower()
        .str.replace(r"\s+", " ", regex=True)
        .str.strip()
    )


def find_ids(ids: pd.Index, given: Iterable[str]) -> pd.Series:
    """Return the position in `ids` of each given id that is there, indexed by the id as it was given.

    An id with no exact match finds all that differ only in letter case, spaces or a leading "+" or zeros.
    """

    def loosely(texts: Iterable[str]) -> pd.Series:
        return folded(pd.Series(texts, dtype="str")).str.replace(" ", "").str.lstrip("'+0")

    wanted = pd.Index(list(given), dtype="str")
    found = pd.Series(ids.get_indexer(wanted), wanted)
    if (strangers := wanted[found < 0]).empty:
        return found
    pairs = pd.merge(
        pd.DataFrame({"key": loosely(strangers), "given": strangers}),
        pd.DataFrame({"key": loosely(ids), "position": np.arange(len(ids))}),
    )
    return pd.concat([found[found >= 0], pairs.set_index("given")["position"]])


def id_mask(ids: pd.Index, given: Iterable[str]) -> np.ndarray:
    """Return a mask of the `ids` that `find_ids` finds."""
    return np.bincount(find_ids(ids, given), minlength=len(ids)) > 0


def item_column(data: PurchaseData, name: str, also: Iterable[str] = ()) -> pd.Series:
    """Return the items' column `name`, with text folded. An error offers the names in `also` too."""
    if name not in data.items:
        raise unknown("attribute of the items", name, [*also, *data.items])
    column = data.items[name]
    return column if column.dtype == float else folded(column)


def excluded_by(policy: Policy, data: PurchaseData) -> dict[str, np.ndarray]:
    """Return a mask of the items that have an excluded value, for each attribute that the policy names."""
    masks = {}
    for name, texts in policy.exclude.items():
        given = pd.Series(texts, texts, "str")
        if name == "item":
            shown, found = data.items.index.to_series(), find_ids(data.items.index, texts)
            masks[name], absent = id_mask(data.items.index, texts), given.index.difference(found.index)
        else:
            cells, shown = item_column(data, name, ["item"]).reset_index(drop=True), data.items[name]
            values = pd.to_numeric(given, errors="coerce") if cells.dtype == float else folded(given)
            if cells.dtype != float:
                cells = pd.concat([cells, cells[cells.str.contains(_PARTS)].str.split(_PARTS).explode()])
            masks[name] = cells.isin(values.dropna()).groupby(level=0).any().to_numpy()
            absent = given.index[~values.isin(cells.dropna())]
        for text in absent:
            raise unknown(name, text, shown.dropna().astype("str").unique())
    return masks


def unchecked_by(policy: Policy, data: PurchaseData) -> dict[str, np.ndarray]:
    """Return a mask of the items with no value to check, for each attribute that the policy excludes by."""
    masks = {}
    for name in policy.exclude.keys() & set(data.items):
        column = item_column(data, name)
        # An item that was never named goes by its id.
        is_bare = name == "name" and (data.items["name"] == data.items.index).to_numpy()
        masks[name] = (column.isna() | column.isin(_NOT_KNOWN)).to_numpy() | (is_bare & ~np.all(is_bare))
    return dict(sorted(masks.items()))


def out_of_stock(policy: Policy, data: PurchaseData) -> np.ndarray:
    """Return a mask of the items that are out of stock."""
    if policy.in_stock is None:
        return np.zeros(len(data.items), bool)
    stocked = id_mask(data.items.index, policy.in_stock)
    if policy.in_stock and not stocked.any():
        raise SettingError(
            f"No id in stock, such as {next(iter(policy.in_stock))!r}, is among the items, which have ids "
            f"such as {data.items.index[0]!r}, even apart from letter case and leading zeros."
        )
    return ~stocked


def ruled_out(policy: Policy, data: PurchaseData) -> np.ndarray:
    """Return a mask of the items that are excluded, or cannot be checked against an exclusion."""
    masks = [*excluded_by(policy, data).values(), *unchecked_by(policy, data).values()]
    return np.logical_or.reduce([np.zeros(len(data.items), bool), *masks])


def unlistable_items(policy: Policy, data: PurchaseData) -> np.ndarray:
    """Return a mask of the items that no list may hold."""
    return out_of_stock(policy, data) | ruled_out(policy, data)


class SoldOutSizes:
    """Keeps the items that are sold out in some sizes for the customers who usually buy the others.

    Attributes:
        items: Those items, by their positions in the dataset.
        unchecked: Those of them in whose sizes nobody is known to have bought.
    """

    def __init__(self, policy: Policy, data: PurchaseData) -> None:
        found = find_ids(data.items.index, policy.sizes)
        self.data, self.items = data, found.to_numpy()
        cells = [(row, *size) for row, item in enumerate(found.index) for size in policy.sizes[item].items()]
        stock = pd.DataFrame(cells, columns=["row", "size", "has"])
        codes, labels = pd.factorize(folded(stock["size"]))
        # 1 where an item has a size, and -1 where that size is sold out.
        signs = np.zeros((len(labels), len(self.items)), np.float32)
        signs[codes, stock["row"].to_numpy(int)] = np.where(stock["has"], 1, -1)
        sizes = data.details.get("size", pd.Series(index=data.purchases.index)).astype("category")
        # A variant's name, such as "XL / Black", holds its size. The last row is for purchases with none.
        parts = folded(pd.Series(sizes.cat.categories)).str.split(" / ").explode()
        self._votes = np.zeros((len(sizes.cat.categories) + 1, len(self.items)), np.float32)
        known = labels.get_indexer(parts)
        np.add.at(self._votes, parts.index[known >= 0], signs[known[known >= 0]])
        self._size_of = sizes.array.codes % len(self._votes)
        self.unchecked = self.items[~self._votes.any(axis=0)]

    def barred(self, customers: np.ndarray, day: int) -> sparse.csr_array:
        """Return what each customer is not offered on `day`, [customers, the dataset's items].

        A customer's position is -1 for a record, whose sizes are not known.
        """
        data = self.data
        starts = data.customer_bounds[customers]
        counts = np.where(customers < 0, 0, data.customer_bounds[customers + 1] - starts)
        rows = np.arange(len(customers)).repeat(counts)
        purchases = np.arange(len(rows)) + (starts - counts.cumsum() + counts)[rows]
        before = (data.day_of[purchases] < day).astype(np.float32)
        bought = sparse.csr_array(
            (before, (rows, self._size_of[purchases])), (len(customers), len(self._votes))
        )
        rows, columns = np.nonzero(bought @ self._votes <= 0)
        shape = len(customers), len(data.items)
        return sparse.csr_array((np.ones(len(rows), bool), (rows, self.items[columns])), shape)
