"""The cells of a user's table, from whichever kind of file holds it."""

import csv
import gzip
import io
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path, PurePosixPath
from typing import IO, TypeAlias

import pandas as pd

from whyrec.arguments import instance_of
from whyrec.errors import DataError

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
PARQUET = (".parquet", ".pq")
_SEPARATORS = ",;\t|"
_TITLE_LINES = 30
_CHUNK_ROWS = 250_000


@dataclass(frozen=True)
class Upload:
    """A file from a browser. It is read as a path is, and touches no disk."""

    name: str
    content: bytes

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix

    def open(self, mode: str) -> IO[bytes]:
        return io.BytesIO(self.content)


Source: TypeAlias = str | Path | Upload | pd.DataFrame
SOURCE = instance_of(str | PathLike | Upload | pd.DataFrame, "a file's path or a DataFrame")


@dataclass(frozen=True)
class Reader:
    """`roles_in` counts the wanted columns that some cells name. `prefers` picks a workbook's sheet."""

    roles_in: Callable[[Sequence[str]], int]
    prefers: Callable[[str], bool]
    encoding: str = "utf-8"
    rows: int | None = None

    def chunks(self, source: Source) -> Iterator[pd.DataFrame]:
        """The rows below the header. A text file comes in chunks, so that a huge one fits in memory."""
        if isinstance(source, pd.DataFrame):
            yield source
            return
        file = source if isinstance(source, Upload) else Path(source).expanduser()
        suffix = file.suffix.lower()
        if suffix == ".zip":
            raise DataError(f"{file.name} is a zip. Unpack the table, or compress it with gzip.")
        try:
            with file.open("rb") as stream:
                if suffix in PARQUET:
                    table = pd.read_parquet(stream)
                    yield (table.reset_index() if table.index.name else table)[: self.rows]
                elif suffix in WORKBOOKS:
                    yield from self._sheets(stream, file.name)
                else:
                    yield from self._text(gzip.GzipFile(fileobj=stream) if suffix == ".gz" else stream)
        except DataError:
            raise
        except UnicodeError:
            raise DataError(
                f"{file.name} is not {self.encoding.upper()} text. Save it as 'CSV UTF-8', or name its "
                "encoding, "
                "such as encoding='cp1252' or 'utf-16' (--encoding)."
            ) from None
        except (OSError, ValueError, LookupError, EOFError, csv.Error, zlib.error) as error:
            cause = getattr(error, "strerror", None) or " ".join(str(error).split())
            raise DataError(
                f"Cannot read {file if isinstance(file, Path) else file.name}: {cause}"
            ) from error

    def _fit(self, cells: Sequence[str]) -> tuple[int, int]:
        """The header is the first line that names the most roles, in the most cells."""
        filled = [cell for cell in cells if cell.strip()]
        return self.roles_in(filled), len(filled)

    def _text(self, stream: IO[bytes] | gzip.GzipFile) -> Iterator[pd.DataFrame]:
        encoding = "utf-8-sig" if self.encoding.lower() in ("utf-8", "utf8") else self.encoding
        with io.TextIOWrapper(stream, encoding, newline="") as file:
            top = [(file.tell(), file.readline(1 << 20)) for _ in range(_TITLE_LINES)]
            options = [
                (next(csv.reader([line], delimiter=separator), []), position, separator)
                for position, line in top
                for separator in _SEPARATORS
            ]
            header, position, separator = max(options, key=lambda option: self._fit(option[0]))
            if not header:
                raise ValueError("it is empty.")
            file.seek(position)
            # The header is read as a row, so that repeated names stay as they are.
            shape = {
                "header": None,
                "names": range(len(header)),
                "nrows": self.rows,
                "chunksize": _CHUNK_ROWS,
            }
            chunks = pd.read_csv(file, sep=separator, dtype="str", na_filter=False, low_memory=False, **shape)
            for number, chunk in enumerate(chunks):
                rows = chunk[1:] if number == 0 else chunk
                yield rows.set_axis(header, axis=1)

    def _sheets(self, stream: IO[bytes], name: str) -> Iterator[pd.DataFrame]:
        """The sheet that holds the table, or several where it goes on under the same header."""
        from python_calamine import CalamineError

        try:
            sheets = pd.read_excel(
                stream, None, header=None, dtype="str", na_filter=False, nrows=self.rows, engine="calamine"
            )
        except CalamineError as error:
            raise ValueError(f"it is no whole workbook, or it has a password ({error}).") from error
        tables = {}
        for title, cells in sheets.items():
            if len(cells):
                top = cells[:_TITLE_LINES].fillna("").to_numpy().tolist()
                row = max(range(len(top)), key=lambda row: self._fit(top[row]))
                tables[title] = cells[row + 1 :].set_axis(top[row], axis=1)
        if not tables:
            raise ValueError("it is empty.")
        fits = {title: (self._fit(list(table))[0], self.prefers(title)) for title, table in tables.items()}
        best = [title for title in tables if fits[title] == max(fits.values())]
        if not fits[best[0]][0]:
            best = best[:1]
        if len({tuple(tables[title]) for title in best}) > 1:
            raise DataError(
                f"Sheets {best[0]!r} and {best[1]!r} of {name} could each be the table. Keep one."
            )
        yield from (tables[title] for title in best)
