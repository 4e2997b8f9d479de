"""Parsing CSV and other separated text, so that every line is accounted for.

Cells may be separated by commas, semicolons, tabs, bars, "::" or spaces. pyarrow reads a block in which each
line is one whole row. Any other block has a short row, a cell of several lines, or a stray quote that would
swallow the lines after it, and is read row by row to tell which.
"""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from typing import IO

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv as arrow_csv

from whyrec.importers.tables.chunk import Chunk, positional_names
from whyrec.importers.tables.header_detection import TITLE_LINES, ExpectedHeader, is_number_or_date

_BLOCK = 1 << 23
_SEPARATORS = (",", ";", "\t", "|", "::")
# Control characters that stand in for "::", since parsers take one character, and for a stray quote.
_UNIT, _QUOTE = "\x1f", "\x1a"

csv.field_size_limit(max(csv.field_size_limit(), _BLOCK))


@dataclass(frozen=True)
class _Dialect:
    """A way of splitting lines into cells, by one separator."""

    separator: str

    @property
    def delimiter(self) -> str:
        """The one character that a parser is told to split at."""
        return _UNIT if self.separator == "::" else self.separator

    def with_delimiter(self, text: str) -> str:
        return text.replace("::", _UNIT) if self.separator == "::" else text

    def row(self, lines: Iterator[str]) -> tuple[list[str], int]:
        """Return the cells of the first row, and the number of lines that it takes."""
        reader = csv.reader(
            map(self.with_delimiter, lines), delimiter=self.delimiter, skipinitialspace=self.separator == " "
        )
        return next(reader, []), reader.line_num

    def cells(self, line: str) -> list[str]:
        return self.row(iter([line.rstrip("\n")]))[0]


def read_delimited(file: IO[str], expected: ExpectedHeader) -> Iterator[Chunk]:
    """Detect a text file's separator and header, and yield its rows a block at a time."""
    top = [file.readline(1 << 20) for _ in range(TITLE_LINES)]
    if not any(map(str.strip, top)):
        raise ValueError("it is empty.")
    dialect = _detect_dialect(top, expected)
    rows = [dialect.cells(line) for line in top]
    start, header = expected.header(rows)
    names = header or positional_names(len(rows[start]))
    above = start + (header is not None)
    block, line = "".join(top[above:]), above + 1
    for number in count():
        block = "".join([block, file.read(_BLOCK), file.readline()])
        if number and not block:
            return
        strays: list[int] = []
        lines: np.ndarray | range
        if (cells := _parse_with_arrow(block, dialect, len(names))) is not None:
            lines, taken = range(line, line + len(cells)), len(cells)
        else:
            careful = _RowByRowParser(block, file, dialect, len(names), line)
            cells, lines = careful.read()
            strays, taken = careful.strays, len(careful.lines)
        yield Chunk(cells.set_axis(names, axis=1), lines, "line", not header, 0 if number else above, strays)
        block, line = "", line + taken


def _detect_dialect(top: list[str], expected: ExpectedHeader) -> _Dialect:
    """Return the separator under which the first lines name the most roles, or else have the most cells."""

    def fit(dialect: _Dialect) -> tuple[int, int]:
        rows = [dialect.cells(line) for line in top if line.strip()]
        named, filled = max(map(expected.fit, rows))
        # With no name to go by, one line's commas must not outweigh the separator that all lines have.
        return named, filled if named else int(np.median([len(row) for row in rows]))

    best = max(map(_Dialect, _SEPARATORS), key=fit)
    spaces = _Dialect(" ")
    return spaces if fit(best)[1] < 2 and fit(spaces)[1] > 2 and fit(spaces) > fit(best) else best


def _parse_with_arrow(block: str, dialect: _Dialect, width: int) -> pd.DataFrame | None:
    """Parse a block quickly, or return None unless each of its lines is one row of `width` cells."""
    names = positional_names(width)
    quoted = '"' in block
    if quoted:
        # A quote that is still open at the end swallows this empty line, and so shows in the count.
        block += "\n" if block.endswith("\n") else "\n\n"
    content = dialect.with_delimiter(block).encode()
    parsing = {"delimiter": dialect.delimiter, "quote_char": quoted and '"', "newlines_in_values": quoted}
    try:
        table = arrow_csv.read_csv(
            pa.py_buffer(content),
            arrow_csv.ReadOptions(column_names=names, use_threads=False),
            arrow_csv.ParseOptions(**parsing, ignore_empty_lines=False),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string()), check_utf8=False),
        )
    except pa.ArrowInvalid:
        return None
    if quoted and len(table) != content.count(b"\n"):
        return None
    return table[: len(table) - quoted].to_pandas()


class _RowByRowParser:
    """A slow, careful parser of a block whose first line has the number `first`.

    It reads more of the file if a cell goes on, and notes in `strays` the lines with a stray quote.
    """

    def __init__(self, block: str, file: IO[str], dialect: _Dialect, width: int, first: int) -> None:
        self.lines = io.StringIO(block).readlines()
        self.file, self.dialect, self.width, self.first = file, dialect, width, first
        self.strays: list[int] = []

    def read(self) -> tuple[pd.DataFrame, np.ndarray]:
        """Return the block's rows, with short ones padded, and the line on which each starts."""
        rows, numbers, at = [], [], 0
        while at < len(self.lines):
            cells, taken = self._parse_row(at)
            if any(map(str.strip, cells[self.width :])):
                raise ValueError(
                    f"line {self.first + at:,} has {len(cells)} cells, where the table has {self.width}. "
                    f"Put quotes around any cell that holds {self.dialect.separator!r}."
                )
            rows.append(cells[: self.width] + [""] * (self.width - len(cells)))
            numbers.append(self.first + at)
            at += taken
        return pd.DataFrame(rows, columns=range(self.width), dtype="str"), np.array(numbers)

    def _lines_from(self, at: int) -> Iterator[str]:
        """Yield the lines from index `at` on, reading beyond the block for as long as they are asked for."""
        yield from (self.lines[place] for place in range(at, len(self.lines)))
        while line := self.file.readline():
            self.lines.append(line)
            yield line
        # Only a quote that is never closed asks for this line.
        yield "\n"

    def _parse_row(self, at: int) -> tuple[list[str], int]:
        """Return the cells of the row that starts at index `at`, and the number of lines that it takes."""
        try:
            cells, taken = self.dialect.row(self._lines_from(at))
            closed = at + taken <= len(self.lines)
        except csv.Error:
            cells, taken, closed = [], 0, False
        if closed and taken == 1:
            return cells, 1
        mended = self._cells_despite_stray_quote(self.lines[at])
        if closed and not self._look_like_rows(self.lines[at + 1 : at + taken], mended or cells):
            return cells, taken
        if not mended:
            raise ValueError(
                f'line {self.first + at:,} opens a quote (") that it does not close, which would swallow '
                "the lines after it. Close the quote, or remove it."
            )
        self.strays.append(self.first + at)
        return mended, 1

    def _cells_despite_stray_quote(self, line: str) -> list[str] | None:
        """Return a line's cells with one quote taken for text, or None if that makes no whole row."""
        for quote in reversed([*re.finditer('"', line)][:50]):
            mended = line[: quote.start()] + _QUOTE + line[quote.end() :]
            cells, taken = self.dialect.row(iter([mended, "\n"]))
            if taken == 1 and len(cells) == self.width:
                return [cell.replace(_QUOTE, '"') for cell in cells]
        return None

    def _look_like_rows(self, lines: list[str], model: list[str]) -> bool:
        """Return whether most lines inside a cell are as wide as a row, with numbers where `model` has."""

        def is_row(line: str) -> bool:
            cells = self._cells_despite_stray_quote(line) if line.count('"') % 2 else self.dialect.cells(line)
            if not cells or len(cells) != self.width:
                return False
            numbers = [cell for cell, usual in zip(cells, model) if cell and is_number_or_date(usual)]
            return 2 * sum(map(is_number_or_date, numbers)) >= len(numbers)

        filled = [line for line in lines[:100] if line.strip()]
        return 2 * sum(map(is_row, filled)) > len(filled)
