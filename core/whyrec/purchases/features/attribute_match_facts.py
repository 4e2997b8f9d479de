"""The continuous facts on how each attribute of an item matches those of a customer's purchases."""

from collections.abc import Sequence
from functools import cached_property
from typing import ClassVar

import numpy as np
import pandas as pd
from numba import njit

from whyrec.purchases.features.attributes import Fact, attribute_values, categories_of, spoken
from whyrec.purchases.features.histories import CandidatePairs, Histories
from whyrec.purchases.features.shop_sales import ShopSales

# One key stands for them all, since each dataset has its own attributes.
KEY = "trait_fits"


class AttributeMatchFacts:
    """The `FactGroup` with a fact for each item attribute: a share of matches, or a gap from the mean.

    Categories count matches. Numbers become percentiles, so that a gap means the same for any of them.
    `traits` is [attributes, items], and `sizes` has each attribute's number of categories, or 0 for a number.
    """

    keys: ClassVar[tuple[str, ...]] = (KEY,)
    facts: Sequence[Fact]

    def __init__(self, items: pd.DataFrame) -> None:
        self._items = items
        self.sizes = np.array([len(categories_of(column) or ()) for _, column in items.items()], np.int64)
        ranked = {
            name: column if categories_of(column) else 100 * column.rank(pct=True)
            for name, column in items.items()
        }
        self.traits = np.ascontiguousarray(attribute_values(pd.DataFrame(ranked, index=items.index)).T)
        self.facts = [_declare_fact(name, size > 0) for name, size in zip(items.columns, self.sizes)]

    def fill(self, pairs: CandidatePairs, sales: ShopSales, rows: Sequence[int], out: np.ndarray) -> None:
        """Write each attribute's match, for every pair, into the consecutive `rows` of `out`."""
        history_bounds = pairs.histories.bounds.astype(np.int64)
        bought = self._purchased_traits(pairs.histories)
        own_rows = out[rows[0] : rows[-1] + 1]
        _compute(history_bounds, bought, pairs.bounds, pairs.items, self.traits, self.sizes, own_rows)

    @staticmethod
    def warm_up() -> None:
        bounds, none, table = np.zeros(1, np.int64), np.zeros(0, np.int64), np.zeros((1, 1), np.float32)
        _compute(bounds, table, bounds, none, table, none, table)

    def _purchased_traits(self, histories: Histories) -> np.ndarray:
        """Return the attributes of each purchased item, [attributes, purchases], scaled as `traits` is."""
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


def _declare_fact(column: str, is_category: bool) -> Fact:
    name, key = spoken(column), f"{KEY}:{column}"
    if is_category:
        phrase = f"{{}} of their purchases share its {name}"
        return Fact(f"Same {name} before", "customer and item", phrase, "%", key=key, topic="trait")
    return Fact(
        f"Its {name} against their usual",
        "customer and item",
        f"its {name} minus their usual is {{}}",
        " percentiles",
        absent=f"its {name} cannot be compared",
        key=key,
        topic="trait",
    )


@njit(nogil=True, cache=True)
def _compute(
    history_bounds: np.ndarray,
    bought: np.ndarray,
    bounds: np.ndarray,
    candidates: np.ndarray,
    traits: np.ndarray,
    sizes: np.ndarray,
    out: np.ndarray,
) -> None:
    """Fill `out` with the share of purchases in an item's category, or a number's gap from their mean."""
    for trait in range(len(sizes)):
        values, is_category, counts = traits[trait], sizes[trait] > 0, np.zeros(sizes[trait])
        for customer in range(len(bounds) - 1):
            start, stop = history_bounds[customer], history_bounds[customer + 1]
            known, total = 0, 0.0
            for purchase in range(start, stop):
                value = bought[trait, purchase]
                if not np.isnan(value):
                    known += 1
                    total += value
                    if is_category:
                        counts[int(value)] += 1
            mean = total / known if known else np.nan
            percent = 100 / max(stop - start, 1)

            for pair in range(bounds[customer], bounds[customer + 1]):
                value = values[candidates[pair]]
                if is_category:
                    out[trait, pair] = 0 if np.isnan(value) else percent * counts[int(value)]
                else:
                    out[trait, pair] = value - mean

            if is_category:
                for purchase in range(start, stop):
                    if not np.isnan(bought[trait, purchase]):
                        counts[int(bought[trait, purchase])] = 0
