"""The options that several commands share."""

import sys
from collections.abc import Callable
from inspect import signature
from typing import Annotated, Any

import typer
from typer import Argument, Option

from whyrec.errors import SettingError

Dataset = Annotated[str, Argument(help="A built-in or imported dataset.")]
Model = Annotated[str, Argument(help="A model, such as brie or tsetlin. It is trained if no run is stored.")]
Settings = Annotated[list[str] | None, Option("--set", metavar="NAME=VALUE", help="A model setting.")]
Columns = Annotated[
    list[str] | None, Option("--column", metavar="ROLE=NAME", help="The column that plays a role.")
]
DayFirst = Annotated[bool | None, Option("--dayfirst/--monthfirst", help="How to read 01/02/2024.")]
Keep = Annotated[list[str] | None, Option(metavar="STATUS", help="A status that is a purchase.")]
Encoding = Annotated[str | None, Option(help="The encoding of text files, such as cp1252.")]
Seed = Annotated[int, Option(help="Seeds the model, and the photo split.")]
Device = Annotated[str, Option(help="auto, cpu or cuda.")]
AsOf = Annotated[str | None, Option(metavar="YYYY-MM-DD", help="Use only purchases before this day.")]
Replace = Annotated[bool, Option("--replace", help="Replace a dataset of the same name.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Country = Annotated[str, Option(help="Whose electricity prices the CO2.")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="A Dask scheduler to spread the work over.")]


def pairs(texts: list[str] | None) -> dict[str, Any]:
    for text in texts or []:
        if "=" not in text:
            raise SettingError(f"{text!r} must have the form NAME=VALUE.")
    return dict(text.split("=", 1) for text in texts or [])


def keywords(texts: list[str] | None, function: Callable[..., Any]) -> dict[str, Any]:
    """Settings to pass to a function, none of which may be one of its own arguments."""
    given = pairs(texts)
    for name in given:
        if name in signature(function).parameters:
            raise SettingError(f"{name!r} is not a model setting. See --help for its option.")
    return given


def confirmed(question: str) -> bool:
    """Ask, where someone is there to answer. No ends the command."""
    return sys.stdin.isatty() and typer.confirm(question, abort=True, err=True)
