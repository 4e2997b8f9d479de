"""Dates, and days: whole numbers counted from 1 January 1970."""

from datetime import datetime
from numbers import Number
from typing import Any

import numpy as np
import pandas as pd

from whyrec.arguments import describe_value
from whyrec.errors import SettingError


def as_date(value: Any) -> pd.Timestamp:
    """Return a date, or its ISO text, as a timestamp with no time zone.

    Other spellings are refused, because 01/02/2024 has two readings.
    """
    try:
        date = pd.Timestamp(datetime.fromisoformat(value) if isinstance(value, str) else value)
    except (TypeError, ValueError):
        date = pd.NaT
    if date is pd.NaT or isinstance(value, Number):
        raise SettingError(f"{describe_value(value)} is not a date. Write it as YYYY-MM-DD.")
    return date.tz_localize(None) if date.tz else date


def day_number(date: pd.Timestamp) -> int:
    return int(np.datetime64(date.date(), "D").astype(int))


def day_date(day: int) -> pd.Timestamp:
    return pd.Timestamp(np.datetime64(int(day), "D"))


def day_text(day: int) -> str:
    return str(np.datetime64(int(day), "D"))


def day_words(value: Any) -> str:
    """Return a date, or its ISO text, in the form "9 Dec 2011"."""
    date = as_date(value)
    return f"{date.day} {date:%b %Y}"
