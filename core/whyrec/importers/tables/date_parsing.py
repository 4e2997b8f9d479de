"""Parsing dates and times, as people, spreadsheets and databases spell them."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from whyrec.errors import DataError, Message, Remedy
from whyrec.importers.tables.value_parsing import as_ids, drop_unused_values, factorize

_ZONE = r"(:\d\d(\.\d+)?( ?[AaPp][Mm])?) ?(Z|[A-Z]{3,4}|(UTC|GMT)?[-+]\d\d?(:?\d\d)?)$"
# Digits that spell a date. As Unix times, the same would lie before 1977 or after 2032.
_COMPACT = (
    (r"(19|20)\d{12}", "%Y%m%d%H%M%S"),
    (r"(19|20)\d{10}", "%Y%m%d%H%M"),
    (r"(199|20\d)\d{7}", "%Y%m%d%H"),
    (r"[1-3]\d{11}", "%y%m%d%H%M%S"),
    (r"[23]\d{9}", "%y%m%d%H%M"),
)
# Unix times, and a spreadsheet's count of days.
_COUNTS = (("9,10", "s", "unix"), ("12,13", "ms", "unix"), ("16", "us", "unix"), ("5", "D", "1899-12-30"))


def read_dates(column: pd.Series, dayfirst: bool | None) -> tuple[pd.Series, bool | None]:
    """Parse a column to datetime64[s] in its own clock time or NaT, and say whether the day came first."""
    if pd.api.types.is_datetime64_any_dtype(column):
        return column.dt.tz_localize(None).astype("datetime64[s]"), dayfirst
    codes, values = drop_unused_values(*factorize(column))
    dates, dayfirst = _parse_dates(as_ids(values), dayfirst)
    return pd.Series(dates.array.take(codes, allow_fill=True), column.index, copy=False), dayfirst


def share_of_dates(column: pd.Series) -> float:
    """Return the share of dates among rows from all over a column. Those of an unsettled order count."""
    sample = column.iloc[:: len(column) // 200 + 1]
    try:
        return float(read_dates(sample, None)[0].notna().mean()) if len(sample) else 0
    except DataError:
        return float(sample.notna().mean())


def _parse_dates(text: pd.Series, dayfirst: bool | None) -> tuple[pd.Series, bool | None]:
    """Parse texts as dates, each by the spelling that fits it, and say whether the day came first."""
    text = text.str.replace(_ZONE, r"\1", regex=True)
    dates = pd.Series(pd.NaT, index=text.index, dtype="datetime64[s]")
    if (is_number := text.str.fullmatch(r"\d+(\.\d+)?")).any():
        for parsed in _parse_numeric_dates(text[is_number]):
            dates[parsed.index] = parsed.astype("datetime64[s]")
            text[parsed.index] = ""
        # In 20122024 the "month" is 20, so the year comes last. Spreadsheets drop a first zero.
        year_last = text[text.str.fullmatch(r"[0-3]?\d[0-3]\d(19|20)\d\d")].str.zfill(8)
        text[year_last.index] = year_last.str.replace(r"(..)(..)(....)", r"\1/\2/\3", regex=True)
    spelled = r"^(\d{1,2})[./-] ?(\d{1,2})[./-] ?(\d{4}|\d{2})\b(.*)"
    if (has_parts := text.str.match(spelled)).any():
        parts = text[has_parts].str.extract(spelled).dropna()
        dayfirst = _day_comes_first(parts, text, dayfirst)
        day, month = (0, 1) if dayfirst else (1, 0)
        century = np.where(parts[2].str.len() == 4, "", np.where(parts[2] < "69", "20", "19"))
        text[parts.index] = century + parts[2] + "-" + parts[month] + "-" + parts[day] + parts[3]
        text[parts.index[parts[month].astype(int) > 12]] = ""
    full_date = text.str.contains(r"^\d{8}|\d+\D+\d+\D+\d|[^\W\d]{3}.*\d\D+\d|\d\W*[^\W\d]{3}.*\d")
    for spelling in ("ISO8601", "mixed"):
        if len(unread := text[dates.isna() & full_date]):
            parsed = pd.to_datetime(unread, format=spelling, errors="coerce", utc=True)
            dates[parsed.index] = parsed.dt.tz_localize(None).astype("datetime64[s]")
    return dates.where(dates.dt.year.between(1900, 2200)), dayfirst


def _parse_numeric_dates(text: pd.Series) -> Iterator[pd.Series]:
    """Yield the dates that each way of writing one as a number explains, such as Unix times."""
    for pattern, spelling in _COMPACT:
        if (fits := text.str.fullmatch(pattern)).any():
            parsed = pd.to_datetime(text[fits], format=spelling, errors="coerce")
            if parsed.notna().mean() > 0.8:
                yield parsed
                text = text[~fits]
    # Nanoseconds are cut to microseconds.
    text = text.str.replace(r"^(\d{16})\d{3}$", r"\1", regex=True)
    for digits, unit, origin in _COUNTS:
        if (fits := text.str.fullmatch(rf"\d{{{digits}}}(\.\d+)?")).any():
            yield pd.to_datetime(text[fits].astype(float), unit=unit, origin=origin).dt.round("s")


def _day_comes_first(parts: pd.DataFrame, text: pd.Series, dayfirst: bool | None) -> bool | None:
    """Return whether dates such as 01/02/2024 put the day first, or None if both orders give the same dates.

    Raise `DataError` if the dates do not tell, or contradict `dayfirst`.
    """
    first, second = parts[0].astype(int), parts[1].astype(int)
    day_first, month_first = (first > 12) & (second <= 12), (second > 12) & (first <= 12)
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
