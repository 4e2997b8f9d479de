"""The threshold facts from one customer's own purchases: how often and how recently they bought an item.

A visit is a day on which they bought something. A new fact is a declaration here and a line in the kernel.
Numba keeps the compiled kernel until this file changes, so the declarations must stay in it.
"""

from collections import namedtuple
from collections.abc import Sequence
from functools import partial
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from numba import njit

from whyrec.purchases.features.attributes import Fact
from whyrec.purchases.features.histories import CandidatePairs
from whyrec.purchases.features.readable.threshold_features import NEVER, Count, Recency, Share
from whyrec.purchases.features.shop_sales import ShopSales

_habit_count = partial(Count, group="customer and item", topic="habit", better="more")
FACTS = (
    _habit_count(
        "Times bought",
        phrase="they bought it {} times",
        none="they have never bought it",
        some="they have bought it before",
        key="bought",
        meaning="The number of days on which they have ever bought it.",
        thresholds=(1, 2, 3, 4, 5, 7, 10, 15, 20),
    ),
    _habit_count(
        "Times bought in 90 days",
        phrase="they bought it {} times in the last 90 days",
        none="they have not bought it in the last 90 days",
        some="they bought it in the last 90 days",
        key="bought_in_90_days",
        meaning="The days on which they bought it, among the last 90.",
        thresholds=(2, 3, 5, 10),
    ),
    _habit_count(
        "Times in their last 10 visits",
        phrase="they bought it in {} of their last 10 visits",
        none="they did not buy it in their last 10 visits",
        some="they bought it in their last 10 visits",
        key="in_last_10_visits",
        meaning="How many of those visits held it. If they have made fewer, use them all.",
        thresholds=(1, 2, 3, 5),
    ),
    Share(
        "Share of visits with it",
        "customer and item",
        "it was in {} of their visits",
        key="in_share_of_visits",
        meaning="The visits that held it, out of all their visits.",
        topic="habit",
        thresholds=(2, 5, 10, 20, 25, 50, 75),
        better="more",
    ),
    Recency(
        "Days since last bought",
        "customer and item",
        what="it",
        key="last_bought",
        meaning="Yesterday is 1 day ago.",
        topic="habit",
        thresholds=(8, 15, 31, 61, 91, 181),
        better="less",
    ),
    Count(
        "Customer's visits",
        "customer",
        "they have made {} visits",
        none="they are new",
        some="they have shopped before",
        key="visits_made",
        topic="visits",
        thresholds=(2, 3, 5, 10, 20, 50),
        better=None,
    ),
)

# Where the kernel writes each fact: a row of its output, by the fact's key.
Rows = namedtuple("Rows", [fact.key for fact in FACTS])  # type: ignore[misc]

# The columns of the kernel's tally of one customer's purchases of each item.
_TIMES, _IN_90_DAYS, _IN_10_VISITS, _LAST_AGE = range(4)
_TALLIES = 4


class HabitFacts:
    """The `FactGroup` of this module's facts."""

    keys: ClassVar[tuple[str, ...]] = Rows._fields
    facts: Sequence[Fact] = FACTS

    def __init__(self, items: pd.DataFrame) -> None:
        self._item_count = len(items)

    def fill(self, pairs: CandidatePairs, sales: ShopSales, rows: Sequence[int], out: np.ndarray) -> None:
        _compute(*pairs.purchases, pairs.bounds, pairs.items, self._item_count, Rows(*rows), out)

    @staticmethod
    def warm_up() -> None:
        bounds, no_items, rows = np.zeros(1, np.int64), np.zeros(0, np.int32), Rows(*range(len(FACTS)))
        _compute(bounds, no_items, no_items, bounds, bounds, 0, rows, np.zeros((1, 1), np.float32))


@njit(nogil=True, cache=True)
def _compute(
    history_bounds: np.ndarray,
    items: np.ndarray,
    ages: np.ndarray,
    bounds: np.ndarray,
    candidates: np.ndarray,
    item_count: int,
    rows: Any,
    out: np.ndarray,
) -> None:
    """Write each fact for every pair into its row of `out`, float32 [facts, pairs].

    Customer i bought items[history_bounds[i]:history_bounds[i + 1]], oldest first, and is paired with the
    items candidates[bounds[i]:bounds[i + 1]].
    """
    tally = np.zeros((item_count, _TALLIES), np.float32)
    for customer in range(len(bounds) - 1):
        start, stop = history_bounds[customer], history_bounds[customer + 1]
        visits = 0
        for purchase in range(stop - 1, start - 1, -1):
            item, age = items[purchase], ages[purchase]
            if purchase == stop - 1 or age != ages[purchase + 1]:
                visits += 1
            if not tally[item, _TIMES]:
                tally[item, _LAST_AGE] = age
            tally[item, _TIMES] += 1
            tally[item, _IN_90_DAYS] += age <= 90
            tally[item, _IN_10_VISITS] += visits <= 10

        for pair in range(bounds[customer], bounds[customer + 1]):
            item = candidates[pair]
            times = tally[item, _TIMES]
            out[rows.bought, pair] = times
            out[rows.bought_in_90_days, pair] = tally[item, _IN_90_DAYS]
            out[rows.in_last_10_visits, pair] = tally[item, _IN_10_VISITS]
            out[rows.in_share_of_visits, pair] = 100 * times / visits if times else 0
            out[rows.last_bought, pair] = tally[item, _LAST_AGE] if times else NEVER
            out[rows.visits_made, pair] = visits

        for purchase in range(start, stop):
            for column in range(_TALLIES):
                tally[items[purchase], column] = 0
