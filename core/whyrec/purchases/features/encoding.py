"""Turning attributes into the 0/1 features of a Tsetlin machine, and its literals back into words."""

import operator
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from whyrec.model import Arrays
from whyrec.purchases.features.attributes import Attribute
from whyrec.purchases.features.readable.threshold_features import ThresholdFeature
from whyrec.tsetlin.kernels.lanes import BITS, WORDS
from whyrec.tsetlin.kernels.scoring import binarise
from whyrec.tsetlin.packing import Columns, aligned, blocks_for, pack_rows

# An attribute with more values than this gets a bit for the most common ones only.
MOST_CATEGORIES = 40
# Few enough to stay in the cache, and no power of two, whose strides would collide in it.
_CACHED_ROWS = 448


def common_categories(codes: np.ndarray) -> np.ndarray:
    """Return the category codes that get a feature, in order: the most frequent among `codes`."""
    distinct, counts = np.unique(codes, return_counts=True)
    return np.sort(distinct[np.argsort(-counts, kind="stable")[:MOST_CATEGORIES]])


@dataclass(frozen=True)
class Condition:
    """What a clause asks of one attribute: thresholds or categories that it requires and that it forbids."""

    attribute: int
    about: Attribute
    required: tuple[float, ...]
    forbidden: tuple[float, ...]

    @property
    def range(self) -> tuple[float, float]:
        """The (low, high) for which a numeric condition means low <= value < high."""
        return max(self.required, default=-np.inf), min(self.forbidden, default=np.inf)

    @property
    def brief(self) -> str:
        """The condition in a few words, to stand under the attribute's name, or "" if it has none."""
        if isinstance(self.about, ThresholdFeature):
            return self.about.band(*self.range)
        return self.about.show(self.required[0]) if self.about.categories and self.required else ""

    def side_for_sign(self, sign: int) -> tuple[float, float] | None:
        """Return the side of the range that favours an item, or counts against it if `sign` is negative.

        The result is None if no side does. An attribute without fixed thresholds keeps its whole range.
        """
        low, high = self.range
        if not isinstance(self.about, ThresholdFeature):
            return low, high
        if self.about.better is None:
            return None
        if (self.about.better == "more") == (sign > 0):
            return (low, np.inf) if np.isfinite(low) else None
        return (-np.inf, high) if np.isfinite(high) else None

    @cached_property
    def text(self) -> str:
        if self.about.categories is None:
            return self.about.within(*self.range)
        values = " or ".join(map(self.about.show, self.required or self.forbidden))
        return self.about.say(values if self.required else f"not {values}")

    @property
    def label(self) -> str:
        """A short name for a condition that requires one feature."""
        if isinstance(self.about, ThresholdFeature):
            return f"{self.about.name}: {self.brief}"
        relation = "≥" if self.about.categories is None else "="
        return f"{self.about.name} {relation} {self.about.show(self.required[0])}"

    def holds(self, value: float) -> bool:
        is_set = operator.ge if self.about.categories is None else operator.eq
        is_forbidden = any(is_set(value, bit) for bit in self.forbidden)
        return not is_forbidden and all(is_set(value, bit) for bit in self.required)


@dataclass(frozen=True)
class Encoding:
    """The map from attribute values to 0/1 features: one-hot for categories, thermometer for numbers.

    Feature f is low[f] <= attribute source[f] <= high[f]. An attribute's features stand together, and its
    thresholds ascend.
    """

    source: np.ndarray
    low: np.ndarray
    high: np.ndarray

    @classmethod
    def fit(cls, attributes: Sequence[Attribute], values: np.ndarray, levels: Sequence[float]) -> "Encoding":
        """Choose features from `values` [attributes, rows], with thresholds near the quantiles `levels`."""
        features: list[tuple[int, float, float]] = []
        for index, (attribute, column) in enumerate(zip(attributes, values)):
            known = column[~np.isnan(column)]
            if attribute.categories is not None:
                features += [(index, code, code) for code in common_categories(known)]
            elif len(known):
                # Where the lowest value is common (never bought, say), the quantiles are of the others.
                above = known[known > known.min()]
                cuts = np.quantile(above, levels, method="lower") if len(above) else known[:1]
                rounded = {float(f"{cut:.2g}") if abs(cut) < 100 else float(f"{cut:.3g}") for cut in cuts}
                features += [(index, cut, np.inf) for cut in sorted(rounded)]
        return cls.from_ranges(features)

    @classmethod
    def from_ranges(cls, features: Sequence[tuple[int, float, float]]) -> "Encoding":
        """Build an encoding from each feature's (source, low, high)."""
        source, low, high = np.array(features or [(0, np.inf, np.inf)]).T
        return cls(source.astype(np.int64), low.astype(np.float32), high.astype(np.float32))

    @classmethod
    def from_arrays(cls, arrays: Arrays, name: str) -> "Encoding":
        return cls(*(arrays[f"{name}.{part}"] for part in ("source", "low", "high")))

    def to_arrays(self, name: str) -> Arrays:
        return {f"{name}.{part}": array for part, array in vars(self).items()}

    def only(self, features: np.ndarray) -> "Encoding":
        return Encoding(self.source[features], self.low[features], self.high[features])

    def __len__(self) -> int:
        return len(self.source)

    def bits(self, values: np.ndarray) -> np.ndarray:
        """Encode `values` [attributes, rows] as bool [rows, features]."""
        bits = np.empty((values.shape[1], len(self)), bool)
        if len(self) < len(values) or len(bits) == 1:
            spread = values[self.source].T
            return np.logical_and(spread >= self.low, spread <= self.high, out=bits)
        for start in range(0, len(bits), _CACHED_ROWS):
            spread = np.ascontiguousarray(values[:, start : start + _CACHED_ROWS])[self.source]
            in_range = (spread >= self.low[:, None]) & (spread <= self.high[:, None])
            bits[start : start + _CACHED_ROWS] = in_range.T
        return bits

    def rows(self, values: np.ndarray) -> np.ndarray:
        """Encode `values` [attributes, rows], packed row by row for training."""
        rows = aligned((values.shape[1], blocks_for(2 * len(self)) * WORDS))
        for start in range(0, len(rows), 8192):
            rows[start : start + 8192] = pack_rows(self.bits(values[:, start : start + 8192]))
        return rows

    def columns(self, values: np.ndarray) -> Columns:
        """Encode `values` [attributes, rows], packed literal by literal for scoring."""
        count = values.shape[1]
        padded = np.zeros((len(values), blocks_for(count) * BITS), np.float32)
        padded[:, :count] = values
        words = aligned((blocks_for(count), 2 * len(self), WORDS))
        binarise(padded, self.source, self.low, self.high, words)
        return Columns(words, count)

    def fold(self, literals: Iterable[int]) -> dict[int, tuple[int, ...]] | None:
        """Return a clause's literals by attribute, without implied ones, or None if it can never hold."""
        asked: dict[int, tuple[list[int], list[int]]] = {}
        for literal in sorted(map(int, literals)):
            negated, feature = divmod(literal, len(self))
            required, forbidden = asked.setdefault(int(self.source[feature]), ([], []))
            (forbidden if negated else required).append(feature)
        folded = {}
        for attribute, (required, forbidden) in sorted(asked.items()):
            is_threshold = np.isinf(self.high[min(required + forbidden)])
            if is_threshold:
                # The highest floor and the lowest ceiling imply the others.
                required, forbidden = required[-1:], forbidden[:1]
                if required and forbidden and required[0] >= forbidden[0]:
                    return None
            elif required:
                if len(required) > 1 or required[0] in forbidden:
                    return None
                forbidden = []
            folded[attribute] = (*required, *(feature + len(self) for feature in forbidden))
        return folded

    def conditions(
        self, literals: Iterable[int], attributes: Sequence[Attribute], offset: int = 0
    ) -> list[Condition]:
        """Return a clause as one condition for each attribute, or [] if it can never hold.

        This encoding's attributes start at `attributes[offset]`.
        """
        folded = self.fold(literals) or {}
        return [self.condition(own, offset + index, attributes) for index, own in folded.items()]

    def condition(
        self, literals: Sequence[int], attribute: int, attributes: Sequence[Attribute]
    ) -> Condition:
        required = tuple(float(self.low[literal]) for literal in literals if literal < len(self))
        negated = [literal - len(self) for literal in literals if literal >= len(self)]
        forbidden = tuple(float(self.low[feature]) for feature in negated)
        return Condition(attribute, attributes[attribute], required, forbidden)
