"""Writing a long table to a user's file, a part at a time."""

from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path

import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from whyrec.errors import SettingError
from whyrec.store.files import atomic_file
from whyrec.store.spreadsheets import to_csv


def check_export(path: Path) -> None:
    if path.suffix.lower() not in ("", ".csv", ".txt", ".parquet"):
        raise SettingError(
            f"The table is written as CSV or Parquet. Name the file {path.with_suffix('.csv').name!r}."
        )
    if path.is_dir() or not path.parent.is_dir():
        raise SettingError(f"Cannot write {str(path)!r}. Name a file in a folder that exists.")


def write_parts(path: Path, parts: Iterable[pd.DataFrame]) -> None:
    """As Parquet if the path says so, and otherwise as CSV. The file appears only when it is whole."""
    with atomic_file(path) as draft, draft.open("wb") as file, ExitStack() as stack:
        for number, part in enumerate(parts):
            if path.suffix.lower() != ".parquet":
                file.write(to_csv(part, header=not number).encode())
                continue
            table = pa.Table.from_pandas(part, preserve_index=False)
            if not number:
                writer = stack.enter_context(parquet.ParquetWriter(file, table.schema))
            writer.write_table(table)
