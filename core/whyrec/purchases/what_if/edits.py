"""One change to a customer."""

from dataclasses import dataclass
from typing import Literal, get_args

import pandas as pd

from whyrec.arguments import Need, is_single
from whyrec.data.dates import day_words
from whyrec.purchases.features.attributes import spoken

Kind = Literal["set", "add", "remove", "redate", "swap", "change", "blank"]
KINDS = get_args(Kind)


@dataclass(frozen=True)
class Edit:
    """One change to a customer, for `run.record`.

    Parameters
    ----------
    kind : str
        "set": the customer's attribute `name` becomes `value`.
        "add", "remove": the purchase is added or removed.
        "redate", "swap": the purchase's date, or its item, becomes `value`.
        "change": the item's attribute `name` becomes `value`, for this purchase alone.
        "blank": the customer has no attributes and no purchases.
    item, date : str
        The purchase: its item's id, and its day as YYYY-MM-DD.
    name : str
        An attribute.
    value : str or float, optional
        None makes an attribute unknown.

    Examples
    --------
    >>> run.recommend(run.record("16401", whyrec.Edit("add", "22423", "2011-11-20")))
    """

    kind: Kind
    item: str = ""
    date: str = ""
    name: str = ""
    value: str | float | None = None

    def describe(self, names: pd.Series) -> str:
        """In words, given each item's name."""
        if self.kind == "blank":
            return "Start from a blank customer"
        if self.kind == "set":
            return f"Set their {spoken(self.name)} to {self._value_in_words()}"
        purchase = f"“{names[self.item]}” on {day_words(self.date)}"
        match self.kind:
            case "add":
                return f"Add a purchase of {purchase}"
            case "remove":
                return f"Remove the purchase of {purchase}"
            case "change":
                return f"Make the {spoken(self.name)} of {purchase} {self._value_in_words()}"
            case "redate":
                return f"Move {purchase} to {day_words(self.value)}"
            case "swap":
                return f"Swap {purchase} for “{names[self._value_in_words()]}”"

    def _value_in_words(self) -> str:
        if self.value is None:
            return "unknown"
        return f"{self.value:g}" if isinstance(self.value, float) else str(self.value)


EDIT = Need(
    "a whyrec.Edit with one value in each field",
    lambda value: isinstance(value, Edit) and all(map(is_single, vars(value).values())),
)
