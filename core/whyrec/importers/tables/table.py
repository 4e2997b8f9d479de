"""A user's table in memory, stacked from all its files, with the place that each row came from."""

from bisect import bisect
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from whyrec.data.column_names import normalize_name
from whyrec.errors import DataError, Remedy, quote_names
from whyrec.importers.tables.chunk import Chunk
from whyrec.importers.tables.file_formats import read_chunks
from whyrec.importers.tables.header_detection import ExpectedHeader
from whyrec.importers.tables.sources import File, Sources, file_label, list_table_files
from whyrec.importers.tables.value_parsing import from_codes


@dataclass
class Table:
    """The cells of a user's table, from all of its files.

    `cells` has the filled rows, with text trimmed and categorical. `header` also names unread columns.
    `place` words where a row stands. `other_lines` counts the lines that are no rows. A table that is `cut`
    holds only the first rows. `files` numbers each row's file. `headings` is a column of group headings.
    """

    cells: pd.DataFrame
    header: list[str]
    label: str
    place: Callable[[int], str]
    headless: bool = False
    cut: bool = False
    other_lines: Counter[str] = field(default_factory=Counter)
    warnings: list[str] = field(default_factory=list)
    files: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int16))
    headings: str = ""

    def texts(self, roles: Mapping[str, str]) -> pd.DataFrame:
        """Return the cells with plain text for categories, and each role's column renamed to that role."""
        cells = self.cells.astype(dict.fromkeys(self.cells.select_dtypes("category"), "str"))
        displaced = {role: f"{role} (column)" for role, name in roles.items() if role != name}
        return cells.rename(columns=displaced | {name: role for role, name in roles.items()})


class FilteredTable:
    """A table whose dropped rows are counted by reason, so that nothing is left out silently."""

    def __init__(self, table: pd.DataFrame) -> None:
        self.table = table
        self.left_out: dict[str, int] = {}
        self.notes: dict[str, int] = {}

    def note(self, count: int, what: str) -> None:
        """Count something that was kept but is incomplete, unless the count is 0."""
        if count:
            self.notes[what] = int(count)

    def drop(self, rows: pd.Series, reason: str) -> None:
        if count := int(rows.sum()):
            self.left_out[reason] = count
            self.table = self.table[~rows]

    def explanation(self) -> str:
        return "; ".join(f"{count:,} {reason}" for reason, count in self.left_out.items()) or "it has no rows"


def read_table(
    sources: Sources,
    expected: ExpectedHeader,
    encoding: str = "utf-8",
    wanted: Callable[[pd.DataFrame], Sequence[str]] = list,
    max_rows: int | None = None,
) -> Table:
    """Read and stack a user's files as one table, without title rows and empty rows.

    `wanted` picks the columns to keep from a file's first rows. Reading stops after `max_rows` rows.
    """
    starts: list[int] = []
    places: list[tuple[str, np.ndarray | range]] = []

    def place(row: int) -> str:
        part = bisect(starts, row) - 1
        return f"{places[part][0]} {places[part][1][row - starts[part]]:,}"

    table = Table(pd.DataFrame(), [], "", place)
    files = _select_files(sources, expected, encoding, table.warnings)
    table.label = file_label(files[0]) + (f" (and {len(files) - 1:,} more)" if len(files) > 1 else "")
    parts: list[tuple[int, dict[str, Future[Any]]]] = []
    rows, origins = 0, []
    with ThreadPoolExecutor(2) as pool:
        for origin, chunk, names in _stack_chunks(files, expected, encoding, wanted, table):
            if max_rows is not None and rows >= max_rows:
                table.cut = True
                break
            filled = _filled_rows(chunk.cells)
            cells, lines = chunk.cells[list(names)].rename(columns=names), chunk.lines
            if not filled.all():
                cells, lines = cells[filled], np.asarray(lines)[filled]
            table.other_lines += Counter({"titles and headers": chunk.above, "empty": int((~filled).sum())})
            starts.append(rows)
            origins.append(origin)
            places.append((f"{file_label(files[origin])} {chunk.unit}", lines))
            # One chunk is made compact while the next is parsed, and no more wait in memory.
            wait(parts[-1][1].values() if parts else ())
            compact = {name: pool.submit(_compact, column) for name, column in cells.items()}
            parts.append((len(cells), compact))
            rows += len(cells)
        whole = {}
        for name in dict.fromkeys(name for _, part in parts for name in part):
            whole[name] = pool.submit(
                _concatenate, [part.pop(name).result() if name in part else length for length, part in parts]
            )
    joined = {name: column.result() for name, column in whole.items()}
    table.cells = pd.DataFrame(joined, pd.RangeIndex(rows), copy=False)
    table.files = np.array(origins, np.int16).repeat([length for length, _ in parts])
    return table


def _select_files(
    sources: Sources, expected: ExpectedHeader, encoding: str, warnings: list[str]
) -> list[File]:
    """Return the files to read: of a folder or a zip, those that fit the header best. Warn of the rest."""
    files = []
    for source in sources if isinstance(sources, list | tuple) else [sources]:
        found = list_table_files(source)
        if len(found) > 1:
            heads = (next(read_chunks(file, expected, encoding)).cells for file in found)
            fits = [expected.table_fit(list(head), file.name) for head, file in zip(heads, found)]
            if others := [file.name for file, fit in zip(found, fits) if fit < max(fits)]:
                warnings.append(f"Not read, since they have other columns: {quote_names(others, 5)}.")
            found = [file for file, fit in zip(found, fits) if fit == max(fits)]
        files += found
    return files


def _stack_chunks(
    files: list[File],
    expected: ExpectedHeader,
    encoding: str,
    wanted: Callable[[pd.DataFrame], Sequence[str]],
    table: Table,
) -> Iterator[tuple[int, Chunk, dict[str, str]]]:
    """Yield each chunk with its file's number, and the table's names for its wanted columns.

    It fills in the table's header, and raises if the files' columns differ.
    """
    first: tuple[str, dict[str, str], int] | None = None
    kept: set[str] = set()
    for origin, file in enumerate(files):
        label, known = file_label(file), {normalize_name(name): name for name in table.header}
        for number, chunk in enumerate(read_chunks(file, expected, encoding)):
            header = [name for name in chunk.cells if name]
            shape = (label, expected.columns_by_role(header), len(header) * chunk.headless)
            first = first or shape
            if not number and shape[1:] != first[1:]:
                raise DataError(
                    f"{label} has other columns than {first[0]}, so they cannot be stacked. Give them "
                    "the same header or, if one holds the lines of the other's orders, ",
                    Remedy("lines"),
                    ".",
                )
            ours = {
                name: name if name in table.header else known.get(normalize_name(name), name)
                for name in header
            }
            if not number or not set(ours.values()) <= set(table.header):
                single = chunk.cells.loc[:, ~chunk.cells.columns.duplicated()]
                kept |= {ours[name] for name in wanted(single[list(ours)])}
            names = {name: ours[name] for name in ours if ours[name] in kept}
            if repeated := [name for name in names if header.count(name) > 1]:
                raise DataError(f"{label} has two columns named {repeated[0]!r}. Rename one.")
            table.header = list(dict.fromkeys([*table.header, *ours.values()]))
            table.headless = chunk.headless
            yield origin, chunk, names


def _is_text(column: pd.Series) -> bool:
    return column.dtype == object or isinstance(column.dtype, pd.StringDtype | pd.CategoricalDtype)


def _filled_rows(cells: pd.DataFrame) -> np.ndarray:
    """Return a mask of the rows with any value. The first column settles most, so others see the rest."""
    filled = np.zeros(len(cells), bool)
    for place in range(cells.shape[1]):
        if not len(rest := np.flatnonzero(~filled)):
            break
        column = cells.iloc[rest if place else slice(None), place]
        filled[rest] = column.notna() & (column.astype("str").str.strip() != "" if _is_text(column) else True)
    return filled


def _dictionary_encode(column: pd.Series) -> pa.Array:
    return pa.chunked_array(pa.array(column.astype("str"))).dictionary_encode().combine_chunks()


def _compact(column: pd.Series) -> pa.Array | pd.Series:
    return _dictionary_encode(column) if _is_text(column) else column


def _concatenate(pieces: list[pa.Array | pd.Series | int]) -> pd.Series:
    """Join the pieces of one column, and trim its text. A number stands for so many empty rows."""
    if len(pieces) == 1 and isinstance(pieces[0], pd.Series):
        return pieces[0].reset_index(drop=True)
    pieces = [
        pd.Series(index=range(piece), dtype="str") if isinstance(piece, int) else piece for piece in pieces
    ]
    arrays = [_dictionary_encode(piece) if isinstance(piece, pd.Series) else piece for piece in pieces]
    whole = pa.chunked_array(arrays).unify_dictionaries().combine_chunks()
    values = whole.dictionary.to_pandas().str.strip().replace("", None)
    # A text that is also written with plain spaces for its no-break ones is the same text.
    if len(plain := values[values.str.contains("\xa0", regex=False)].str.replace("\xa0", " ")):
        values.update(plain[plain.isin(values)])
    return from_codes(whole.indices.fill_null(-1).to_numpy(), values)


def first_rows(sources: Sources, expected: ExpectedHeader, encoding: str) -> pd.DataFrame:
    """Return the first five filled rows as text, under the first file's own column names."""
    file = _select_files(sources, expected, encoding, [])[0]
    cells = next(read_chunks(file, expected, encoding)).cells[:100]
    cells = cells.loc[:, ~cells.columns.duplicated() & (cells.columns != "")]
    return cells[_filled_rows(cells)][:5].astype("str").fillna("")
