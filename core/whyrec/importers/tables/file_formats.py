"""Reading one file's rows, whatever its format: separated text, JSON, a workbook or Parquet."""

import gzip
import io
import json
import zipfile
import zlib
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd

from whyrec.data.column_names import candidate_columns, columns_named_like
from whyrec.errors import DataError, Remedy
from whyrec.importers.tables.chunk import Chunk, positional_names
from whyrec.importers.tables.csv_parsing import read_delimited
from whyrec.importers.tables.header_detection import TITLE_LINES, ExpectedHeader
from whyrec.importers.tables.sources import JSON, PARQUET, WORKBOOKS, File

UNNAMED = "(unnamed)"
_JSON_LINES = 100_000
_UNREADABLE = (OSError, ValueError, LookupError, EOFError, NotImplementedError, RecursionError)
# Numbers stay as they are written, so that a long id keeps its digits.
_parse_json = partial(json.loads, parse_int=str, parse_float=str)


def read_chunks(file: File, expected: ExpectedHeader, encoding: str) -> Iterator[Chunk]:
    """Yield the rows below a file's header. Text comes in chunks, so that a huge file fits in memory.

    In sales, the first column that has values but no name is called "(unnamed)".
    """
    for chunk in _read_any_format(file, expected, encoding):
        names = list(chunk.cells)
        for place in (place for place, name in enumerate(names) if not name and "date" in expected.roles):
            if (chunk.cells.iloc[:, place].astype("str").fillna("") != "").any():
                chunk.cells.columns = [*names[:place], UNNAMED, *names[place + 1 :]]
                break
        yield chunk


def _read_any_format(file: File, expected: ExpectedHeader, encoding: str) -> Iterator[Chunk]:
    if isinstance(file, pd.DataFrame):
        yield _chunk_of_frame(file)
        return
    name = file.name.lower()
    try:
        with file.open("rb") as stream:
            if name.endswith(PARQUET):
                table = pd.read_parquet(stream)
                yield _chunk_of_frame(table.reset_index() if table.index.name else table)
            elif name.endswith(WORKBOOKS):
                yield from _read_workbook(stream, expected, file.name)
            else:
                raw: Any = gzip.GzipFile(fileobj=stream) if name.endswith(".gz") else stream
                codec = "utf-8-sig" if encoding.lower() in ("utf-8", "utf8") else encoding
                text = io.TextIOWrapper(raw, codec)
                is_json = name.removesuffix(".gz").endswith(JSON)
                yield from _read_json(text) if is_json else read_delimited(text, expected)
    except DataError:
        raise
    except UnicodeError:
        fault = f"{file.name} is not {encoding.upper()} text."
        raise DataError(f"{fault} Save it as 'CSV UTF-8', or ", Remedy("encoding"), ".") from None
    except (*_UNREADABLE, zlib.error, zipfile.BadZipFile) as error:
        cause = getattr(error, "strerror", None) or " ".join(str(error).split())
        raise DataError(f"Cannot read {file if isinstance(file, Path) else file.name}: {cause}") from error


def _chunk_of_frame(table: pd.DataFrame) -> Chunk:
    names = [str(name).strip() for name in table.columns]
    return Chunk(table.set_axis(names, axis=1), range(1, len(table) + 1), "row")


def _read_json(file: IO[str]) -> Iterator[Chunk]:
    """Yield the rows of a file that has an object on each line, or one list of objects."""
    lines = ((number, line) for number, line in enumerate(file, 1) if line.strip())
    if not (first := next(lines, None)):
        raise ValueError("it is empty.")
    if first[1].lstrip().startswith("["):
        yield _flatten_records(list(enumerate(_parse_json(first[1] + file.read()), 1)), "record")
        return
    lines = chain([first], lines)  # type: ignore[assignment]
    while batch := list(islice(lines, _JSON_LINES)):
        yield _flatten_records([(number, _parse_json_line(number, line)) for number, line in batch], "line")


def _parse_json_line(number: int, line: str) -> Any:
    try:
        return _parse_json(line)
    except ValueError:
        raise ValueError(f"line {number:,} is not whole JSON. Write one object on each line.") from None


def _flatten_records(records: list[tuple[int, Any]], unit: str) -> Chunk:
    """Turn numbered JSON objects into rows.

    Nested fields become columns such as "customer.id", and an order's list of items becomes its rows.
    """
    rows, numbers = [], []
    for number, record in records:
        if not isinstance(record, dict):
            raise ValueError(f"{unit} {number:,} is no JSON object. Write one object for each row.")
        key = next((key for key, value in record.items() if _is_list_of_items(value)), None)
        lines = [record | {key: line} for line in record[key]] if key else [record]
        rows += lines
        numbers += [number] * len(lines)
    return Chunk(pd.json_normalize(rows).astype("str"), np.array(numbers), unit)


def _is_list_of_items(value: Any) -> bool:
    keys = list(value[0]) if isinstance(value, list) and value and isinstance(value[0], dict) else []
    return bool(keys and (candidate_columns(keys, "item") or columns_named_like(keys, "quantity")))


def _read_workbook(stream: IO[bytes], expected: ExpectedHeader, name: str) -> Iterator[Chunk]:
    """Yield the sheet that holds the table, or several where it goes on under the same header."""
    from python_calamine import CalamineError

    try:
        sheets = pd.read_excel(stream, None, header=None, dtype="str", na_filter=False, engine="calamine")
    except CalamineError as error:
        raise ValueError(f"it is no whole workbook, or it has a password ({error}).") from error
    tables = {}
    for title, cells in sheets.items():
        if len(cells):
            start, header = expected.header(cells[:TITLE_LINES].fillna("").to_numpy().tolist())
            above = start + (header is not None)
            rows = cells[above:].set_axis(header or positional_names(cells.shape[1]), axis=1)
            tables[title] = Chunk(rows, range(above + 1, len(cells) + 1), f"{title} row", not header, above)
    if not tables:
        raise ValueError("it is empty.")
    fits = {title: expected.table_fit(list(table.cells), title) for title, table in tables.items()}
    best = [title for title in tables if fits[title] == max(fits.values())]
    if not fits[best[0]][0]:
        best = best[:1]
    if len({tuple(filter(None, tables[title].cells)) for title in best}) > 1:
        raise DataError(f"Sheets {best[0]!r} and {best[1]!r} of {name} could each be the table. Keep one.")
    yield from (tables[title] for title in best)
