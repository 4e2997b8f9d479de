"""The files that hold a user's table: one, several, a folder's or a zip's."""

import io
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO, Annotated, Any, TypeAlias

import pandas as pd
from pydantic import InstanceOf

from whyrec.arguments import PATH, Expected, where
from whyrec.errors import DataError

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
PARQUET = (".parquet", ".pq")
JSON = (".json", ".jsonl", ".ndjson")
TABLES = (".csv", ".tsv", ".txt", ".dat", ".data", ".inter", ".gz", *JSON, *WORKBOOKS, *PARQUET)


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


_SOURCE: Any = PATH | InstanceOf[Upload] | pd.DataFrame
Source = Annotated[str | Path | Upload | pd.DataFrame, Expected("a file's path or a DataFrame", _SOURCE)]
Sources = Annotated[
    Source | Sequence[Source],
    Expected(
        "a file's path or a DataFrame, or a list of them",
        _SOURCE | Annotated[list[_SOURCE] | tuple[_SOURCE, ...], where(len)],
    ),
]
File: TypeAlias = Path | zipfile.Path | Upload | pd.DataFrame


def file_label(file: File | Source) -> str:
    """Return what messages call a file: its name, or "The table" for a DataFrame."""
    if isinstance(file, pd.DataFrame):
        return "The table"
    return file.name if isinstance(file, Upload | zipfile.Path) else Path(file).name or str(file)


def list_table_files(source: Source) -> list[File]:
    """Return the file itself, or the tables in a folder or a zip. A zip is read in place."""
    if isinstance(source, pd.DataFrame):
        return [source]
    file = source if isinstance(source, Upload) else Path(source).expanduser()
    found: list[File]
    try:
        if isinstance(file, Path) and file.is_dir():
            found = [path for path in sorted(file.iterdir()) if path.is_file() and _is_table(path.name)]
        elif file.suffix.lower() == ".zip":
            archive = zipfile.ZipFile(file if isinstance(file, Path) else file.open("rb"))
            if any(member.flag_bits & 1 for member in archive.infolist()):
                raise DataError(f"{file.name} has a password. Zip the table again without one.")
            found = [zipfile.Path(archive, name) for name in sorted(archive.namelist()) if _is_table(name)]
        else:
            return [file]
    except (OSError, zipfile.BadZipFile, NotImplementedError) as error:
        cause = getattr(error, "strerror", None) or "it is no whole zip file"
        raise DataError(f"Cannot read {file.name}: {cause}.") from error
    if not found:
        raise DataError(
            f"{file_label(file)} holds no table. Its name must end in .csv, .json, .xlsx or the like."
        )
    return found


def _is_table(name: str) -> bool:
    """Return whether a file's name is a table's, and not a hidden file's, a lock file's or a readme's."""
    name = PurePosixPath(name).name.lower()
    return name.endswith(TABLES) and not name.startswith((".", "~$", "readme", "licen"))
