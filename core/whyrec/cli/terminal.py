"""Printing results, progress and remedies for the `whyrec` command."""

import math
import shlex
import sys
import textwrap
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import IO, Any

from pydantic_core import to_json
from rich.console import Console
from rich.markup import escape
from rich.progress import Progress
from rich.table import Column, Table
from rich.text import Text

from whyrec.errors import SettingError
from whyrec.store.files import atomic_file

_HOW_TO_CHOOSE = {
    "as_of": "--as-of YYYY-MM-DD",
    "dayfirst": "--dayfirst or --monthfirst",
    "encoding": "its encoding, such as --encoding cp1252 or utf-16",
    "images": "their folder as --images",
    "keep": "--keep VALUE",
    "lines": "it as --lines",
}


@contextmanager
def progress_bar() -> Iterator[Callable[[str, float], None]]:
    """Yield a progress function that draws a bar on standard error, if that is a terminal."""
    console = Console(stderr=True)
    hidden = not console.is_terminal
    with Progress(console=console, transient=True, redirect_stdout=False, disable=hidden) as bar:
        task = bar.add_task("Starting", total=1)
        yield lambda stage, done: bar.update(task, description=escape(stage), completed=done)


def check_csv_path(path: Path | None) -> Path | None:
    """Return an option's path, or raise before any work is done if a CSV file cannot be written there."""
    if path and path.suffix.lower() not in ("", ".csv", ".txt"):
        raise SettingError(f"The table is written as CSV. Name the file {path.with_suffix('.csv').name!r}.")
    if path and (path.is_dir() or not path.parent.is_dir()):
        raise SettingError(f"Cannot write {str(path)!r}. Name a file in a folder that exists.")
    return path


@contextmanager
def csv_writer(path: Path | None) -> Iterator[Callable[[Any], None]]:
    """Yield a function that writes one table, in parts, to a file or else to standard output.

    A file appears only when it is whole.
    """
    from whyrec.store.exports import to_csv

    started = False

    def write(part: Any) -> None:
        nonlocal started
        file.write(to_csv(part, header=not started).encode())
        started = True

    with ExitStack() as stack:
        file: IO[bytes] = sys.stdout.buffer
        if path:
            draft = stack.enter_context(atomic_file(path))
            file = stack.enter_context(draft.open("wb"))
        yield write


def _format_cell(value: Any) -> Text:
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return Text("–")
    text = f"{value:.4g}" if isinstance(value, float) else str(value)
    # Users' text may hold markup or escape codes, and must act as neither.
    return Text("".join(character if character.isprintable() else " " for character in text))


def dataset_record(info: Any) -> dict[str, Any]:
    """Return a `DatasetInfo` as a dict to print, with the remedies in its warnings worded as flags."""
    record = asdict(info)
    if info.reading:
        del record["reading"]["warning_parts"]
        record["reading"]["warnings"] = info.reading.worded_warnings(as_flags)
    return record


def show(result: Any, as_json: bool) -> None:
    """Print a dict or a DataFrame, as JSON or as a table. A list of pairs can be printed as a table too."""
    if as_json:
        content = result if isinstance(result, dict) else result.to_dict("records")
        print(to_json(content, indent=1, inf_nan_mode="null").decode())
        return
    result = list(result.items()) if isinstance(result, dict) else result
    is_pairs = isinstance(result, list)
    columns = [Column(header, overflow="fold") for header in (("", "") if is_pairs else result.columns)]
    table = Table(*columns, box=None, show_header=not is_pairs)
    for row in result if is_pairs else result.itertuples(index=False):
        table.add_row(*map(_format_cell, row))
    console = Console()
    if not console.is_terminal:
        # A file or a pipe gets whole lines.
        console = Console(width=10_000)
    console.print(table)


def show_findings(findings: Any) -> None:
    """Print `doctor`'s table under headings, with each command on a line of its own, to be copied."""
    wrapper = textwrap.TextWrapper(100, initial_indent="  ", subsequent_indent="    ", break_on_hyphens=False)
    for topic, rows in findings.groupby("topic", sort=False):
        print(topic)
        for row in rows.itertuples():
            print(wrapper.fill(_format_cell(f"{row.subject}: {row.finding}").plain))
            if row.command:
                print(f"      {_format_cell(row.command).plain}")


def as_flags(argument: str, value: Any) -> str:
    """Word a remedy for the command line, such as "pass --window 7"."""
    flag = f"--{argument.replace('_', '-')}"
    if value is None:
        return f"pass {_HOW_TO_CHOOSE[argument]}"
    if argument == "columns":
        return f"pass {_column_flags(value)}"
    if argument == "dayfirst":
        return "pass --dayfirst" if value else "pass --monthfirst"
    if value is True:
        return f"pass {flag}"
    values = value if isinstance(value, list) else [value]
    return "pass " + " ".join(f"{flag} {shlex.quote(str(one))}" for one in values)


def _column_flags(columns: dict[str, Any]) -> str:
    pairs = (f"{role}={'NAME' if column is None else column}" for role, column in columns.items())
    flags = " ".join(f"--column {shlex.quote(pair)}" for pair in pairs)
    by_position = any(isinstance(column, int) for column in columns.values())
    return f"positions from 0, such as {flags}" if by_position else flags
