"""Parsing CSV and other separated text with pyarrow, so that every line is accounted for.

Cells may be separated by commas, semicolons, tabs, bars, "::" or spaces.
"""

import re
from collections.abc import Iterator
from itertools import count, islice
from typing import IO, Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from whyrec.importers.tables.chunk import Chunk, positional_names
from whyrec.importers.tables.header_detection import TITLE_LINES, ExpectedHeader

_BLOCK, _LONGEST_BLOCK = 1 << 23, 1 << 26
_SEPARATORS = (",", ";", "\t", "|", "::", " ")
# Control characters: one stands in for "::", since the parser takes one character, and one ends a block.
_UNIT, _END = "\x1f", "\x1a"


def read_delimited(file: IO[str], expected: ExpectedHeader) -> Iterator[Chunk]:
    """Detect a text file's separator and header, and yield its rows a block at a time."""
    top = list(islice(iter(lambda: file.readline(1 << 20), ""), 3 * TITLE_LINES))
    if not any(map(str.strip, top)):
        raise ValueError("it is empty.")
    separator, rows = _detect_separator("".join(top), expected)
    start, header = expected.header(rows)
    names, above = header or positional_names(len(rows[start])), start + (header is not None)
    skipped = above + sum(cell.count("\n") for row in rows[:above] for cell in row)
    block, line = "".join(top[skipped:]), skipped + 1
    for number in count():
        block = "".join([block, file.read(_BLOCK), file.readline()])
        if number and not block:
            return
        cells, _, is_open = _parse(block, separator, len(names))
        # The block may end inside a quoted cell.
        while is_open and len(block) < _LONGEST_BLOCK and (more := file.read(len(block)) + file.readline()):
            cells, _, is_open = _parse(block := block + more, separator, len(names))
        lines = _check_rows(cells, block, line, separator, len(names), is_open)
        cells = cells.iloc[:, : len(names)].set_axis(names, axis=1)
        yield Chunk(cells, lines, "line", not header, 0 if number else skipped)
        block, line = "", line + (block.count("\n") if '"' in block else len(cells))


def _detect_separator(top: str, expected: ExpectedHeader) -> tuple[str, list[list[str]]]:
    """Return the separator under which the first rows name most roles or have most cells, and the rows."""
    rows = {}
    fits: dict[str, tuple[int, int]] = {}
    for separator in (one for one in _SEPARATORS if one in top or one == ","):
        if separator == " " and max(fits.values())[1] > 1:
            break
        cells, sizes, _ = _parse(top, separator, 1)
        rows[separator] = [row[:size] for row, size in zip(cells[:TITLE_LINES].to_numpy().tolist(), sizes)]
        filled = [row for row in rows[separator] if any(map(str.strip, row))] or [[]]
        named, width = max(map(expected.fit, filled))
        # With no name to go by, one line's commas must not outweigh the separator that all lines have.
        fits[separator] = named, width if named else int(np.median([len(row) for row in filled]))
    best = max((one for one in fits if one != " " or fits[one][1] > 2), key=fits.__getitem__)
    return best, rows[best]


def _parse(text: str, separator: str, width: int) -> tuple[pd.DataFrame, np.ndarray, bool]:
    """Parse whole lines into at least `width` columns of text, with shorter rows padded.

    Also return each row's number of cells, and whether the last row ends inside a quoted cell.
    """
    if separator == "::":
        text, separator = text.replace("::", _UNIT), _UNIT
    elif separator == " ":
        text = re.sub(r"(?m)^ +| +$| +(?= )", "", text)
    ragged: list[Any] = []

    def set_aside(row: Any) -> str:
        ragged.append(row)
        return "skip"

    def read(text: str, width: int) -> pd.DataFrame:
        names, content = positional_names(width), text.encode()
        parsing = csv.ParseOptions(delimiter=separator, newlines_in_values=True, ignore_empty_lines=False)
        parsing.invalid_row_handler = set_aside
        return csv.read_csv(
            pa.py_buffer(content),
            csv.ReadOptions(column_names=names, use_threads=False, block_size=len(content) + 1),
            parsing,
            csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string()), check_utf8=False),
        ).to_pandas()

    # An open quote swallows this last row.
    last = "\n" * (text[-1:] not in "\n") + _END + separator * (width - 1) + "\n"
    cells = read(text + last, width)
    sizes = np.full(len(cells) + len(ragged), width)
    if ragged:
        # The parser takes one width at a time.
        others = pd.DataFrame(ragged).set_index("number").rename(lambda number: number - 1)
        sizes[others.index] = others["actual_columns"]
        parts = [cells.set_axis(np.flatnonzero(sizes == width))]
        for size, texts in others.groupby("actual_columns")["text"]:
            parts.append(read("\n".join(texts) + "\n", size).set_axis(texts.index))
        cells = pd.concat(parts).sort_index().fillna("")
    is_open = cells.iloc[-1, 0] != _END
    return (cells, sizes, True) if is_open else (cells[:-1], sizes[:-1], False)


def _check_rows(
    cells: pd.DataFrame, block: str, first: int, separator: str, width: int, is_open: bool
) -> np.ndarray | range:
    """Return the line on which each row starts, and raise at one that is too wide or has swallowed others."""
    breaks, swallows = np.zeros(len(cells), int), np.zeros(len(cells), bool)
    swallows[-1:] = is_open
    for _, column in cells.items() if '"' in block else ():
        at = 0
        for row, cell in column[column.str.contains("\n", regex=False)].items():
            breaks[row] += (inside := cell.count("\n"))
            # A quote that was meant ends its cell, and does not enclose whole rows.
            at = block.find('"' + cell.replace('"', '""') + '"', max(at, 0))
            bare = cell.count(separator) - cell.count(f"{separator} ")
            is_table = inside > 1 and bare >= inside * max(width - 1, 2)
            swallows[row] |= separator not in (" ", "::") and (at < 0 or is_table)
    lines: np.ndarray | range = range(first, first + len(cells))
    lines = np.asarray(lines) + breaks.cumsum() - breaks if breaks.any() else lines
    if swallows.any():
        raise ValueError(
            f'line {lines[swallows.argmax()]:,} opens a quote (") that it does not close, which would '
            "swallow the lines after it. Close the quote, or remove it."
        )
    beyond = np.array([column.str.strip() != "" for _, column in cells.iloc[:, width:].items()])
    if beyond.any():
        raise ValueError(
            f"line {lines[beyond.any(axis=0).argmax()]:,} has more cells than the table's {width}. "
            f"Put quotes around any cell that holds {separator!r}."
        )
    return lines
