"""Ids, numbers and dates, as people and spreadsheets spell them."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from whyrec.errors import DataError

# What databases, R and spreadsheets write where there is no value.
_BLANK = r"na|n/a|nan|null|-|\\n|#(n/a|div/0!|value!|ref!|name\?|num!|null!)"


def is_blank(text: pd.Series) -> pd.Series:
    return text.str.fullmatch(_BLANK, case=False)


def distinct_values(column: pd.Series) -> tuple[np.ndarray, pd.Series]:
    """Each row's place among the column's sorted values, or -1 where it is missing, and those values."""
    if not isinstance(column.dtype, pd.CategoricalDtype):
        column = (column.astype("str") if column.dtype == object else column).astype("category")
    codes, values = column.array.codes, pd.Series(column.cat.categories)
    used = np.bincount(codes + np.int32(1), minlength=len(values) + 1)[1:] > 0
    values = values[used].sort_values()
    places = np.full(len(used) + 1, -1, np.int32)
    places[values.index] = np.arange(len(values))
    return places[codes], values.reset_index(drop=True)


def per_value(column: pd.Series, read: Callable[[pd.Series], pd.Series]) -> pd.Series:
    """`read(column)`, computed once for each distinct value."""
    codes, values = distinct_values(column)
    return pd.Series(read(values).array.take(codes, allow_fill=True), index=column.index)


def recoded(column: pd.Series, read: Callable[[pd.Series], pd.Series]) -> pd.Series:
    """As `per_value`, for text, which stays categorical."""
    codes, values = pd.factorize(column) if column.dtype == "str" else distinct_values(column)
    places, categories = pd.factorize(read(pd.Series(values)).astype("str"))
    return pd.Series(pd.Categorical.from_codes(np.append(places, -1)[codes], categories), index=column.index)


def as_ids(column: pd.Series) -> pd.Series:
    """Text ids. Whole numbers lose what a spreadsheet added: ".0", and commas between thousands.

    "NULL" or "NA" is no id among plain numbers. Among any other ids it may be one, and is kept.
    """
    ids = column.astype("str")
    filled = ids.mask(is_blank(ids))
    numbers = filled.dropna()
    if numbers.empty or not numbers.str.fullmatch(r"(\d+|\d{1,3}(,\d{3})+)(\.0)?").all():
        return ids
    return (ids if numbers.str.match(r"0\d").any() else filled).str.removesuffix(".0").str.replace(",", "")


def is_positive(column: pd.Series) -> pd.Series:
    """True, False, or missing where it is no number. Only the sign counts, so no separator is ambiguous."""
    if pd.api.types.is_numeric_dtype(column):
        return (column > 0).astype("boolean").mask(column.isna())
    column = column.astype("str")
    number = column.str.fullmatch(r"[-−+(]?[\d., '\u00a0\u202f]*\d[-)]?")
    positive = column.str.contains("[1-9]") & ~column.str.contains("[-−(]")
    return positive.astype("boolean").where(number)


def as_attribute(column: pd.Series) -> pd.Series:
    """float64 where every value is a number, and otherwise categories in alphabetical order."""
    if pd.api.types.is_numeric_dtype(column) and not pd.api.types.is_bool_dtype(column):
        return column.astype(float).replace([np.inf, -np.inf], np.nan)
    text = column.astype("str")
    known = text.mask(is_blank(text))
    digits = known.str.replace("[$€£% '\u00a0\u202f]", "", regex=True).str.replace("−", "-")
    filled = digits.dropna()
    readings = [
        pd.to_numeric(digits.str.replace(group, "").str.replace(point, ".")).astype(float)
        for group, point in ((",", "."), (".", ","))
        if filled.str.fullmatch(
            rf"[-+]?(0|[1-9]\d*|[1-9]\d{{0,2}}([{group}]\d{{3}})+)?([{point}]\d+)?([eE][-+]?\d+)?"
        ).all()
        and filled.str.contains(r"^[-+]?[.,]?\d").all()
    ]
    if not readings:
        return text.astype("category")
    commas = filled[filled.str.contains(",")]
    if len(readings) == 2 and len(commas):
        raise DataError(
            f"In column {column.name!r}, the comma in {commas.iloc[0]!r} could mark decimals or thousands. "
            "Save the column with a decimal point and no thousands separator."
        )
    return readings[0]


def as_dates(column: pd.Series, dayfirst: bool | None) -> pd.Series:
    """datetime64[s] in the file's own clock time, and NaT where a value is no date."""
    if pd.api.types.is_datetime64_any_dtype(column):
        return column.dt.tz_localize(None).astype("datetime64[s]")
    return per_value(column, lambda values: _read_dates(as_ids(values), dayfirst))


def _read_dates(text: pd.Series, dayfirst: bool | None) -> pd.Series:
    text = text.str.replace(r"(:\d\d(\.\d+)?) ?(Z|UTC|[-+]\d\d(:?\d\d)?)$", r"\1", regex=True)
    dates = pd.Series(pd.NaT, index=text.index, dtype="datetime64[s]")

    def fill(parsed: pd.Series) -> None:
        dates[parsed.index] = parsed.astype("datetime64[s]")

    # Unix seconds, Unix milliseconds, and a spreadsheet's count of days.
    for digits, unit, origin in (("9,10", "s", "unix"), ("12,13", "ms", "unix"), ("5", "D", "1899-12-30")):
        numbers = text[text.str.fullmatch(rf"\d{{{digits}}}(\.\d+)?")].astype(float)
        fill(pd.to_datetime(numbers, unit=unit, origin=origin).dt.round("s"))
    parts = text.str.extract(r"^(\d{1,2})[./-] ?(\d{1,2})[./-] ?(\d{4}|\d{2})\b(.*)").dropna()
    if len(parts):
        day, month = (0, 1) if _day_comes_first(parts, text, dayfirst) else (1, 0)
        century = np.where(parts[2].str.len() == 4, "", np.where(parts[2] < "69", "20", "19"))
        text[parts.index] = century + parts[2] + "-" + parts[month] + "-" + parts[day] + parts[3]
        text[parts.index[parts[month].astype(int) > 12]] = ""
    full_date = text.str.contains(r"^\d{8}|\d+\D+\d+\D+\d|[^\W\d]{3}.*\d\D+\d|\d\W*[^\W\d]{3}.*\d")
    for spelling in ("ISO8601", "mixed"):
        fill(
            pd.to_datetime(
                text[dates.isna() & full_date], format=spelling, errors="coerce", utc=True
            ).dt.tz_localize(None)
        )
    return dates.where(dates.dt.year.between(1900, 2200))


def _day_comes_first(parts: pd.DataFrame, text: pd.Series, dayfirst: bool | None) -> bool:
    first, second = parts[0].astype(int), parts[1].astype(int)
    day_first, month_first = (first > 12) & (second <= 12), (second > 12) & (first <= 12)
    if dayfirst is not None:
        agree, against = (day_first, month_first) if dayfirst else (month_first, day_first)
        if against.sum() > agree.sum():
            asked, found, flag = (
                ("day", "month", "--monthfirst") if dayfirst else ("month", "day", "--dayfirst")
            )
            raise DataError(
                f"Dates such as {text[against.idxmax()]!r} are {found}-first, not {asked}-first. "
                f"Pass dayfirst={not dayfirst} ({flag})."
            )
        return dayfirst
    option = "Pass dayfirst=True or dayfirst=False (--dayfirst or --monthfirst)."
    if day_first.any() and month_first.any():
        examples = f"{text[day_first.idxmax()]!r} and {text[month_first.idxmax()]!r}"
        raise DataError(f"The dates mix day-first and month-first, as in {examples}. {option}")
    if not day_first.any() and not month_first.any() and (first != second).any():
        example = text[(first != second).idxmax()]
        raise DataError(f"Dates such as {example!r} could be day-first or month-first. {option}")
    return bool(day_first.any())
