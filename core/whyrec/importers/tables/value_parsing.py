"""Parsing ids and numbers, as people and spreadsheets spell them, once for each distinct value."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from whyrec.data.column_names import columns_named_like
from whyrec.errors import DataError

# What databases, R and spreadsheets write where there is no value.
_BLANK = r"na|n/a|nan|null|-|\\n|#(n/a|div/0!|value!|ref!|name\?|num!|null!)"
UNROUND = "Use the export as it came, or format that column as text before you save it."


def is_blank(text: pd.Series) -> pd.Series:
    """Return a mask of the texts that stand for no value, such as NULL, NA or #N/A."""
    return text.str.fullmatch(_BLANK, case=False)


def factorize(column: pd.Series) -> tuple[np.ndarray, pd.Series]:
    """Return each row's position among some distinct values, or -1 where it is missing, and those values."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.array.codes, pd.Series(column.cat.categories)
    codes, values = pd.factorize(column.astype("str") if column.dtype == object else column)
    return codes, pd.Series(values)


def drop_unused_values(codes: np.ndarray, values: pd.Series) -> tuple[np.ndarray, pd.Series]:
    """Return a factorized column without the values that no row has, and with its codes renumbered."""
    used = np.zeros(len(values) + 1, bool)
    used[codes] = True
    if used[:-1].all():
        return codes, values
    places = np.append(np.cumsum(used[:-1], dtype=np.int32) - 1, np.int32(-1))
    return places[codes], values[used[:-1]].reset_index(drop=True)


def map_distinct(column: pd.Series, read: Callable[[pd.Series], pd.Series]) -> pd.Series:
    """Return `read(column)`, computed once for each distinct value."""
    codes, values = drop_unused_values(*factorize(column))
    return pd.Series(read(values).array.take(codes, allow_fill=True), index=column.index, copy=False)


def from_codes(codes: np.ndarray, values: pd.Series) -> pd.Series:
    """Return the categorical text `values[codes]`. The values may repeat, or be missing."""
    places, categories = pd.factorize(values.astype("str"))
    if len(categories) < len(values):
        codes = np.append(places, -1).astype(np.int32)[codes]
    return pd.Series(pd.Categorical.from_codes(codes, categories, validate=False), copy=False)


def as_text(column: pd.Series, read: Callable[[pd.Series], pd.Series] = lambda values: values) -> pd.Series:
    """Return a column as categorical text, with `read` applied once to each distinct value."""
    codes, values = factorize(column)
    return from_codes(codes, read(values.astype("str"))).set_axis(column.index)


def as_ids(column: pd.Series) -> pd.Series:
    """Return a column as text ids, without the ".0" or the commas that a spreadsheet adds to whole numbers.

    Leading zeros are kept. "NULL" or "NA" is no id among plain numbers. Among any other ids it may be one,
    and is kept.
    """
    ids = column.astype("str")
    filled = ids.mask(is_blank(ids))
    numbers = filled.dropna()
    if numbers.empty or not numbers.str.fullmatch(r"(\d+|\d{1,3}(,\d{3})+)(\.0)?").all():
        return ids
    return (ids if numbers.str.match(r"0\d").any() else filled).str.removesuffix(".0").str.replace(",", "")


def is_positive(column: pd.Series) -> pd.Series:
    """Return whether each value is a number above zero, or missing where it is no number.

    Only the sign counts, so no separator is ambiguous.
    """
    if pd.api.types.is_numeric_dtype(column):
        return (column > 0).astype("boolean").mask(column.isna())
    column = column.astype("str")
    number = column.str.fullmatch(r"[-−+(]?[\d., '\u00a0\u202f]*\d[-)]?")
    positive = column.str.contains("[1-9]") & ~column.str.contains("[-−(]")
    return positive.astype("boolean").where(number)


def is_rounded(ids: pd.Series) -> np.ndarray:
    """Return a mask of the long numbers that a spreadsheet has cut to six digits, such as 5.01234E+12.

    Saved once more, they are all written out with zeros.
    """
    long, padded = (ids.str.fullmatch(pattern).to_numpy(bool) for pattern in (r"\d{12,}", r"[1-9]\d{5}0{6,}"))
    is_scientific = ids.str.fullmatch(r"\d([.,]\d{1,9})?[Ee]\+[1-9]\d").to_numpy(bool)
    return is_scientific | (padded & (1 < padded.sum() >= 0.8 * long.sum()))


def as_attribute(column: pd.Series) -> pd.Series:
    """Return a column as float64 if every value is a number, and otherwise as sorted categories.

    Decimal commas, thousands separators and currency signs are understood.
    """
    if pd.api.types.is_numeric_dtype(column) and not pd.api.types.is_bool_dtype(column):
        return column.astype(float).replace([np.inf, -np.inf], np.nan)
    codes, text = factorize(column.astype("str"))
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
        return column.astype("str").astype("category")
    # Only a price is likelier to have thousands than three decimals, as in 60.000.
    if len(readings) == 2 and columns_named_like([str(column.name)], "price"):
        readings.reverse()
    commas = filled[filled.str.contains(",")]
    if len(readings) == 2 and len(commas):
        raise DataError(
            f"In column {column.name!r}, the comma in {commas.iloc[0]!r} could mark decimals or thousands. "
            "Save the column with a decimal point and no thousands separator."
        )
    return pd.Series(np.append(readings[0], np.nan)[codes], column.index)
