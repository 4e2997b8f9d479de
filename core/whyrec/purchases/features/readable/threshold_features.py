"""The kinds of fact that have fixed thresholds, each with the words for any range between them."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from whyrec.purchases.features.attributes import Fact

# Days since something that never happened, or the rank of an item that did not sell. It passes any threshold.
NEVER = 1_000_000


@dataclass(frozen=True, kw_only=True)
class ThresholdFeature(Fact):
    """A fact with fixed `thresholds`, each of which is a condition: the value is at least that.

    `better` says which direction favours an item. A fact with no such direction can only be context for
    another. `recent` marks one about the latest sales, which a season can turn round. `meaning` says how to
    work it out from the orders.
    """

    thresholds: tuple[int, ...]
    better: Literal["more", "less"] | None
    recent: bool = False
    meaning: str = ""

    def within(self, low: float, high: float) -> str:
        """Return a sentence for low <= value < high, where each is a threshold or infinite."""
        raise NotImplementedError

    def band(self, low: float, high: float) -> str:
        """Return the range low <= value < high in a few words, to stand under the fact's name."""
        raise NotImplementedError

    def reason_sentence(self, value: float, low: float, high: float) -> str:
        """Return the sentence to give as a reason for an item, for a `value` in a favourable range."""
        return self.within(low, high)


def _whole_range(low: float, high: float) -> str:
    """Return the words for the whole numbers from `low`, or 0, to below `high`, such as "3 to 5"."""
    if np.isinf(high):
        return f"{low:,.0f} or more"
    least, most = max(low, 0), high - 1
    if least == most:
        return f"{least:,.0f}"
    return f"{least:,.0f} {'or' if most == least + 1 else 'to'} {most:,.0f}"


@dataclass(frozen=True, kw_only=True)
class Count(ThresholdFeature):
    """A fact that counts purchases or visits.

    `phrase` takes a number or a range. `none` is the sentence for 0, and `some` that for 1 or more.
    """

    whole: bool = True
    none: str
    some: str

    def within(self, low: float, high: float) -> str:
        if high == 1:
            return self.none
        if low == 1 and np.isinf(high):
            return self.some
        if np.isinf(low):
            return self._say(f"at most {high - 1:,.0f}")
        return self._say(_whole_range(low, high))

    def band(self, low: float, high: float) -> str:
        return _whole_range(low, high)

    def statement(self, value: float) -> str:
        if np.isnan(value):
            return self.absent
        return self._say(f"{value:,.0f}") if value else self.none

    def show(self, value: float) -> str:
        """Format a count for display. A missing one is 0."""
        return super().show(np.nan_to_num(value))

    def reason_sentence(self, value: float, low: float, high: float) -> str:
        return self.statement(value)

    def _say(self, number: str) -> str:
        """Put a number or range into the sentence, with "once", "twice" and "1 visit" where they fit."""
        words = self.say(number).replace(" 1 times", " once").replace(" 1 visits", " 1 visit")
        return words.replace(" 2 times", " twice") if number in ("2", "at most 2") else words


@dataclass(frozen=True, kw_only=True)
class Recency(ThresholdFeature):
    """The days since the customer bought `what`, or NEVER. Yesterday is 1 day ago."""

    whole: bool = True
    unit: str = " days"
    what: str

    def within(self, low: float, high: float) -> str:
        if np.isinf(low):
            return f"they bought {self.what}" + ("" if high == NEVER else f" in the last {high - 1:.0f} days")
        if low == NEVER:
            return f"they have never bought {self.what}"
        if np.isinf(high):
            return f"they have not bought {self.what} in the last {low - 1:.0f} days"
        if high == NEVER:
            return f"they last bought {self.what} over {low - 1:.0f} days ago"
        return f"they last bought {self.what} {low:.0f} to {high - 1:.0f} days ago"

    def band(self, low: float, high: float) -> str:
        if low == NEVER:
            return "never"
        if high == NEVER and np.isinf(low):
            return "ever"
        if np.isinf(high):
            return f"over {low - 1:.0f} days, or never"
        return f"{_whole_range(max(low, 1), high)} days"

    def show(self, value: float) -> str:
        return "never" if value >= NEVER else super().show(value)

    def statement(self, value: float) -> str:
        if value >= NEVER:
            return f"they have never bought {self.what}"
        return f"they last bought {self.what} {self.show(value)} ago"

    def reason_sentence(self, value: float, low: float, high: float) -> str:
        return self.statement(value)


def _range_in_words(low: float, high: float, names: dict[int, str]) -> str:
    """Return a range with its limits by their `names`, such as "at least a quarter but under half"."""
    sides = (("at least", low), ("under", high))
    return " but ".join(f"{side} {names[int(limit)]}" for side, limit in sides if np.isfinite(limit))


def _range_in_figures(low: float, high: float, unit: str) -> str:
    """Return a range in figures, such as "25% to under 50%"."""
    if np.isinf(high):
        return f"{low:g}{unit} or more"
    return f"under {high:g}{unit}" if np.isinf(low) else f"{low:g}{unit} to under {high:g}{unit}"


_FRACTIONS = {
    2: "1 in 50",
    5: "1 in 20",
    10: "1 in 10",
    20: "1 in 5",
    25: "a quarter",
    50: "half",
    75: "three quarters",
}


@dataclass(frozen=True, kw_only=True)
class Share(ThresholdFeature):
    """A fact that is a percentage. `phrase` takes a fraction in words."""

    unit: str = "%"

    def within(self, low: float, high: float) -> str:
        return self.say(_range_in_words(low, high, _FRACTIONS))

    def band(self, low: float, high: float) -> str:
        return _range_in_figures(low, high, "%")

    def show(self, value: float) -> str:
        return f"{np.floor(value):.0f}%"


@dataclass(frozen=True, kw_only=True)
class SalesRank(ThresholdFeature):
    """An item's rank among all the shop's by purchases in a `period`, or NEVER if it had none.

    Items that sold equally share the best of their ranks.
    """

    whole: bool = True
    period: str

    def within(self, low: float, high: float) -> str:
        if np.isinf(high):
            return f"it is not among {self._best_sellers(low - 1)}"
        if np.isinf(low):
            return f"it is among {self._best_sellers(high - 1)}"
        return f"it is number {low:,.0f} to {high - 1:,.0f} among the best sellers {self.period}"

    def _best_sellers(self, count: float) -> str:
        return f"the {count:,.0f} best sellers {self.period}"

    def band(self, low: float, high: float) -> str:
        if np.isinf(high):
            return f"not in the top {low - 1:,.0f}"
        return f"top {high - 1:,.0f}" if np.isinf(low) else _whole_range(low, high)

    def show(self, value: float) -> str:
        return "no sales" if value >= NEVER else f"number {value:,.0f}"

    def statement(self, value: float) -> str:
        if value >= NEVER:
            return f"it is not among the best sellers {self.period}"
        return f"it is {self.show(value)} among the best sellers {self.period}"


_MULTIPLES = {
    25: "a quarter",
    50: "half",
    75: "three quarters",
    150: "1½ times",
    200: "twice",
    300: "3 times",
}


@dataclass(frozen=True, kw_only=True)
class Pace(ThresholdFeature):
    """An item's recent sales as a percentage of its usual ones. `phrase` takes a multiple in words."""

    unit: str = "%"

    def within(self, low: float, high: float) -> str:
        return self.say(_range_in_words(low, high, _MULTIPLES))

    def band(self, low: float, high: float) -> str:
        return _range_in_figures(low / 100, high / 100, "×")

    def show(self, value: float) -> str:
        return f"{self._as_multiple(value)}× usual"

    def statement(self, value: float) -> str:
        return self.say(f"{self._as_multiple(value)} times")

    @staticmethod
    def _as_multiple(value: float) -> str:
        """Format a percentage as a multiple, rounded down so that it never seems to reach a threshold."""
        return f"{np.floor(value) / 100:g}"
