"""Finding the sales that returns and cancellations undo."""

from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd

from whyrec.data.ids import positions_in
from whyrec.data.purchase_data import PurchaseData
from whyrec.data.records import EARLIER_SALE, NOTHING, Records, day_keys

_DAY = 86_400


def find_undone_sales(data: PurchaseData, added: pd.DataFrame, news: Records) -> pd.DataFrame:
    """Return the sales that are now undone, among a dataset's purchases and those `added` to it by id.

    `news` has the new returns and cancellations. The dataset's own returns count too, so the order in which
    files come makes no difference.
    """
    reversals = pd.concat([Records.stack([data.records, news]).returns, news.cancelled])
    reversals = reversals[reversals["undoes"] != NOTHING]
    touched = pd.concat([table["customer"] for table in (added, news.returns, news.cancelled)])
    reversals = reversals[positions_in(touched, reversals["customer"]) >= 0]
    if reversals.empty:
        return Records().taken_back
    rows = _purchases_named(data, reversals)
    added = added[positions_in(reversals["customer"], added["customer"]) >= 0]
    parts = [Records(taken_back=table) for table in (data.purchases_by_id(rows), added)]
    sales = Records.stack([*parts, data.records]).taken_back
    undone = sales[_units_left(sales, reversals) == 0]
    return undone[~day_keys(undone).isin(day_keys(data.records.taken_back))]


def shares_kept(data: PurchaseData, rows: np.ndarray) -> np.ndarray:
    """Return the share of these purchases' units that was not sent back, or 1 where they are not known."""
    returns, shares = data.records.returns, np.ones(len(data.purchases))
    is_named = np.isin(_pairs(data, returns), _purchase_pairs(data, rows))
    returns = returns[is_named & (returns["undoes"] != NOTHING)]
    named = _purchases_named(data, returns)
    sales = Records.stack([Records(taken_back=data.purchases_by_id(named)), data.records]).taken_back
    shares[named] = (_units_left(sales, returns) / sales["quantity"]).fillna(1)[: len(named)]
    return shares[rows]


def _purchases_named(data: PurchaseData, reversals: pd.DataFrame) -> np.ndarray:
    """Return the positions of the purchases that have the customer and the item of some reversal."""
    pairs = _pairs(data, reversals)
    rows = np.flatnonzero(np.isin(data.customer_of, pairs >> 32))
    return rows[np.isin(_purchase_pairs(data, rows), pairs)]


def _pairs(data: PurchaseData, reversals: pd.DataFrame) -> np.ndarray:
    """Return each reversal's customer and item as one number, which is negative if either is unknown."""
    customer = positions_in(data.customers.index, reversals["customer"]).astype(np.int64)
    return customer << 32 | positions_in(data.items.index, reversals["item"])


def _purchase_pairs(data: PurchaseData, rows: np.ndarray) -> np.ndarray:
    """Return the same numbers as `_pairs` for some purchases."""
    return data.customer_of[rows].astype(np.int64) << 32 | data.item_of[rows]


def _units_left(sales: pd.DataFrame, reversals: pd.DataFrame) -> np.ndarray:
    """Return the units that are left of each sale, when each reversal takes its units in turn.

    A reversal takes from its own order first, and then from the latest sale. Where a quantity is not known,
    it takes one whole sale.
    """

    def in_time(table: pd.DataFrame) -> Any:
        return table.assign(date=table["date"].to_numpy().view(np.int64)).sort_values("date").itertuples()

    left = sales["quantity"].to_numpy(float, copy=True)
    by_pair = defaultdict(list)
    for sale in in_time(sales):
        by_pair[sale.customer, sale.item].append(sale)
    for reversal in in_time(reversals):
        found = [sale for sale in by_pair[reversal.customer, reversal.item] if _may_undo(reversal, sale)]
        own = [sale for sale in found if sale.order and sale.order == reversal.order]
        units = reversal.quantity
        for sale in reversed(own or found):
            if units <= 0:
                break
            if left[sale.Index] != 0:
                rest = left[sale.Index] - units
                left[sale.Index], units = (0, 0) if np.isnan(rest) else (max(rest, 0), -rest)
    return left


def _may_undo(reversal: Any, sale: Any) -> bool:
    """Return whether a reversal can be about a sale of the same item to the same customer."""
    days = reversal.date // _DAY - sale.date // _DAY
    # Where both have a time of day, one export may still have dropped the seconds.
    minutes = (reversal.date // 60 - sale.date // 60) * bool(reversal.date % _DAY and sale.date % _DAY)
    if reversal.undoes == EARLIER_SALE:
        return days >= 0 and minutes >= 0
    if reversal.order and sale.order:
        return days >= 0 and reversal.order == sale.order
    return days == 0 and minutes == 0
