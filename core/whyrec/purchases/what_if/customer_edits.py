"""One change to a customer."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal, get_args

import pandas as pd
from pandas.api.types import is_list_like

from whyrec.arguments import Expected, where
from whyrec.data.dates import day_words
from whyrec.purchases.features.attributes import spoken

Kind = Literal["set", "add", "remove", "redate", "swap", "change", "blank", "forget"]
KINDS = get_args(Kind)


@dataclass(frozen=True)
class Edit:
    """One change to a customer, for `run.record`.

    | `kind` | The change |
    |---|---|
    | "set" | The customer's attribute `name` becomes `value`. |
    | "add", "remove" | The purchase is added or removed. |
    | "redate", "swap" | The purchase's date, or its item, becomes `value`. |
    | "change" | The item's attribute `name` becomes `value`, for this purchase alone. |
    | "forget" | Every purchase of `item` is removed. |
    | "blank" | The customer has no attributes and no purchases. |

    Args:
        kind: One of those above.
        item: The id of the purchase's item.
        date: The purchase's day, as YYYY-MM-DD.
        name: An attribute.
        value: The new value. None makes an attribute unknown.

    Examples:
        >>> run = whyrec.train("shop", "card")
        >>> best = run.recommend(run.record("c001", whyrec.Edit("forget", "i01")))
    """

    kind: Kind
    item: str = ""
    date: str = ""
    name: str = ""
    value: str | float | None = None

    def describe(self, names: pd.Series) -> str:
        """Word the edit as an instruction, given each item's name by its id."""
        if self.kind == "blank":
            return "Start from a blank customer"
        if self.kind == "set":
            return f"Set their {spoken(self.name)} to {self._value_in_words()}"
        if self.kind == "forget":
            return f"Remove every purchase of “{names[self.item]}”"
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

    def as_condition(self, names: pd.Series) -> str:
        """Word the edit so that it can follow "if", given each item's name by its id."""
        if self.kind == "blank":
            return "they were a new customer"
        if self.kind == "set":
            return f"their {spoken(self.name)} were {self._value_in_words()}"
        item = f"“{names[self.item]}”"
        if self.kind == "forget":
            return f"they had never bought {item}"
        day = day_words(self.date)
        match self.kind:
            case "add":
                return f"they had bought {item} on {day}"
            case "remove":
                return f"they had not bought {item} on {day}"
            case "change":
                return f"the {spoken(self.name)} of their {item} of {day} were {self._value_in_words()}"
            case "redate":
                return f"they had bought {item} on {day_words(self.value)} and not {day}"
            case "swap":
                return f"they had bought “{names[self._value_in_words()]}” and not {item} on {day}"

    def _value_in_words(self) -> str:
        if self.value is None:
            return "unknown"
        return f"{self.value:g}" if isinstance(self.value, float) else str(self.value)


def with_scalar_fields(kind: type) -> Expected:
    """Return the check that an argument is an instance of the dataclass `kind`, with no list in a field."""

    def is_valid(value: object) -> bool:
        return isinstance(value, kind) and not any(map(is_list_like, vars(value).values()))

    words = f"a whyrec.{kind.__name__} with one value in each field"
    return Expected(words, Annotated[Any, where(is_valid)])


CheckedEdit = Annotated[Edit, with_scalar_fields(Edit)]
