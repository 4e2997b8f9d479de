"""What a shop will and will not put in a list, whatever the model."""

from collections.abc import Iterable, Mapping
from dataclasses import InitVar, dataclass, field
from typing import Annotated, Any

from whyrec.arguments import Count, CountOrZero, Expected, Id, Name, as_list, check, where
from whyrec.importers.stock import read_stock
from whyrec.importers.tables.sources import Sources


@dataclass(frozen=True)
class Policy:
    """A shop's rules for its lists. A list takes the best items that they allow, in order of score.

    Where an early choice would leave a list short, the longest list that keeps every limit is solved for
    exactly. A policy that keeps all lists short logs a warning, and one that allows no list is an error.

    Args:
        exclude: For "item", "name" or any attribute of the items, the values that never appear.
        at_most: For "name" or an attribute, the most items in one list that share a value of it. "Other" is a
            value, and an empty cell is not.
        new_at_least: The least number of items that the customer has never bought, where so many are left.
        not_bought_in: Leave out what the customer bought in the last so many days.
        in_stock: The only items that may appear.
        stock: A path or DataFrame of items and their stock, from which `in_stock` is read at once, so a saved
            policy keeps the stock as it was read. An item that the table leaves out is not in stock.

    Examples:
        >>> policy = whyrec.Policy(exclude={"item": ["i01"]}, new_at_least=3)
        >>> best = whyrec.train("shop", "card").recommend("c001", policy=policy)
    """

    exclude: Mapping[str, Any] = field(default_factory=dict)
    at_most: Mapping[str, int] = field(default_factory=dict)
    new_at_least: int = 0
    not_bought_in: int = 0
    in_stock: Iterable[str] | None = field(default=None, repr=False)
    stock: InitVar[Sources | None] = None

    def __post_init__(self, stock: Sources | None) -> None:
        for name, example in (("exclude", "{'category': ['mug']}"), ("at_most", "{'category': 2}")):
            check(name, getattr(self, name), Annotated[Any, Expected(f"a dict, such as {example}", Mapping)])
            as_list(f"{name}'s keys", list(getattr(self, name)), Name)
        for name, most in self.at_most.items():
            check(f"at_most[{name!r}]", most, Count)
        for name in ("new_at_least", "not_bought_in"):
            check(name, getattr(self, name), CountOrZero)
        in_stock = self.in_stock
        if stock is not None:
            check("stock", stock, Sources)
            in_stock = read_stock(stock)
        excluded = {
            str(name): _sorted_ids(f"exclude[{name!r}]", given) for name, given in self.exclude.items()
        }
        plain = {
            "exclude": {name: values for name, values in excluded.items() if values},
            "at_most": {str(name): int(most) for name, most in self.at_most.items()},
            "new_at_least": int(self.new_at_least),
            "not_bought_in": int(self.not_bought_in),
            "in_stock": None if in_stock is None else _sorted_ids("in_stock", in_stock),
        }
        vars(self).update(plain)


def _sorted_ids(name: str, given: Any) -> tuple[str, ...]:
    """Check the argument `name`, which holds one id or several, and return them as distinct, sorted text."""
    return tuple(sorted(set(map(str, as_list(name, given, Id)))))


AnyPolicy = Annotated[
    Policy, Expected("a whyrec.Policy", Annotated[Any, where(lambda value: isinstance(value, Policy))])
]
