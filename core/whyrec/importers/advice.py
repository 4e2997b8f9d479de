"""Remedies in the terms of the place where they are read: an argument, a flag, or a control on the page."""

import shlex
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Literal

Place = Literal["python", "command", "page"]
_place: ContextVar[Place] = ContextVar("place", default="python")

# The label of each role's control on the page.
LABELS = {
    "customer": "Customer",
    "item": "Item",
    "date": "Date",
    "item_name": "Item name",
    "quantity": "Quantity",
    "price": "Price",
    "status": "Status",
    "order": "Order",
    "email": "Guests’ email",
    "items_id": "Id in the items table",
    "name": "Name in the items table",
    "customers_id": "Id in the customers table",
    "user": "User",
    "photo": "Photo",
    "split": "Split",
}


@contextmanager
def addressing(place: Place) -> Iterator[None]:
    token = _place.set(place)
    try:
        yield
    finally:
        _place.reset(token)


def remedy(python: str, command: str, page: str) -> str:
    """What to do, as a phrase that starts with a small letter."""
    return {"python": f"pass {python}", "command": f"pass {command}", "page": page}[_place.get()]


def naming(role: str, column: str | None = None) -> str:
    """How to give a role its column. "" is for no column."""
    choice = "its column" if column is None else repr(column) if column else "None"
    return remedy(
        f"columns={{{role!r}: {'...' if column is None else repr(column)}}}",
        f"--column {role}=NAME" if column is None else f"--column {shlex.quote(f'{role}={column}')}",
        f"choose {choice} under “{LABELS[role]}”",
    )


def keeping(values: Sequence[str]) -> str:
    return remedy(
        f"keep={list(values)!r}" if values else "keep=[...]",
        " ".join(f"--keep {shlex.quote(value)}" for value in values) or "--keep VALUE",
        "choose them under “Statuses that are purchases”",
    )


def giving_lines() -> str:
    return remedy("it as lines=", "it as --lines", "upload it under “Order lines”")


def listed(names: Iterable[object], most: int = 12) -> str:
    shown = [repr(str(name)[:60]) for name in names]
    return ", ".join(shown[:most]) + (f" and {len(shown) - most:,} more" if len(shown) > most else "")
