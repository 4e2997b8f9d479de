"""The columns of a model's input, with the words that a person reads for their values and ranges."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

Group = Literal["customer and item", "item", "customer", "purchase", "product", "trait", "taste"]
Topic = Literal["habit", "companions", "visits", "sales", "trait", "taste"]
# A kernel computes all of its facts. Those that a run does not read go to this spare last row.
UNREAD = -1


@dataclass(frozen=True)
class Attribute:
    """One column of a model's input, and one player in its Shapley values.

    `phrase` puts a value or a range into a sentence. `absent` is the sentence for a missing value, and is
    empty where there can be none. `whole` values are counts. `slot` is n for the nth latest purchase.
    `latent` marks an ALS factor.
    """

    name: str
    group: Group
    phrase: str = ""
    unit: str = ""
    whole: bool = False
    absent: str = ""
    categories: tuple[str, ...] | None = None
    slot: int = 0
    latent: bool = False

    @property
    def family(self) -> str:
        """The name that it shares with the same attribute of the other latest purchases."""
        return f"Any purchase: {self.name.split(': ', 1)[1]}" if self.slot else self.name

    @property
    def section(self) -> str:
        """The heading to list it under: its group, or which of the latest purchases it is about."""
        return self.name.split(": ")[0] if self.slot else self.group.capitalize()

    def show(self, value: float) -> str:
        """Format a value for display, with its unit or as its category's name."""
        if np.isnan(value):
            return "missing"
        if self.categories is not None:
            return self.categories[int(value)]
        unit = self.unit.removesuffix("s") if value == 1 else self.unit
        return self._number(value) + unit

    def degree(self, values: np.ndarray) -> np.ndarray:
        """Return `values` oriented so that higher means more of what the attribute's name says."""
        return values

    def say(self, text: str) -> str:
        """Put a formatted value or range into the attribute's sentence."""
        return self.phrase.replace("{}", text) if self.phrase else f"{self.name} is {text}"

    def statement(self, value: float) -> str:
        """Return a sentence that states this value, such as "they have bought it 3 times"."""
        return self.absent if np.isnan(value) and self.phrase else self.say(self.show(value))

    def within(self, low: float, high: float) -> str:
        """Return a sentence for low <= value < high. A missing value is below every threshold."""
        if np.isinf(high):
            return self.say(f"at least {self.show(low)}")
        if np.isinf(low):
            below = self.say(self._below(high))
            return f"{below} (or {self.absent})" if self.absent else below
        if not self.whole:
            return self.say(f"{self._number(low)} to under {self.show(high)}")
        if low == high - 1:
            return self.say(self.show(low))
        return self.say(f"{self._number(low)} to {self.show(high - 1)}")

    def _below(self, limit: float) -> str:
        if not self.whole:
            return f"under {self.show(limit)}"
        return self.show(0) if limit == 1 else f"at most {self.show(limit - 1)}"

    def _number(self, value: float) -> str:
        return f"{value:,.0f}" if self.whole or abs(value) >= 100 else f"{value:.3g}"


@dataclass(frozen=True, kw_only=True)
class Fact(Attribute):
    """An attribute of a customer, an item or the two together.

    Code and stored runs address it by its `key`, which therefore never changes its meaning. The facts of one
    `topic` tell one story, and are given as one reason.
    """

    key: str
    topic: Topic


def continuous_fact(
    group: Group, topic: Topic, key: str, name: str, phrase: str, unit: str = "", absent: str = ""
) -> Fact:
    """Declare a fact without fixed thresholds. One in times, days or visits is a count."""
    whole = unit in (" times", " days", " visits")
    return Fact(name, group, phrase, unit, whole, absent, key=key, topic=topic)


def attribute_values(table: pd.DataFrame, dtype: type = np.float32) -> np.ndarray:
    """Convert a table to an array [rows, columns], with categories as codes and NaN where missing."""
    values = np.empty(table.shape, dtype)
    for index, (_, column) in enumerate(table.items()):
        if isinstance(column.dtype, pd.CategoricalDtype):
            codes = column.array.codes
            values[:, index] = np.where(codes < 0, np.nan, codes)
        else:
            values[:, index] = column.to_numpy()
    return values


def categories_of(column: pd.Series) -> tuple[str, ...] | None:
    return tuple(column.cat.categories) if isinstance(column.dtype, pd.CategoricalDtype) else None


def spoken(column_name: str) -> str:
    return column_name.replace("_", " ")


def distinct_names(names: pd.Series) -> pd.Series:
    """Add the item's id, from the index, to each name that several items have."""
    return names.mask(names.duplicated(keep=False), names + " (" + names.index + ")")
