"""Argument types for the public functions, which pydantic checks at each call.

A type says what kind of value is expected. Whether a dataset, a customer or a setting exists is for the
function to find out.
"""

import os
import reprlib
from collections.abc import Callable, Hashable, Mapping
from functools import cached_property, wraps
from inspect import signature
from numbers import Integral, Real
from pathlib import Path
from types import GenericAlias, NoneType
from typing import Annotated, Any, ParamSpec, TypeVar, get_args

import numpy as np
from pandas.api.types import is_list_like
from pydantic import AfterValidator, ConfigDict, Field, InstanceOf, TypeAdapter, ValidationError

from whyrec.errors import SettingError

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class Expected:
    """Marks a type as checked: pydantic must accept the value as `accepted`, and never converts it.

    `words` finishes the sentence "It must be ...".
    """

    def __init__(self, words: str, accepted: Any) -> None:
        self.words, self.accepted = words, accepted

    def __repr__(self) -> str:
        return repr(self.words)

    @cached_property
    def adapter(self) -> TypeAdapter[Any]:
        # In a tuple, since pydantic takes no configuration for a bare dataclass.
        wrapped: Any = GenericAlias(tuple, self.accepted)
        return TypeAdapter(wrapped, config=ConfigDict(strict=True, arbitrary_types_allowed=True))


def where(holds: Callable[[Any], object]) -> AfterValidator:
    """Return a constraint for `Annotated` that accepts only the values for which `holds` is true."""

    def validate(value: Any) -> Any:
        if not holds(value):
            raise ValueError(value)
        return value

    return AfterValidator(validate)


# What pydantic is asked to accept. NumPy's numbers and pandas' dates count, so `int` and `str` would not do.
SCALAR: Any = Annotated[Hashable, where(lambda value: not is_list_like(value))]
PATH: Any = str | InstanceOf[os.PathLike]
_WHOLE: Any = InstanceOf[Integral]

Name = Annotated[str, Expected("one name", SCALAR)]
Id = Annotated[str, Expected("one id", SCALAR)]
Text = Annotated[str, Expected("text", str)]
Date = Annotated[Any, Expected("one date", SCALAR)]
FilePath = Annotated[str | Path, Expected("a path", PATH)]
Flag = Annotated[bool, Expected("True or False", _WHOLE | np.bool_ | None)]
Number = Annotated[float, Expected("a number", Real)]
Count = Annotated[int, Expected("a whole number of 1 or more", Annotated[_WHOLE, Field(ge=1)])]
CountOrZero = Annotated[int, Expected("a whole number of 0 or more", Annotated[_WHOLE, Field(ge=0)])]
Seed = Annotated[
    int, Expected(f"a whole number from 0 to {2**31 - 1}", Annotated[_WHOLE, Field(ge=0, lt=2**31)])
]
# An id, or a record: {"attributes": {name: value}, "purchases": [(item, date), ...]}.
Customer = Annotated[
    str | int | Mapping[str, Any], Expected("a customer's id or record", SCALAR | InstanceOf[Mapping])
]
ColumnByRole = Annotated[
    Mapping[str, Any], Expected("a dict that gives a column's name for each role", Mapping[Any, SCALAR])
]
Progress = Annotated[
    Callable[[str, float], None], Expected("a function of a stage's name and the share done", Callable)
]


def no_progress(stage: str, done: float) -> None:
    """Ignore progress, for a caller who gave no function to report it to."""


def describe_value(value: Any) -> str:
    """Describe a value in a few words on one line, for an error message."""
    if value is None or isinstance(value, str | Real | list | tuple | dict):
        return " ".join(reprlib.repr(value).split())
    return f"a {type(value).__name__}"


def check(name: str, value: Any, hint: Any) -> None:
    """Raise `SettingError` unless `value` fits the type `hint`. A type with no `Expected` takes anything."""
    options = get_args(hint)
    if len(options) == 2 and options[1] is NoneType:
        if value is None:
            return
        hint = options[0]
    for expected in getattr(hint, "__metadata__", ()):
        try:
            expected.adapter.validate_python((value,))
        except ValidationError:
            raise SettingError(f"{name} must be {expected.words}, not {describe_value(value)}.") from None


def public(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Mark a function as part of the API, and check each argument against its type at each call."""
    shape = signature(function)

    @wraps(function)
    def checked(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        for name, value in shape.bind(*args, **kwargs).arguments.items():
            check(name, value, shape.parameters[name].annotation)
        return function(*args, **kwargs)

    return checked


def is_one(given: Any) -> bool:
    """Return whether an argument holds one thing. Text and records do, though Python can loop over them."""
    return isinstance(given, Mapping) or not is_list_like(given)


def as_list(name: str, given: Any, hint: Any = Any) -> list[Any]:
    """Turn an argument that holds one thing or several into a list, and check each against `hint`."""
    things = [given] if is_one(given) else list(given)
    for thing in things:
        check(f"Each of {name}", thing, hint)
    return things
