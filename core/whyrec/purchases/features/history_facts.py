"""The continuous facts from one customer's own purchases: counts, faded counts, gaps and affinity.

The baselines and the rivals read these. A new one is a declaration here and a line in the kernel. Numba keeps
the compiled kernel until this file changes, so the declarations must stay in it.
"""

from collections import namedtuple
from collections.abc import Sequence
from functools import partial
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from numba import njit

from whyrec.purchases.features.attributes import UNREAD, Fact, continuous_fact
from whyrec.purchases.features.histories import CandidatePairs
from whyrec.purchases.features.shop_sales import ShopSales

HALF_LIFE = 60.0

_habit = partial(continuous_fact, "customer and item", "habit")
_companions = partial(continuous_fact, "customer and item", "companions")
_visits = partial(continuous_fact, "customer", "visits")
_NEVER = "they never bought it"
FACTS = (
    _habit("times_bought", "Times bought", "they have bought it {}", " times"),
    _habit("times_in_90_days", "Times bought in 90 days", "they bought it {} in the last 90 days", " times"),
    _habit("faded_times", "Times bought, faded by age", "their purchases of it, faded by age, come to {}"),
    _habit("share_of_visits", "Share of visits with it", "it was in {} of their visits", "%"),
    _habit(
        "faded_share_of_visits", "Share of recent visits with it", "it was in {} of their recent visits", "%"
    ),
    _habit("days_since_bought", "Days since last bought", "they last bought it {} ago", " days", _NEVER),
    _habit(
        "visits_since_bought",
        "Visits since last bought",
        "they have made {} since buying it",
        " visits",
        _NEVER,
    ),
    _habit(
        "wait_against_gap",
        "Wait against usual gap",
        "they have waited {} their usual gap for it",
        "×",
        absent="they have not bought it twice",
    ),
    _companions("affinity", "Affinity with their purchases", "its affinity with their other purchases is {}"),
    _visits("visits", "Customer's visits", "they have made {}", " visits"),
    _visits(
        "days_since_visit", "Days since last visit", "their last visit was {} ago", " days", "they are new"
    ),
    _visits("repeat_share", "Customer's repeat share", "{} of their purchases were repeats", "%"),
)

# Where the kernel writes each fact: a row of its output, by the fact's key.
Rows = namedtuple("Rows", [fact.key for fact in FACTS])  # type: ignore[misc]

# The columns of the kernel's tally of one customer's purchases of each item.
_TIMES, _TIMES_IN_90_DAYS, _FADED_TIMES, _FIRST_AGE, _LAST_AGE, _LAST_VISIT = range(6)
_TALLIES = 6


class HistoryFacts:
    """The `FactGroup` of this module's facts."""

    keys: ClassVar[tuple[str, ...]] = Rows._fields
    facts: Sequence[Fact] = FACTS

    def __init__(self, items: pd.DataFrame) -> None:
        self._item_count = len(items)

    def fill(self, pairs: CandidatePairs, sales: ShopSales, rows: Sequence[int], out: np.ndarray) -> None:
        # EASE is costly, so its weights are empty unless the run reads them.
        ease = np.full(self._item_count, -1), np.zeros((0, 0), np.float32)
        if rows[self.keys.index("affinity")] != UNREAD:
            ease = sales.source_of, sales.affinity
        _compute(*pairs.purchases, pairs.bounds, pairs.places, pairs.items, *ease, Rows(*rows), out)

    @staticmethod
    def warm_up() -> None:
        bounds, no_places, no_items = np.zeros(1, np.int64), np.zeros(0, np.int64), np.zeros(0, np.int32)
        table, rows = np.zeros((1, 1), np.float32), Rows(*range(len(FACTS)))
        _compute(bounds, no_items, no_items, bounds, no_places, no_places, no_places, table, rows, table)


def affinity_fade(age: Any) -> Any:
    """Return how much a purchase of this age, in days, counts toward affinity."""
    return 0.5 ** (age / (3 * HALF_LIFE))


_affinity_fade = njit(inline="always")(affinity_fade)


@njit(nogil=True, cache=True)
def _compute(
    history_bounds: np.ndarray,
    items: np.ndarray,
    ages: np.ndarray,
    bounds: np.ndarray,
    places: np.ndarray,
    candidates: np.ndarray,
    source_of: np.ndarray,
    affinity: np.ndarray,
    rows: Any,
    out: np.ndarray,
) -> None:
    """Write each fact for every pair into its row of `out`, float32 [facts, pairs].

    Customer i bought items[history_bounds[i]:history_bounds[i + 1]], oldest first, and is paired with the
    catalogue's places[bounds[i]:bounds[i + 1]]. `source_of` [items] and `affinity` are those of `ShopSales`.
    """
    tally = np.zeros((len(source_of), _TALLIES), np.float32)
    for customer in range(len(bounds) - 1):
        start, stop = history_bounds[customer], history_bounds[customer + 1]
        first_pair, last_pair = bounds[customer], bounds[customer + 1]

        visits, faded_visits, fade, repeats = 0, 0.0, 0.0, 0
        for purchase in range(start, stop):
            item, age = items[purchase], ages[purchase]
            if purchase == start or age != ages[purchase - 1]:
                fade = 0.5 ** (age / HALF_LIFE)
                visits += 1
                faded_visits += fade
            if tally[item, _TIMES]:
                repeats += 1
            else:
                tally[item, _FIRST_AGE] = age
            tally[item, _TIMES] += 1
            tally[item, _TIMES_IN_90_DAYS] += age <= 90
            tally[item, _FADED_TIMES] += fade
            tally[item, _LAST_AGE] = age
            tally[item, _LAST_VISIT] = visits

        for pair in range(first_pair, last_pair):
            item = candidates[pair]
            times, faded_times = tally[item, _TIMES], tally[item, _FADED_TIMES]
            first_age, last_age = tally[item, _FIRST_AGE], tally[item, _LAST_AGE]
            out[rows.times_bought, pair] = times
            out[rows.times_in_90_days, pair] = tally[item, _TIMES_IN_90_DAYS]
            out[rows.faded_times, pair] = faded_times
            out[rows.share_of_visits, pair] = 100 * times / visits if times else 0
            out[rows.faded_share_of_visits, pair] = (
                100 * faded_times / faded_visits if times and faded_visits else 0
            )
            out[rows.days_since_bought, pair] = last_age if times else np.nan
            out[rows.visits_since_bought, pair] = visits - tally[item, _LAST_VISIT] if times else np.nan
            out[rows.wait_against_gap, pair] = (
                last_age * (times - 1) / (first_age - last_age) if times > 1 else np.nan
            )
        for pair in range(first_pair, last_pair):
            out[rows.affinity, pair] = 0
            out[rows.visits, pair] = visits
            out[rows.days_since_visit, pair] = ages[stop - 1] if visits else np.nan
            out[rows.repeat_share, pair] = 100 * repeats / max(stop - start, 1)

        # Each item that they bought adds to the affinity once, because its tally is then cleared.
        for purchase in range(start, stop):
            item = items[purchase]
            if tally[item, _TIMES] and source_of[item] >= 0:
                weights = affinity[source_of[item]]
                strength = np.float32(100 * _affinity_fade(tally[item, _LAST_AGE]))
                for pair in range(first_pair, last_pair):
                    out[rows.affinity, pair] += strength * weights[np.uint64(places[pair])]
            for column in range(_TALLIES):
                tally[item, column] = 0
