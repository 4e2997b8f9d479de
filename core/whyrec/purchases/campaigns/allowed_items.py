"""Which items a policy's exclusions and stock allow. What cannot be checked is not allowed."""

from collections.abc import Iterable
from functools import lru_cache

import numpy as np
import pandas as pd
from scipy import sparse

from whyrec.data.ids import find_ids, folded
from whyrec.data.purchase_data import PurchaseData
from whyrec.errors import SettingError, unknown
from whyrec.purchases.campaigns.policy import Policy

# Values which say that nobody knows. "Other" and "none" are answers.
_NOT_KNOWN = r"|-|\?|#?n[/.]?a\.?|null|tbd|undefined|unknown|unspecified|uncategori[sz]ed"
# What stands between the tags of a cell, or the levels of a category's path.
_PARTS = r"\s*[,;|>/]\s*"


def id_mask(ids: pd.Index, given: Iterable[str]) -> np.ndarray:
    """Return a mask of the `ids` that `find_ids` finds."""
    return np.bincount(find_ids(ids, given), minlength=len(ids)) > 0


def distinct_values(data: PurchaseData, name: str, also: Iterable[str] = ()) -> tuple[np.ndarray, pd.Series]:
    """Return each item's code in a column, or -1, and the values, with text folded so that some may repeat.

    The error for an unknown column offers the names in `also` too.
    """
    if name not in data.items:
        raise unknown("attribute of the items", name, [*also, *data.items])
    codes, values = data.items[name].factorize()
    return codes, pd.Series(values) if values.dtype == float else folded(pd.Series(values))


def value_codes(data: PurchaseData, name: str, items: np.ndarray) -> np.ndarray:
    """Return codes from 0 for some items' values of a column, alike in any spelling, and -1 for none."""
    codes, values = distinct_values(data, name)
    alike = np.r_[values.factorize()[0], -1][codes[items]]
    return pd.Series(alike).where(alike >= 0).factorize()[0]


@lru_cache(maxsize=8)
def _check_exclusion(data: PurchaseData, name: str, texts: tuple[str, ...]) -> tuple[np.ndarray, np.ndarray]:
    """Return masks of the items that have one of these values in a column, and of those that have none."""
    given, ids = pd.Series(texts, texts, "str"), data.items.index
    if name == "item":
        for text in given.index.difference(find_ids(ids, texts).index):
            raise unknown(name, text, ids)
        return id_mask(ids, texts), np.zeros(len(ids), bool)
    codes, values = distinct_values(data, name, ["item"])
    wanted, parts = pd.to_numeric(given, errors="coerce"), values
    if values.dtype != float:
        wanted, parts = folded(given), pd.concat([values, values.str.split(_PARTS).explode()])
    for text in given.index[~wanted.isin(parts)]:
        raise unknown(name, text, data.items[name].dropna().astype("str").unique())
    excluded = np.r_[parts.isin(wanted).groupby(level=0).any(), False][codes]
    unchecked = np.r_[values.astype("str").str.fullmatch(_NOT_KNOWN), True][codes]
    # An item that was never named goes by its id.
    if name == "name" and not (is_bare := (data.items["name"] == ids).to_numpy()).all():
        unchecked |= is_bare
    return excluded, unchecked


def excluded_by(policy: Policy, data: PurchaseData) -> dict[str, np.ndarray]:
    """Return a mask of the items that have an excluded value, for each attribute that the policy names."""
    return {name: _check_exclusion(data, name, texts)[0] for name, texts in policy.exclude.items()}


def unchecked_by(policy: Policy, data: PurchaseData) -> dict[str, np.ndarray]:
    """Return a mask of the items with no value to check, for each attribute that the policy names."""
    return {name: _check_exclusion(data, name, texts)[1] for name, texts in policy.exclude.items()}


@lru_cache(maxsize=2)
def _stocked(data: PurchaseData, ids: tuple[str, ...]) -> np.ndarray:
    return id_mask(data.items.index, ids)


def out_of_stock(policy: Policy, data: PurchaseData) -> np.ndarray:
    """Return a mask of the items that are out of stock."""
    if policy.in_stock is None:
        return np.zeros(len(data.items), bool)
    stocked = _stocked(data, tuple(policy.in_stock))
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
