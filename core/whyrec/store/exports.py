"""Writing tables for users, as Parquet or as CSV that a spreadsheet shows as it is."""

import logging
import re
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path

import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from whyrec.errors import SettingError
from whyrec.store.files import atomic_file

_ID_COLUMN = r"(?i)customer|user|product|item(_\d+)?"
# A phone number, or one word. With no function, quote, "|" or "!", a formula can do no more than sums.
_HARMLESS_ID = r"[+-][\d ()./-]+|[+@-][\w.@+-]*"


def _escape_formulas(column: pd.Series) -> pd.Series:
    """Put an apostrophe before text that a spreadsheet would run. An id that can do no harm stays exact."""
    if pd.api.types.is_numeric_dtype(column) or pd.api.types.is_datetime64_any_dtype(column):
        return column
    text = column.astype("str")
    like_a_formula = text.str.match(r"\s*[=+\-@]|[\t\r]") & pd.to_numeric(text, errors="coerce").isna()
    if re.fullmatch(_ID_COLUMN, str(column.name)) and like_a_formula.any():
        like_a_formula &= ~text.str.fullmatch(_HARMLESS_ID)
        for example in text[like_a_formula][:1]:
            logging.getLogger("whyrec").warning(
                f"A spreadsheet would run ids such as {example!r}, so CSV has an apostrophe before them. "
                "Parquet keeps them exact."
            )
    return text.mask(like_a_formula, "'" + text)


def to_csv(table: pd.DataFrame, header: bool = True) -> str:
    """Return a table as CSV that is safe to open in a spreadsheet.

    With a header it starts with a byte-order mark, without which Excel misreads UTF-8.
    """
    safe = pd.DataFrame({column: _escape_formulas(table.iloc[:, column]) for column in range(table.shape[1])})
    if not header:
        return safe.to_csv(index=False, header=False, lineterminator="\r\n")
    names = _escape_formulas(pd.Series(table.columns, dtype="str")).tolist()
    return "\ufeff" + safe.to_csv(index=False, header=names, lineterminator="\r\n")


def check_export(path: Path, inputs: Iterable[Path | None] = ()) -> None:
    """Raise unless `path` names a CSV or Parquet file in a folder that exists, and none of the `inputs`."""
    for source in filter(None, inputs):
        if source.exists() and any(one.exists() and one.samefile(source) for one in (path, path.parent)):
            raise SettingError(f"{str(source)!r} is read as input. Write the table somewhere else.")
    if path.suffix.lower() not in ("", ".csv", ".txt", ".parquet"):
        better = path.with_suffix(".csv").name
        raise SettingError(f"The table is written as CSV or Parquet. Name the file {better!r}.")
    if path.is_dir() or not path.parent.is_dir():
        raise SettingError(f"Cannot write {str(path)!r}. Name a file in a folder that exists.")


def write_parts(path: Path, parts: Iterable[pd.DataFrame]) -> None:
    """Write a long table a part at a time, as Parquet if the path says so and otherwise as CSV.

    The file appears only when it is whole. There must be a first part, even an empty one, for the columns.
    """
    with atomic_file(path) as draft, draft.open("wb") as file, ExitStack() as stack:
        for number, part in enumerate(parts):
            if path.suffix.lower() != ".parquet":
                file.write(to_csv(part, header=not number).encode())
                continue
            table = pa.Table.from_pandas(part, preserve_index=False)
            if not number:
                writer = stack.enter_context(parquet.ParquetWriter(file, table.schema))
            writer.write_table(table)
