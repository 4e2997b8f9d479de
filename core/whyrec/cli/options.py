"""The options that several commands share."""

import sys
from collections.abc import Callable
from inspect import signature
from pathlib import Path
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
ENCODING_HELP = "The encoding of text files, such as cp1252."
Encoding = Annotated[str | None, Option(help=ENCODING_HELP)]
Seed = Annotated[int, Option(help="Seeds the model, and the photo split.")]
Device = Annotated[str, Option(help="auto, cpu or cuda.")]
AsOf = Annotated[str | None, Option(metavar="YYYY-MM-DD", help="Use only purchases before this day.")]
Replace = Annotated[bool, Option("--replace", help="Replace a dataset of the same name.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Country = Annotated[str, Option(help="Whose electricity prices the CO2.")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="A Dask scheduler to spread the work over.")]
Stock = Annotated[
    Path | None, Option(help="A table of items and their stock. Only those in stock are listed.")
]
Suppress = Annotated[
    list[str] | None,
    Option(metavar="ID|FILE", help="A customer, or a table of them, to send nothing from now on."),
]
Output = Annotated[Path, Option("--output", "-o", help="The .csv or .parquet file to write.")]
TemplatesFile = Annotated[Path | None, Option(help="A TOML file with other wording for the reasons.")]
Wide = Annotated[bool, Option("--wide", help="One row for each customer, for a mail merge.")]
ShopperWording = Annotated[str, Option(help="Whom reasons are for: shopper, analyst or none.")]


def parse_pairs(texts: list[str] | None) -> dict[str, Any]:
    """Turn the NAME=VALUE texts of a repeated option into a dict."""
    for text in texts or []:
        if "=" not in text:
            raise SettingError(f"{text!r} must have the form NAME=VALUE.")
    return dict(text.split("=", 1) for text in texts or [])


def parse_settings(texts: list[str] | None, function: Callable[..., Any]) -> dict[str, Any]:
    """Turn --set options into keyword arguments for `function`, and refuse its own parameters' names."""
    given = parse_pairs(texts)
    for name in given:
        if name in signature(function).parameters:
            raise SettingError(f"{name!r} is not a model setting. See --help for its option.")
    return given


def confirm_if_interactive(question: str) -> bool:
    """Ask a yes or no question at a terminal, where no ends the command. Elsewhere, return False."""
    return sys.stdin.isatty() and typer.confirm(question, abort=True, err=True)
