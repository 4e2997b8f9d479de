"""How often a customer has bought things that share a category with an item."""

import numpy as np
import pandas as pd
from numba import njit

from whyrec.purchases.features.attributes import attribute_values, categories_of, spoken
from whyrec.purchases.features.histories import Histories
from whyrec.purchases.features.readable.threshold_features import Count

# One key stands for them all, since each dataset has its own attributes.
KEY = "same_trait"
# A value like these says that an item has no such trait, so two items that have it share nothing.
_PLACEHOLDERS = {
    "",
    "-",
    "?",
    "0",
    "false",
    "misc",
    "miscellaneous",
    "n/a",
    "na",
    "no",
    "none",
    "other",
    "others",
    "undefined",
    "unknown",
    "unspecified",
}


class Traits:
    """The items' categorical attributes. `codes` is int64 [traits, items], with -1 where an item has none."""

    def __init__(self, items: pd.DataFrame) -> None:
        self.values = {name: values for name, column in items.items() if (values := categories_of(column))}
        self._columns = items.columns.get_indexer(list(self.values))
        # For each code whether it is real. The last place takes the code -1.
        self._real = [
            np.array([*(not is_placeholder(one) for one in values), False]) for values in self.values.values()
        ]
        self.codes = self._coded(attribute_values(items))
        self.facts = [_declared(name) for name in self.values]

    def _coded(self, table: np.ndarray) -> np.ndarray:
        """[traits, rows] from `attribute_values` [rows, attributes]."""
        codes = np.nan_to_num(table[:, self._columns].T, nan=-1).astype(np.int64, order="C")
        for row, real in zip(codes, self._real):
            row[~real[row]] = -1
        return codes

    def bought(self, histories: Histories) -> np.ndarray:
        """As `codes`, for each purchase."""
        if histories.traits is None:
            return self.codes.take(histories.items, axis=1)
        return self._coded(histories.traits)

    def fill(self, histories: Histories, bounds: np.ndarray, candidates: np.ndarray, out: np.ndarray) -> None:
        """Fill `out` [traits, pairs]. Customer i has items candidates[bounds[i]:bounds[i + 1]]."""
        most_values = max(map(len, self.values.values()), default=0)
        history_bounds = histories.bounds.astype(np.int64)
        _count(history_bounds, self.bought(histories), bounds, candidates, self.codes, most_values, out)


def _declared(column: str) -> Count:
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


def warm_up() -> None:
    bounds, codes = np.zeros(1, np.int64), np.zeros((1, 1), np.int64)
    _count(bounds, codes, bounds, bounds, codes, 1, np.zeros((1, 1), np.float32))


@njit(nogil=True, cache=True)
def _count(
    history_bounds: np.ndarray,
    bought: np.ndarray,
    bounds: np.ndarray,
    candidates: np.ndarray,
    codes: np.ndarray,
    most_values: int,
    out: np.ndarray,
) -> None:
    # The last place takes the code -1.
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
    return value.strip().casefold() in _PLACEHOLDERS
