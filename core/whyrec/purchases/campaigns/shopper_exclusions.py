"""What a shopper's list never offers: what they sent back, and what they own that is bought only once.

A repeat is a kept purchase in a later period of `REORDER_DAYS`, counted from the customer's first kept
purchase of the item.
"""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np
from scipy import sparse

from whyrec.data.purchase_data import PurchaseData
from whyrec.purchases.features.histories import Histories

# The values of `never_offered`.
SENT_BACK, BOUGHT_ONCE = 1, 2
# A second order within so many days may be an exchange, or another size, and is no repeat.
REORDER_DAYS = 21
# An item is bought again if it has one repeat for four owners, or one for ten in a shop that lives on
# repeats. Elsewhere, what few repeats a best seller has are mostly the same style in another colour.
_SHOP_RATES, _LEAST_RATES = (0.1, 0.2), (0.25, 0.1)
# An item, or a kind, counts as much as its prior once so many repeats are expected of it.
_PRIOR_REPEATS = 2.0
# A customer who kept an item in so many periods has a habit, whatever others do.
_HABIT = 3
_AGE_BITS = 18
_OLDEST = (1 << _AGE_BITS) - 1
# For each dataset in memory, `bought_again` on the day that was last asked for.
_latest: WeakKeyDictionary[PurchaseData, tuple[int, np.ndarray]] = WeakKeyDictionary()


@dataclass(frozen=True)
class _Ownership:
    """One entry for each pair of a `customer` and an `item` that they bought or sent back, in that order.

    `sent_back` is whether a return came last, or on the day of the last purchase. A purchase is kept unless
    a return follows before the next one. `age` is the days since the first kept purchase, from which time is
    cut into periods, and `periods` counts those with a kept purchase. Both are 0 if nothing was kept.
    """

    customer: np.ndarray
    item: np.ndarray
    sent_back: np.ndarray
    age: np.ndarray
    periods: np.ndarray


def never_offered(data: PurchaseData, histories: Histories, offer_owned: bool = False) -> sparse.csr_array:
    """Return why each customer is not to be offered an item, as [rows of `histories`, the dataset's items].

    A value is `SENT_BACK`, unless they bought it again later and kept it, or `BOUGHT_ONCE`, if they own it
    and neither they nor other people buy it again, unless `offer_owned` is set. Only what happened before the
    histories' day counts.
    """
    owned = _ownership(data, histories)
    once = ~bought_again(data, histories.day)[owned.item] & (owned.periods < _HABIT) & (not offer_owned)
    why = np.select([owned.sent_back, once], [SENT_BACK, BOUGHT_ONCE]).astype(np.int8)
    pairs = owned.customer[why > 0], owned.item[why > 0]
    return sparse.csr_array((why[why > 0], pairs), (len(histories), len(data.items)))


def bought_again(data: PurchaseData, day: int) -> np.ndarray:
    """Return a mask of the items that people keep and buy again, by the purchases before `day`."""
    known = _latest.get(data)
    if known is None or known[0] != day:
        shop, rates = repeat_rates(data, day)
        known = _latest[data] = day, rates >= np.interp(shop, _SHOP_RATES, _LEAST_RATES)
    return known[1]


def repeat_rates(data: PurchaseData, day: int) -> tuple[float, np.ndarray]:
    """Estimate the kept repeats for each owner who has shopped again: in the whole shop, and of each item.

    The shop's rate is scaled for each of the item's kinds, broadest first, and then for the item itself. Each
    scale is observed over expected repeats, shrunk toward 1: the posterior mean of a gamma-Poisson model.
    """
    count, everyone = len(data.items), Histories.before(data, np.arange(data.customers_before(day)), day)
    owned, last_visit = _ownership(data, everyone), everyone.ages[everyone.bounds[1:] - 1]
    came_back = owned.age - last_visit[owned.customer] >= _period(data, day)
    owners = np.bincount(owned.item[came_back], minlength=count)
    repeats = np.bincount(owned.item, np.maximum(owned.periods - 1, 0), count)
    shop = float(repeats.sum() / max(owners.sum(), 1))
    rates = np.full(count, shop)
    kinds = [column.array.codes for _, column in data.item_attributes.select_dtypes("category").items()]
    # A column with a value for nearly every item would count the item's own evidence twice.
    kinds = sorted((codes for codes in kinds if 2 * int(codes.max()) < count), key=np.max)
    for codes in (*kinds, np.arange(count)):
        group = codes.astype(np.intp) + 1
        observed, expected = (np.bincount(group, each) + _PRIOR_REPEATS for each in (repeats, owners * rates))
        rates *= np.where(group > 0, (observed / expected)[group], 1)
    return shop, rates


def _period(data: PurchaseData, day: int) -> int:
    """Return the days after which a purchase is a repeat. They are fewer where the sales span few weeks."""
    return int(np.clip((min(day, data.last_day + 1) - data.first_day) // 4, 1, REORDER_DAYS))


def _returns_before(data: PurchaseData, histories: Histories) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the row, the item and the age of each of the customers' returns. A record has none."""
    numbers = np.zeros(0, int) if histories.numbers is None else histories.numbers
    starts, stops = np.searchsorted(data.returns["customer"].to_numpy(), [numbers, numbers + 1])
    sizes = stops - starts
    rows = np.arange(len(numbers)).repeat(sizes)
    found = data.returns.iloc[np.arange(len(rows)) + (stops - sizes.cumsum())[rows]]
    days = found["date"].to_numpy().astype("datetime64[D]").astype(np.int64)
    # Lists are by default for the day after the last purchase, and an export may end with a return.
    ages = histories.day - np.minimum(days, data.last_day)
    return rows[ages > 0], found["item"].to_numpy()[ages > 0], ages[ages > 0]


def _ownership(data: PurchaseData, histories: Histories) -> _Ownership:
    """Follow each customer's purchases and returns of each item through time."""

    def encode(rows: np.ndarray, items: np.ndarray, ages: np.ndarray) -> np.ndarray:
        pair = rows.astype(np.int64) * len(data.items) + items
        return (pair << _AGE_BITS | _OLDEST - np.minimum(ages, _OLDEST).astype(np.int64)) << 1

    # Plain numbers sort fastest: by pair, then by day, with a day's return after its purchase.
    purchases = encode(histories.customer_of, histories.items, histories.ages)
    events = np.sort(np.r_[purchases, encode(*_returns_before(data, histories)) | 1])
    pair, ages, is_return = events >> _AGE_BITS + 1, _OLDEST - (events >> 1 & _OLDEST), events & 1 == 1
    is_last = np.diff(pair, append=-1) != 0
    kept = ~is_return & (is_last | ~np.roll(is_return, -1))
    entry, ages = (is_last.cumsum() - is_last)[kept], ages[kept]
    is_first = np.diff(entry, prepend=-1) != 0
    age = np.zeros(np.count_nonzero(is_last), np.int64)
    age[entry[is_first]] = ages[is_first]
    opens_period = is_first | (np.diff((age[entry] - ages) // _period(data, histories.day), prepend=0) != 0)
    periods = np.bincount(entry[opens_period], minlength=len(age))
    customer, item = np.divmod(pair[is_last], len(data.items))
    return _Ownership(customer, item, is_return[is_last], age, periods)
