"""Remedies in the terms of the place where they are read: an argument, a flag, or a control on the page."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Literal

Place = Literal["python", "command", "page"]
_place: ContextVar[Place] = ContextVar("place", default="python")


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


def listed(names: Iterable[object], most: int = 12) -> str:
    shown = [repr(str(name)[:60]) for name in names]
    return ", ".join(shown[:most]) + (f" and {len(shown) - most:,} more" if len(shown) > most else "")
