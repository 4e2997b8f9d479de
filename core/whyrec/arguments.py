"""Checking what callers pass to the public functions.

`@public` checks each argument against the `Need` that goes with its name. A need is about the kind of value.
Whether a dataset, a customer or a setting exists is for the function to find out.
"""

import os
import reprlib
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from functools import wraps
from inspect import signature
from numbers import Integral, Real
from typing import Any, ParamSpec, TypeVar

import numpy as np
from pandas.api.types import is_list_like

from whyrec.errors import SettingError

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

# It is told a stage's name, and the share of the work that is done.
Progress = Callable[[str, float], None]


def quietly(stage: str, done: float) -> None:
    """The `Progress` of a caller who gave none."""


@dataclass(frozen=True)
class Need:
    """`words` finishes the sentence "It must be ..."."""

    words: str
    accepts: Callable[[Any], bool]

    def check(self, name: str, value: Any) -> None:
        if not self.accepts(value):
            raise SettingError(f"{name} must be {self.words}, not {described(value)}.")


def described(value: Any) -> str:
    """A value in a few words, on one line."""
    if value is None or isinstance(value, str | Real | list | tuple | dict):
        return " ".join(reprlib.repr(value).split())
    return f"a {type(value).__name__}"


def instance_of(kind: Any, words: str) -> Need:
    return Need(words, lambda value: isinstance(value, kind))


def is_single(value: Any) -> bool:
    return isinstance(value, Hashable) and not is_list_like(value)


ANYTHING = Need("anything", lambda value: True)
NAME = Need("one name", is_single)
ID = Need("one id", is_single)
TEXT = instance_of(str, "text")
PATH = instance_of(str | os.PathLike, "a path")
FLAG = instance_of(Integral | np.bool_ | None, "True or False")
COUNT = Need("a whole number of 1 or more", lambda value: isinstance(value, Integral) and int(value) >= 1)
CUSTOMER = Need("a customer's id or record", lambda value: is_single(value) or isinstance(value, Mapping))
COLUMNS = Need(
    "a dict that gives a column's name for each role",
    lambda value: isinstance(value, Mapping) and all(map(is_single, value.values())),
)

_NEEDS = {
    **dict.fromkeys(["dataset", "model", "name", "kind", "device", "space", "country"], NAME),
    **dict.fromkeys(["attribute", "by", "clause"], NAME),
    **dict.fromkeys(["item", "photo", "run_id", "scenario_id"], ID),
    **dict.fromkeys(["scheduler", "encoding"], TEXT),
    **dict.fromkeys(["path", "folder", "images", "encoder"], PATH),
    **dict.fromkeys(["force", "replace", "dayfirst", "exclude_bought", "cascade"], FLAG),
    **dict.fromkeys(["top", "count", "k", "history", "repeats", "trials", "splits"], COUNT),
    # Each of these takes one thing or several, perhaps from a generator. `as_list` checks them one by one.
    **dict.fromkeys(["customers", "edits", "locked", "datasets", "models"], ANYTHING),
    "customer": CUSTOMER,
    "columns": COLUMNS,
    "as_of": Need("one date", is_single),
    "seed": Need(
        f"a whole number from 0 to {2**31 - 1}",
        lambda value: isinstance(value, Integral) and 0 <= int(value) < 2**31,
    ),
    "progress": Need("a function of a stage's name and the share done", callable),
}


def public(**own_needs: Need) -> Callable[[Callable[Arguments, Result]], Callable[Arguments, Result]]:
    """Mark a function as part of the API, and check its arguments at each call.

    `own_needs` are for arguments whose names have no usual need, or mean something else here. An argument
    with no need at all fails on import. One whose default is None may also be None.
    """

    def decorate(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
        shape = signature(function)
        needs = {
            name: own_needs.get(name) or _NEEDS[name]
            for name, parameter in shape.parameters.items()
            if name != "self" and parameter.kind != parameter.VAR_KEYWORD
        }

        @wraps(function)
        def checked(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
            for name, value in shape.bind(*args, **kwargs).arguments.items():
                left_out = value is None and shape.parameters[name].default is None
                if name in needs and not left_out:
                    needs[name].check(name, value)
            return function(*args, **kwargs)

        return checked

    return decorate


def is_one(given: Any) -> bool:
    """Text and records count as one thing, though Python can loop over them."""
    return isinstance(given, Mapping) or not is_list_like(given)


def as_list(name: str, given: Any, need: Need) -> list[Any]:
    """The argument `name`, which holds one thing or several, as a list of things that meet `need`."""
    things = [given] if is_one(given) else list(given)
    for thing in things:
        need.check(f"Each of {name}", thing)
    return things
