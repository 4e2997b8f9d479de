"""Writing tables for users, as Parquet or as CSV that a spreadsheet shows as it is."""

from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path

import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from whyrec.errors import SettingError
from whyrec.store.files import atomic_file


def _escape_formulas(column: pd.Series) -> pd.Series:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    if pd.api.types.is_numeric_dtype(column) or pd.api.types.is_datetime64_any_dtype(column):
        return column
    text = column.astype("str")
    like_a_formula = text.str.match(r"\s*[=+\-@]|[\t\r]") & pd.to_numeric(text, errors="coerce").isna()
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


def check_export(path: Path) -> None:
    """Raise unless `path` names a CSV or Parquet file in a folder that exists."""
    if path.suffix.lower() not in ("", ".csv", ".txt", ".parquet"):
        better = path.with_suffix(".csv").name
        raise SettingError(f"The table is written as CSV or Parquet. Name the file {better!r}.")
    if path.is_dir() or not path.parent.is_dir():
        raise SettingError(f"Cannot write {str(path)!r}. Name a file in a folder that exists.")


def write_parts(path: Path, parts: Iterable[pd.DataFrame]) -> None:
    """Write a long table a part at a time, as Parquet if the path says so and otherwise as CSV.

    The file appears only when it is whole.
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
