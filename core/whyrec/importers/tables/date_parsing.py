"""Parsing a column of dates, by one format that is inferred from all of its values.

Text is reduced to a year, a month, a day and a time, and pandas makes the dates. Month names come from Babel.
"""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pandas as pd
from babel import Locale

from whyrec.errors import DataError, Message, Remedy
from whyrec.importers.tables.value_parsing import as_ids, drop_unused_values, factorize

_ISO = r"(\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d)?)?)(?:\.\d+)? ?(?:Z|UTC|[-+]\d\d:?\d\d)?"
_TIME = re.compile(
    r"(?<!\d)(\d{1,2}):(\d\d)(?::(\d\d)(?:[.,]\d+)?)?(?:\s*([ap])\.?\s?m\b)?\s*(?:(?:utc|gmt)?[-+]\d{1,2}(?::?\d\d)?\b)?"
)
_HALF_DAYS = {"a": "午前|上午|오전", "p": "午後|下午|오후"}
# Dates that are one number: digits that spell one, Unix times, and a spreadsheet's count of days.
# As Unix times, the same digits would lie before 1977 or after 2032.
_NUMBERS: tuple[tuple[str, dict[str, str]], ...] = (
    (r"(19|20)\d{12}", {"format": "%Y%m%d%H%M%S"}),
    (r"(19|20)\d{10}", {"format": "%Y%m%d%H%M"}),
    (r"(199|20\d)\d{7}", {"format": "%Y%m%d%H"}),
    (r"(19|20)\d{6}", {"format": "%Y%m%d"}),
    (r"[1-3]\d{11}", {"format": "%y%m%d%H%M%S"}),
    (r"[23]\d{9}", {"format": "%y%m%d%H%M"}),
    (r"\d{9,10}(\.\d+)?", {"unit": "s"}),
    (r"\d{12,13}(\.\d+)?", {"unit": "ms"}),
    (r"\d{16}", {"unit": "us"}),
    (r"1\d{18}", {"unit": "ns"}),
    (r"\d{5}(\.\d+)?", {"unit": "D", "origin": "1899-12-30"}),
)
_LANGUAGES = (
    "en es fr de pt it nl id ms tr pl sv da nb fi cs sk hu ro ru uk el bg hr sr sl lt lv et ca fil he ar"
)


@dataclass(frozen=True)
class DateFormat:
    """How a column writes dates such as 01/02/24, and the language of its month names. None is not known."""

    dayfirst: bool | None = None
    yearfirst: bool = False
    language: str | None = None


def read_dates(column: pd.Series, known: DateFormat) -> tuple[pd.Series, DateFormat]:
    """Parse a column to datetime64[s] in its own clock time or NaT, and complete its `known` format."""
    if pd.api.types.is_datetime64_any_dtype(column):
        return column.dt.tz_localize(None).astype("datetime64[s]"), known
    codes, values = drop_unused_values(*factorize(column))
    text = as_ids(values).dropna()
    is_iso, is_number = text.str.fullmatch(_ISO), text.str.fullmatch(r"\d+(\.\d+)?")
    iso = text[is_iso].str.replace(f"^{_ISO}$", r"\1", regex=True)
    typed = [pd.to_datetime(iso, format="ISO8601", errors="coerce"), _parse_numbers(text[is_number])]
    typed = pd.concat([part.dropna().astype("datetime64[s]") for part in typed])
    spelled, known = _parse_spelled(text[~is_iso].drop(typed.index, errors="ignore"), known, typed)
    dates = pd.concat([typed, spelled]).reindex(values.index)
    dates = dates.where(dates.dt.year.between(1900, 2200))
    return pd.Series(dates.array.take(codes, allow_fill=True), column.index, copy=False), known


def share_of_dates(column: pd.Series) -> float:
    """Return the share of dates among rows from all over a column. Those of an unsettled order count."""
    sample = column.iloc[:: len(column) // 200 + 1]
    try:
        return float(read_dates(sample, DateFormat())[0].notna().mean()) if len(sample) else 0
    except DataError:
        return float(sample.notna().mean())


def _parse_numbers(text: pd.Series) -> pd.Series:
    """Parse numbers by the first way of writing a date as one that explains most of them."""
    for pattern, spelling in _NUMBERS if len(text) else ():
        if len(fits := text[text.str.fullmatch(pattern)]):
            dates = pd.to_datetime(
                fits.astype(float) if "unit" in spelling else fits, errors="coerce", **spelling
            )
            if dates.notna().sum() > 0.8 * len(text):
                return dates.dt.round("s")
    return pd.Series(dtype="datetime64[s]")


def _plain(text: str) -> str:
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.casefold()))


@cache
def _months(language: str) -> dict[str, int]:
    """Return the month that each word stands for: a name, or three letters or more that start only one."""
    starts = set()
    for widths in Locale.parse(language).months.values():
        for month, name in (pair for width in ("abbreviated", "wide") for pair in widths[width].items()):
            word = max(re.findall(r"[^\W\d]+", _plain(name)), key=len, default="")
            starts |= {(word[:length], month) for length in range(3, len(word) + 1)}
    meanings = Counter(word for word, _ in starts)
    return {word: month for word, month in starts if meanings[word] == 1}


def _split_off_time(value: str) -> tuple[str, str]:
    """Split text into its date, in plain small letters, and its time as H:M:S, which is "" if it has none."""
    if not (time := _TIME.search(lower := value.lower())):
        return _plain(value), ""
    half = time[4] or next((half for half, words in _HALF_DAYS.items() if re.search(words, value)), None)
    hour = int(time[1]) % 12 + 12 * (half == "p") if half else int(time[1])
    return _plain(f"{lower[: time.start()]} {lower[time.end() :]}"), f"{hour % 24}:{time[2]}:{time[3] or 0}"


def _date_parts(day: str, months: dict[str, int]) -> tuple[str, str, str, bool] | None:
    """Return a date's year, two more numbers, and whether those may be day and month in either order."""
    # Eight digits start or end with the year. Spreadsheets drop a first zero.
    day = re.sub(r"^((?:19|20)\d\d)(0\d|1[012])(\d\d)(?=\D)", r"\1-\2-\3", day)
    day = re.sub(r"^(\d\d?)(\d\d)((?:19|20)\d\d)$", r"\1/\2/\3", day)
    numbers, words = re.findall(r"[0-9]+", day), re.findall(r"[^\W\d]+", day)
    # A weekday may look like a month, and comes first.
    month = next((months[word] for word in reversed(words) if word in months), None)
    if len(words) > 8 or len(numbers) < (2 if month else 3):
        return None
    if month and not re.match(r"\D*\d+[./-] ?\d+[./-] ?\d", day):
        year, number = numbers[:2] if len(numbers[0]) == 4 else numbers[1::-1]
        parts = year, str(month), number, False
    else:
        first, second, third = numbers[:3]
        parts = (first, second, third, False) if len(first) == 4 else (third, first, second, True)
    return parts if len(parts[0]) in (2, 4) and max(map(len, parts[1:3])) <= 2 else None


def _choose_language(days: list[str], known: str | None) -> str | None:
    """Return the language whose month names explain the most dates, if any has no month as a number."""
    worded = [
        re.findall(r"[^\W\d]{3,}", day) for day in days if not re.match(r"\D*\d+(\W+\d+){2}\b(?!\.)", day)
    ]
    counts = {}
    for language in [known or "en", *_LANGUAGES.split()] if any(worded) else ():
        counts[language] = sum(any(word in _months(language) for word in words) for words in worded)
        if counts[language] == sum(map(bool, worded)):
            break
    return max(counts, key=counts.__getitem__) if any(counts.values()) else known


def _parse_spelled(text: pd.Series, known: DateFormat, typed: pd.Series) -> tuple[pd.Series, DateFormat]:
    """Parse dates that are written in parts. `typed` has the column's ISO dates and numbers."""
    if (text := text[text.str.len() < 80]).empty:
        return typed[:0], known
    rows = pd.DataFrame(map(_split_off_time, text), text.index, ["day", "time"])
    days = list(rows["day"].unique())
    language = _choose_language(days, known.language)
    found = {day: parts for day in days if (parts := _date_parts(day, _months(language or "en")))}
    if not found:
        return typed[:0], known
    parts = pd.DataFrame(found.values(), list(found), ["year", "first", "second", "either"])
    short, either = parts["year"].str.len() == 2, parts.pop("either")
    parts = parts.astype(int)
    # In 24-01-15, what changes daily is no year.
    daily = short.all() and np.ptp(parts["year"]) > 14 and np.ptp(parts["first"]) < 5 < parts["first"].min()
    if yearfirst := bool(known.yearfirst or (daily and either.all() and parts["second"].max() <= 12)):
        parts.loc[short & either] = parts.loc[short & either, ["first", "second", "year"]].to_numpy()
        either &= ~short
    parts["year"] += short * (1900 + 100 * (parts["year"] < 69))
    written = text.groupby(rows["day"]).first()
    dayfirst = _day_comes_first(parts[either], written, known.dayfirst, typed)
    if dayfirst:
        parts.loc[either, ["first", "second"]] = parts.loc[either, ["second", "first"]].to_numpy()
    iso = parts.astype("str").pipe(lambda part: part["year"] + "-" + part["first"] + "-" + part["second"])
    whole = rows["day"].map(iso).astype("str") + " " + rows["time"].replace("", "0:0:0")
    dates = pd.to_datetime(whole, format="%Y-%m-%d %H:%M:%S", errors="coerce").astype("datetime64[s]")
    return dates, replace(known, dayfirst=dayfirst, yearfirst=yearfirst, language=language)


def _day_comes_first(
    parts: pd.DataFrame, text: pd.Series, dayfirst: bool | None, typed: pd.Series
) -> bool | None:
    """Return whether dates such as 01/02/2024 put the day first, or None if both orders give the same dates.

    Raise `DataError` if the dates do not tell, contradict `dayfirst`, or a spreadsheet converted half.
    """
    first, second = parts["first"], parts["second"]
    day_first, month_first = (first > 12) & (second <= 12), (second > 12) & (first <= 12)
    is_split = len(parts) > 4 and (day_first | month_first).all() and (typed.dt.day <= 12).all()
    if is_split and (typed.dt.day != typed.dt.month).sum() > 2:
        raise DataError(
            f"Dates such as {text[parts.index[0]]!r} are text, and all with both parts under 13 are not. A "
            "spreadsheet has converted those, and exchanged their day and month. Use the export as it came."
        )
    if dayfirst is not None:
        agree, against = (day_first, month_first) if dayfirst else (month_first, day_first)
        if against.sum() > agree.sum():
            asked, found = ("day", "month") if dayfirst else ("month", "day")
            fault = f"Dates such as {text[against.idxmax()]!r} are {found}-first, not {asked}-first"
            raise DataError(f"{fault}, so ", Remedy("dayfirst", not dayfirst), ".")
        return bool(dayfirst)
    settle = Message(" To settle it, ", Remedy("dayfirst"), ".")
    if day_first.any() and month_first.any():
        examples = f"{text[day_first.idxmax()]!r} and {text[month_first.idxmax()]!r}"
        raise DataError(f"The dates mix day-first and month-first, as in {examples}.", settle)
    if day_first.any() or month_first.any():
        return bool(day_first.any())
    if (first != second).any():
        example = text[(first != second).idxmax()]
        raise DataError(f"Dates such as {example!r} could be day-first or month-first.", settle)
    return None
