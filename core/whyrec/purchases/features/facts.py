"""Facts about a customer and an item together, which the paper's input cannot express."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numba import njit

from whyrec.data.purchase_data import PurchaseData
from whyrec.purchases.features.attributes import Attribute, Group, attribute_values, categories_of, spoken
from whyrec.purchases.features.histories import Histories
from whyrec.purchases.features.market import ITEM_FACTS, Market

HALF_LIFE = 60.0
LEVELS = (0, 0.1, 0.25, 0.4, 0.55, 0.7, 0.8, 0.9, 0.95, 0.98, 0.995)

_PAIR: Group = "customer and item"
_NEVER = "they never bought it"
HISTORY_FACTS = (
    Attribute("Times bought", _PAIR, "they have bought it {}", " times", True),
    Attribute("Times bought in 90 days", _PAIR, "they bought it {} in the last 90 days", " times", True),
    Attribute("Times bought, faded by age", _PAIR, "their purchases of it, faded by age, come to {}"),
    Attribute("Share of visits with it", _PAIR, "it was in {} of their visits", "%"),
    Attribute("Share of recent visits with it", _PAIR, "it was in {} of their recent visits", "%"),
    Attribute("Days since last bought", _PAIR, "they last bought it {} ago", " days", True, _NEVER),
    Attribute(
        "Visits since last bought", _PAIR, "they have made {} since buying it", " visits", True, _NEVER
    ),
    Attribute(
        "Wait against usual gap",
        _PAIR,
        "they have waited {} their usual gap for it",
        "×",
        absent="they have not bought it twice",
    ),
    Attribute("Affinity with their purchases", _PAIR, "its affinity with their other purchases is {}"),
    Attribute("Customer's visits", "customer", "they have made {}", " visits", True),
    Attribute(
        "Days since last visit", "customer", "their last visit was {} ago", " days", True, "they are new"
    ),
    Attribute("Customer's repeat share", "customer", "{} of their purchases were repeats", "%"),
)
TIMES_BOUGHT, LAST_BOUGHT, AFFINITY, VISITS, LAST_VISIT = 0, 5, 8, 9, 10
RECENT_SALES, ALL_SALES = len(HISTORY_FACTS), len(HISTORY_FACTS) + 1
_HISTORY_COUNT = len(HISTORY_FACTS)


class Facts:
    """The history facts, the market's item facts, then a fit for each item attribute."""

    def __init__(self, data: PurchaseData, catalogue: np.ndarray) -> None:
        self.catalogue = catalogue.astype(np.int64)
        self.place_of = np.full(len(data.items), -1)
        self.place_of[catalogue] = np.arange(len(catalogue))
        items = self._items = data.item_attributes
        # Categories count matches. Numbers become percentiles, so that a gap means the same for any of them.
        self.sizes = np.array([len(categories_of(column) or ()) for _, column in items.items()], np.int64)
        ranked = {
            name: column if categories_of(column) else 100 * column.rank(pct=True)
            for name, column in items.items()
        }
        self.traits = np.ascontiguousarray(attribute_values(pd.DataFrame(ranked, index=items.index)).T)
        self.attributes = [*HISTORY_FACTS, *ITEM_FACTS] + [
            Attribute(f"Same {name} before", _PAIR, f"{{}} of their purchases share its {name}", "%")
            if size
            else Attribute(
                f"Its {name} against their usual",
                _PAIR,
                f"its {name} minus their usual is {{}}",
                " percentiles",
                absent=f"its {name} cannot be compared",
            )
            for name, size in zip(map(spoken, items.columns), self.sizes)
        ]

    def values(
        self, histories: Histories, market: Market, bounds: np.ndarray, places: np.ndarray
    ) -> np.ndarray:
        """float32 [facts, pairs]. Customer i is paired with catalogue places[bounds[i]:bounds[i + 1]]."""
        out = np.empty((len(self.attributes), len(places)), np.float32)
        bounds, places = bounds.astype(np.int64), places.astype(np.int64, copy=False)
        past = (
            histories.bounds.astype(np.int64),
            histories.items,
            histories.ages.astype(np.int32, copy=False),
        )
        _history_facts(*past, bounds, places, self.place_of, market.source_of, market.affinity, out)
        first_fit = _HISTORY_COUNT + len(ITEM_FACTS)
        market.facts.take(places, axis=1, out=out[_HISTORY_COUNT:first_fit], mode="clip")
        bought = self._traits_of(histories)
        _attribute_fits(
            past[0], bought, bounds, self.catalogue[places], self.traits, self.sizes, out[first_fit:]
        )
        return out

    def _traits_of(self, histories: Histories) -> np.ndarray:
        """As `traits`, for each purchase."""
        if histories.traits is None:
            return self.traits.take(histories.items, axis=1)
        traits = np.array(histories.traits.T, np.float32, order="C")
        for index, scale in self._percentiles.items():
            traits[index] = np.interp(traits[index], *scale)
        return traits

    @cached_property
    def _percentiles(self) -> dict[int, tuple[np.ndarray, np.ndarray]]:
        """Each numeric attribute's distinct values, and their percentiles."""
        scales = {}
        for index in np.flatnonzero(self.sizes == 0):
            values, first = np.unique(self._items.iloc[:, index].to_numpy(np.float32), return_index=True)
            if (known := ~np.isnan(values)).any():
                scales[int(index)] = values[known], self.traits[index, first[known]]
        return scales


def affinity_fade(age: Any) -> Any:
    """How much a purchase of this age, in days, counts toward affinity."""
    return 0.5 ** (age / (3 * HALF_LIFE))


_affinity_fade = njit(inline="always")(affinity_fade)


def compile_kernels() -> None:
    bounds, none, short, table = (
        np.zeros(1, np.int64),
        np.zeros(0, np.int64),
        np.zeros(0, np.int32),
        np.zeros((1, 1), np.float32),
    )
    _history_facts(bounds, short, short, bounds, none, none, none, table, table)
    _attribute_fits(bounds, table, bounds, none, table, none, table)


@njit(nogil=True, cache=True)
def _history_facts(
    history_bounds: np.ndarray,
    items: np.ndarray,
    ages: np.ndarray,
    bounds: np.ndarray,
    places: np.ndarray,
    place_of: np.ndarray,
    source_of: np.ndarray,
    affinity: np.ndarray,
    out: np.ndarray,
) -> None:
    """Fill the rows of `out` that HISTORY_FACTS names, in its order."""
    # For each item: purchases, those in 90 days, their faded sum, first age, last age, and the last's visit.
    seen = np.zeros((len(place_of), 6), np.float32)
    item_at = np.empty(affinity.shape[1], np.int64)
    for item in range(len(place_of)):
        if place_of[item] >= 0:
            item_at[place_of[item]] = item
    for customer in range(len(bounds) - 1):
        start, stop = history_bounds[customer], history_bounds[customer + 1]
        first, last = bounds[customer], bounds[customer + 1]
        visits, faded_visits, fade, repeats = 0, 0.0, 0.0, 0
        for row in range(start, stop):
            if row == start or ages[row] != ages[row - 1]:
                fade = 0.5 ** (ages[row] / HALF_LIFE)
                visits, faded_visits = visits + 1, faded_visits + fade
            item = items[row]
            if seen[item, 0]:
                repeats += 1
            else:
                seen[item, 3] = ages[row]
            seen[item, 0] += 1
            seen[item, 1] += ages[row] <= 90
            seen[item, 2] += fade
            seen[item, 4], seen[item, 5] = ages[row], visits

        for pair in range(first, last):
            item = item_at[places[pair]]
            times, oldest, newest = seen[item, 0], seen[item, 3], seen[item, 4]
            out[0, pair], out[1, pair], out[2, pair] = times, seen[item, 1], seen[item, 2]
            out[3, pair] = 100 * times / visits if times else 0
            out[4, pair] = 100 * seen[item, 2] / faded_visits if times and faded_visits else 0
            out[5, pair] = newest if times else np.nan
            out[6, pair] = visits - seen[item, 5] if times else np.nan
            out[7, pair] = newest * (times - 1) / (oldest - newest) if times > 1 else np.nan
        for pair in range(first, last):
            out[8, pair] = 0
            out[9, pair] = visits
            out[10, pair] = ages[stop - 1] if visits else np.nan
            out[11, pair] = 100 * repeats / max(stop - start, 1)

        for row in range(start, stop):
            item = items[row]
            if seen[item, 0] and source_of[item] >= 0:
                weights, strength = affinity[source_of[item]], np.float32(100 * _affinity_fade(seen[item, 4]))
                for pair in range(first, last):
                    out[8, pair] += strength * weights[np.uint64(places[pair])]
            for column in range(6):
                seen[item, column] = 0


@njit(nogil=True, cache=True)
def _attribute_fits(
    history_bounds: np.ndarray,
    bought: np.ndarray,
    bounds: np.ndarray,
    candidates: np.ndarray,
    traits: np.ndarray,
    sizes: np.ndarray,
    out: np.ndarray,
) -> None:
    """For a category, the share of purchases that match. For a number, its gap from their mean."""
    for trait in range(len(sizes)):
        values, counts = traits[trait], np.zeros(sizes[trait])
        for customer in range(len(bounds) - 1):
            start, stop = history_bounds[customer], history_bounds[customer + 1]
            known, total = 0, 0.0
            for row in range(start, stop):
                value = bought[trait, row]
                if not np.isnan(value):
                    known, total = known + 1, total + value
                    if sizes[trait]:
                        counts[int(value)] += 1
            mean, scale = total / known if known else np.nan, 100 / max(stop - start, 1)
            for pair in range(bounds[customer], bounds[customer + 1]):
                value = values[candidates[pair]]
                if sizes[trait]:
                    out[trait, pair] = 0 if np.isnan(value) else scale * counts[int(value)]
                else:
                    out[trait, pair] = value - mean
            for row in range(start, stop if sizes[trait] else start):
                if not np.isnan(bought[trait, row]):
                    counts[int(bought[trait, row])] = 0
