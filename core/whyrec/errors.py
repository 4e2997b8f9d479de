"""Mistakes that a user can mend. Every message is one line and says what to do."""

from bisect import bisect
from collections.abc import Iterable
from difflib import get_close_matches


class WhyrecError(Exception):
    """Base class of every error that whyrec raises on purpose."""


class UnknownNameError(WhyrecError, LookupError):
    """A dataset, model, setting, user or item that does not exist."""


class SettingError(WhyrecError, ValueError):
    """A setting or argument whose value cannot be used."""


class DataError(WhyrecError, ValueError):
    """Data that cannot be read, or that is too small for what was asked."""


class ModelError(WhyrecError):
    """A user's own model that failed, broke its interface, or is not there to be asked."""


class StoreError(WhyrecError):
    """A stored dataset or run that cannot be written or opened."""


class DamagedError(StoreError):
    """A stored file that is not as it was written. Unlike one from a newer whyrec, it may be replaced."""


class NewerError(StoreError):
    """Something that a newer whyrec stored. It is left as it is."""

    @classmethod
    def about(cls, what: object, sign: str) -> "NewerError":
        return cls(f"{what} was written by a newer whyrec ({sign}). Upgrade to open it.")


def unknown(kind: str, name: object, valid: Iterable[str]) -> UnknownNameError:
    """The error for a name that is not among `valid`, offering the nearest ones."""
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
