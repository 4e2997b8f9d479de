"""The threshold facts on how often a customer has bought items of the same category as an item.

A trait is a categorical attribute of the items, such as their department.
"""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np
import pandas as pd
from numba import njit

from whyrec.purchases.features.attributes import Fact, attribute_values, categories_of, spoken
from whyrec.purchases.features.histories import CandidatePairs, Histories
from whyrec.purchases.features.readable.threshold_features import Count
from whyrec.purchases.features.shop_sales import ShopSales

# One key stands for them all, since each dataset has its own attributes.
KEY = "same_trait"
# A value like these says that an item has no such trait, so two items that have it share nothing.
_NO_TRAIT = "- ? 0 false misc miscellaneous n/a na no none other others undefined unknown unspecified"
_PLACEHOLDERS = {"", *_NO_TRAIT.split()}


class Traits:
    """The items' categorical attributes, and the `FactGroup` that counts purchases with the same value.

    `values` has each trait's categories. `codes` is int64 [traits, items], with -1 where an item has none.
    """

    keys: ClassVar[tuple[str, ...]] = (KEY,)
    facts: Sequence[Fact]

    def __init__(self, items: pd.DataFrame) -> None:
        self.values = {name: values for name, column in items.items() if (values := categories_of(column))}
        self._columns = items.columns.get_indexer(list(self.values))
        # For each code whether it is real. The last entry is for the code -1.
        self._real = [
            np.array([*(not is_placeholder(one) for one in values), False]) for values in self.values.values()
        ]
        self.codes = self._to_codes(attribute_values(items))
        self.facts = [_declare_fact(name) for name in self.values]

    def _to_codes(self, table: np.ndarray) -> np.ndarray:
        """Convert `attribute_values` [rows, attributes] to codes [traits, rows], -1 where none is real."""
        codes = np.nan_to_num(table[:, self._columns].T, nan=-1).astype(np.int64, order="C")
        for row, real in zip(codes, self._real):
            row[~real[row]] = -1
        return codes

    def bought(self, histories: Histories) -> np.ndarray:
        """Return the category codes of each purchased item, [traits, purchases]."""
        if histories.traits is None:
            return self.codes.take(histories.items, axis=1)
        return self._to_codes(histories.traits)

    def fill(self, pairs: CandidatePairs, sales: ShopSales, rows: Sequence[int], out: np.ndarray) -> None:
        """Write each trait's count of matching purchases, for every pair, into the consecutive `rows`."""
        history_bounds, bought = pairs.histories.bounds.astype(np.int64), self.bought(pairs.histories)
        most_values, own_rows = max(map(len, self.values.values())), out[rows[0] : rows[-1] + 1]
        _compute(history_bounds, bought, pairs.bounds, pairs.items, self.codes, most_values, own_rows)

    @staticmethod
    def warm_up() -> None:
        bounds, codes = np.zeros(1, np.int64), np.zeros((1, 1), np.int64)
        _compute(bounds, codes, bounds, bounds, codes, 1, np.zeros((1, 1), np.float32))


def _declare_fact(column: str) -> Count:
    name = spoken(column)
    return Count(
        f"Purchases with its {name}",
        "customer and item",
        f"they bought something with its {name} {{}} times",
        absent=f"it has no {name}",
        none=f"they have never bought anything with its {name}",
        some=f"they have bought something with its {name}",
        key=f"{KEY}:{column}",
        topic="trait",
        thresholds=(1, 3, 10, 30),
        better="more",
        meaning=(
            f"All that they have ever bought with the same {name}, this item included. If it has no real "
            f"{name} (“other”, say), take 0."
        ),
    )


@njit(nogil=True, cache=True)
def _compute(
    history_bounds: np.ndarray,
    bought: np.ndarray,
    bounds: np.ndarray,
    candidates: np.ndarray,
    codes: np.ndarray,
    most_values: int,
    out: np.ndarray,
) -> None:
    """Fill `out` [traits, pairs] with how many of the customer's purchases share the item's category."""
    # The last entry is for the code -1.
    counts = np.zeros(most_values + 1, np.float32)
    for trait in range(len(codes)):
        for customer in range(len(bounds) - 1):
            purchases = bought[trait, history_bounds[customer] : history_bounds[customer + 1]]
            for code in purchases:
                counts[code] += 1
            counts[-1] = np.nan
            for pair in range(bounds[customer], bounds[customer + 1]):
                out[trait, pair] = counts[codes[trait, candidates[pair]]]
            for code in purchases:
                counts[code] = 0


def is_placeholder(value: str) -> bool:
    """Return whether a category, such as "other" or "n/a", only says that an item has no real one."""
    return value.strip().casefold() in _PLACEHOLDERS
