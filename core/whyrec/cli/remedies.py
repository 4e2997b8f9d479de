"""Wording the remedies in errors and warnings as the command's flags."""

import shlex
from typing import Any

_HOW_TO_CHOOSE = {
    "as_of": "--as-of YYYY-MM-DD",
    "dayfirst": "--dayfirst or --monthfirst",
    "encoding": "its encoding, such as --encoding cp1252 or utf-16",
    "images": "their folder as --images",
    "keep": "--keep VALUE",
    "lines": "it as --lines",
}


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
