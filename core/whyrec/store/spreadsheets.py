"""Writing a table as CSV that a spreadsheet shows as it is."""

import pandas as pd


def _inert(column: pd.Series) -> pd.Series:
    """A spreadsheet would run text that starts like a formula. An apostrophe makes it text."""
    if pd.api.types.is_numeric_dtype(column) or pd.api.types.is_datetime64_any_dtype(column):
        return column
    text = column.astype("str")
    like_a_formula = text.str.match(r"\s*[=+\-@]|[\t\r]") & pd.to_numeric(text, errors="coerce").isna()
    return text.mask(like_a_formula, "'" + text)


def to_csv(table: pd.DataFrame, header: bool = True) -> str:
    """With a header it starts with a byte-order mark, without which Excel misreads UTF-8."""
    safe = pd.DataFrame({place: _inert(table.iloc[:, place]) for place in range(table.shape[1])})
    if not header:
        return safe.to_csv(index=False, header=False, lineterminator="\r\n")
    names = _inert(pd.Series(table.columns, dtype="str")).tolist()
    return "\ufeff" + safe.to_csv(index=False, header=names, lineterminator="\r\n")
