"""What a shop will and will not put in a list, and who is sent none, whatever the model."""

from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, InitVar, dataclass, field
from numbers import Real
from os import PathLike
from typing import Annotated, Any

from whyrec.arguments import Count, CountOrZero, Date, Expected, Flag, Id, Name, as_list, check, where
from whyrec.data.dates import as_date
from whyrec.errors import SettingError
from whyrec.importers.stock import read_stock
from whyrec.importers.tables.sources import TABLES, Sources

ControlShare = Annotated[
    float,
    Expected("a share from 0 to under 1, such as 0.1", Annotated[Real, where(lambda one: 0 <= one < 1)]),
]
_SIZES: Any = Annotated[
    Any, Expected("a dict, such as {'tee': {'S': True, 'XL': False}}", Mapping[str, Mapping[str, bool]])
]


@dataclass(frozen=True)
class Policy:
    """A shop's rules for its lists. A list takes the best items that they allow, in order of score.

    Where an early choice would leave a list short, the longest list that keeps every limit is solved for
    exactly. A policy that keeps all lists short logs a warning, and one that allows no list is an error.

    An exclusion also matches one tag of a cell such as "gifts, tobacco" or "gifts/tobacco".

    In a table of stock, units that are committed, reserved or allocated do not count. An item needs units in
    only one warehouse, and none if Shopify does not track it. An archived, discontinued, draft or unpublished
    item is not in stock. Ids match in any letter case, and without their leading zeros. The stock's age comes
    from its file's time, or from a date column.

    Args:
        exclude: For "item", "name" or any attribute of the items, the values that never appear, in any
            letter case. An item whose value is missing cannot be checked, so it stays out, with a warning.
        at_most: For "name" or an attribute, the most items in one list that share a value of it. "Other" is a
            value, and an empty cell is not.
        new_at_least: The least number of items that the customer has never bought, where so many are left.
        not_bought_in: Leave out what the customer bought in the last so many days.
        in_stock: The only items that may appear.
        stock: A path or DataFrame of items and their stock, from which `in_stock`, `sizes` and `stock_date`
            are read at once. An item that the table leaves out is not in stock.
        sizes: For each item that is sold out in some sizes, whether each size is in stock. Such an item is
            offered only to customers who usually buy a size that is.
        stock_date: The day on which the stock was counted. No lists are made from stock over a week old.
        suppress: The customers who are sent nothing.
        control: The share of the customers who are held out, so that `whyrec.lift` can measure what the
            lists earn. A customer's id alone decides their group.
        offer_owned: Let a shopper's list offer what they own, even if people rarely buy it twice.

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
    _: KW_ONLY
    sizes: Mapping[str, Mapping[str, bool]] = field(default_factory=dict, repr=False)
    stock_date: Date = None
    suppress: Iterable[str] = field(default=(), repr=False)
    control: float = 0.0
    offer_owned: bool = False

    def __post_init__(self, stock: Sources | None) -> None:
        for name, example in (("exclude", "{'category': ['mug']}"), ("at_most", "{'category': 2}")):
            check(name, getattr(self, name), Annotated[Any, Expected(f"a dict, such as {example}", Mapping)])
            as_list(f"{name}'s keys", list(getattr(self, name)), Name)
        for name, most in self.at_most.items():
            check(f"at_most[{name!r}]", most, Count)
        hints = {"new_at_least": CountOrZero, "not_bought_in": CountOrZero, "sizes": _SIZES}
        for name, hint in (
            hints | {"stock_date": Date, "control": ControlShare, "offer_owned": Flag}
        ).items():
            check(name, getattr(self, name), hint)
        if stock is not None:
            check("stock", stock, Sources)
            vars(self).update(vars(read_stock(stock)))
        excluded = {
            str(name): _sorted_ids(f"exclude[{name!r}]", given) for name, given in self.exclude.items()
        }
        has_stock = self.in_stock is not None
        plain = {
            "exclude": {name: values for name, values in excluded.items() if values},
            "at_most": {str(name): int(most) for name, most in self.at_most.items()},
            "new_at_least": int(self.new_at_least),
            "not_bought_in": int(self.not_bought_in),
            "in_stock": _sorted_ids("in_stock", self.in_stock) if has_stock else None,
            "sizes": {item: dict(sizes) for item, sizes in self.sizes.items() if has_stock},
            "stock_date": str(as_date(self.stock_date).date()) if has_stock and self.stock_date else None,
            "suppress": () if self.suppress is None else _sorted_ids("suppress", self.suppress),
            "control": float(self.control),
            "offer_owned": bool(self.offer_owned),
        }
        vars(self).update(plain)


def _sorted_ids(name: str, given: Any) -> tuple[str, ...]:
    """Check the argument `name`, which holds one id or several, and return them as distinct, sorted text."""
    # Looping over a table gives its header, and a path is no id. Either would leave everyone in.
    if hasattr(given, "columns") or (
        isinstance(given, str | PathLike) and str(given).lower().endswith(TABLES)
    ):
        raise SettingError(f"{name} takes a list of values, such as one column of a table.")
    return tuple(sorted(set(map(str, as_list(name, given, Id)))))


def check_length(policy: Policy, top: int) -> None:
    """Raise if the policy cannot be met by lists of `top` items, whatever the catalogue."""
    if policy.new_at_least > top:
        raise SettingError(
            f"The policy cannot be met: it asks for {policy.new_at_least} new items in a list of {top}. "
            "Ask for fewer, or for longer lists."
        )


AnyPolicy = Annotated[
    Policy, Expected("a whyrec.Policy", Annotated[Any, where(lambda value: isinstance(value, Policy))])
]
