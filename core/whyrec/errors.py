"""The errors that whyrec raises for mistakes that a user can mend.

Every message is one line and says what to do. Where that is to pass an argument, the message holds it as a
`Remedy`. Python's wording is here, the command's in cli/terminal.py, and the dashboard's in
app/common/remedies.py.
"""

from bisect import bisect
from collections.abc import Callable, Iterable, Mapping, Sequence
from difflib import get_close_matches
from typing import Any, NamedTuple


class Remedy(NamedTuple):
    """An argument that would mend a mistake, and its value, which is None where the user must choose it.

    The value of "columns" is {role: a column's name, its position, "" for no column, or None}.
    """

    argument: str
    value: Any = None


# A function from a remedy's argument and value to a phrase that starts with a small letter.
Wording = Callable[[str, Any], str]

_HOW_TO_CHOOSE = {
    "as_of": "as_of='YYYY-MM-DD'",
    "dayfirst": "dayfirst=True or dayfirst=False",
    "encoding": "its encoding, such as encoding='cp1252' or 'utf-16'",
    "images": "their folder as images=",
    "keep": "keep=[...]",
    "lines": "it as lines=",
}


def as_argument(argument: str, value: Any) -> str:
    """Word a remedy for a caller in Python, such as "pass window=7"."""
    if value is None:
        return f"pass {_HOW_TO_CHOOSE[argument]}"
    if argument == "columns":
        role, column = next(iter(value.items()))
        if column is None:
            return f"pass columns={{{role!r}: ...}}"
        if isinstance(column, int):
            return f"pass positions from 0, such as columns={value}"
    return f"pass {argument}={value!r}"


class Message(str):
    """An error's or a warning's text, as worded for Python, which keeps the `parts` that it was joined from.

    A part is text, another message, or a `Remedy`, which JSON turns into a list.
    """

    parts: list[str | Remedy]

    def __new__(cls, *parts: str | Sequence[Any]) -> "Message":
        flat = [one for part in parts for one in (part.parts if isinstance(part, Message) else [part])]
        typed = [part if isinstance(part, str) else Remedy(*part) for part in flat]
        message = super().__new__(cls, _join(typed, as_argument))
        message.parts = typed
        return message

    def worded(self, wording: Wording) -> str:
        """Return the text with each remedy in another wording."""
        return _join(self.parts, wording)


def _join(parts: Iterable[str | Remedy], wording: Wording) -> str:
    return "".join(part if isinstance(part, str) else wording(*part) for part in parts)


class WhyrecError(Exception):
    """The base class of every error that whyrec raises on purpose.

    Its text is one line that says what to do. `message.parts` holds any argument that it advises, as data.
    """

    def __init__(self, *parts: str | Remedy) -> None:
        self.message = Message(*parts)
        super().__init__(str(self.message))

    def to_json(self) -> dict[str, Any]:
        """Return the error as plain data that `json.dumps` takes, for another process to read."""
        kind = next(kind for kind in type(self).__mro__ if kind.__module__ == __name__)
        return {"kind": kind.__name__, "parts": self.message.parts}

    @staticmethod
    def from_json(content: Mapping[str, Any]) -> "WhyrecError":
        """Rebuild an error from what `to_json` returned, as the nearest of this module's classes."""
        kinds: list[type[WhyrecError]] = [*WhyrecError.__subclasses__(), *StoreError.__subclasses__()]
        by_name = {kind.__name__: kind for kind in kinds}
        return by_name.get(content["kind"], WhyrecError)(*content["parts"])


class UnknownNameError(WhyrecError, LookupError):
    """A dataset, model, setting, user or item that does not exist. It offers the nearest names."""


class SettingError(WhyrecError, ValueError):
    """A setting or argument whose value cannot be used, a missing GPU, or too little memory."""


class DataError(WhyrecError, ValueError):
    """Data that cannot be read, or that is too small for what was asked."""


class ModelError(WhyrecError):
    """A user's own model that failed or is absent, or something that imported lists cannot do."""


class StoreError(WhyrecError):
    """A stored dataset or run that cannot be written or opened.

    The cause is a full disk, a damaged file, a read-only store, a dataset that was deleted meanwhile, or
    something that a newer whyrec stored.
    """


class DamagedError(StoreError):
    """A stored file that is missing or not as it was written, and so may be replaced."""


class NewerError(StoreError):
    """Something that a newer whyrec stored. It is left as it is."""

    @classmethod
    def about(cls, what: object, sign: str) -> "NewerError":
        """Return the error for `what`, with the `sign` that showed it to be newer, such as "format 3"."""
        return cls(f"{what} was written by a newer whyrec ({sign}). Upgrade to open it.")


def quote_names(names: Iterable[object], most: int = 12) -> str:
    """Quote the first `most` names for a message, as in "'a', 'b' and 3 more"."""
    shown = [repr(str(name)[:60]) for name in names]
    return ", ".join(shown[:most]) + (f" and {len(shown) - most:,} more" if len(shown) > most else "")


def unknown(kind: str, name: object, valid: Iterable[str]) -> UnknownNameError:
    """Return the error for a name that is not among `valid`, offering the nearest ones."""
    wanted = str(name).casefold()
    names = {str(option).casefold(): option for option in valid}
    # difflib is too slow for a million ids, so it sees the wanted one's neighbours in sorted order.
    ordered = sorted(names)
    shortlist = ordered[max(0, bisect(ordered, wanted) - 2500) :][:5000]
    # Spreadsheets drop leading zeros, and difflib sees little likeness between 98 and 00098.
    padded = [option for option in ordered if option.lstrip("0") == wanted.lstrip("0")]
    nearest = padded[:3] or get_close_matches(wanted, shortlist, n=3, cutoff=0.6)
    if nearest:
        hint = f"Did you mean {' or '.join(repr(names[option]) for option in nearest)}?"
    elif names:
        more = f" and {len(names) - 10:,} more" if len(names) > 10 else ""
        hint = f"Choose from {', '.join(repr(names[option]) for option in shortlist[:10])}{more}."
    else:
        hint = "There are none."
    return UnknownNameError(f"Unknown {kind} {name!r}. {hint}")
