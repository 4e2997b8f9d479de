"""The controls and previews that every upload form shares."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd
import streamlit as st

from app.common import text
from app.common.selection import Selection
from whyrec import jobs

TYPES = jobs.TABLE_SUFFIXES
_ENCODINGS = {
    "utf-8": "UTF-8",
    "cp1252": "Windows, Western",
    "cp1250": "Windows, Central European",
    "cp1251": "Windows, Cyrillic",
    "utf-16": "UTF-16 (Excel’s Unicode text)",
    "cp932": "Shift JIS",
    "gb18030": "GB 18030",
}


@dataclass(frozen=True)
class Form:
    """An import that is ready to be named.

    `files` holds the uploaders' values, by the importer's argument. `place` is where its button goes.
    """

    files: dict[str, Any]
    options: dict[str, Any]
    place: Any
    images: list[Any] = field(default_factory=list)


def uploaded(files: Any) -> Any:
    """Return an uploader's file as an `Upload`, or its files as a list of them."""
    if isinstance(files, list):
        return list(map(uploaded, files))
    return jobs.Upload(files.name, files.getvalue())


def as_file_list(files: Any) -> list[Any]:
    """Return an uploader's value, which is None, one file or several, as a list."""
    return files if isinstance(files, list) else [files] if files else []


def fail(message: str) -> None:
    """Show an error message, with any markup in it taken as text."""
    st.error(text.markdown(message), icon=":material/error:")


def choose_encoding(default: str | None = "utf-8") -> Any:
    """Draw the picker of a text encoding. With no default it returns None until one is chosen."""
    first = 0 if default else None
    return st.selectbox(
        "Text encoding", list(_ENCODINGS), first, _ENCODINGS.__getitem__, placeholder="As before"
    )


def read_first_rows(files: Any, roles: Sequence[str], encoding: str) -> pd.DataFrame:
    """Return the first rows of an uploader's first file, under the header that best names `roles`."""
    file = as_file_list(files)[0]
    return _cached_first_rows(file.file_id, tuple(roles), encoding, file)


@st.cache_data(show_spinner="Reading the first rows", max_entries=20, scope="session")
def _cached_first_rows(file_id: str, roles: tuple[str, ...], encoding: str, _file: Any) -> pd.DataFrame:
    return jobs.preview_table(uploaded(_file), roles, encoding)


def show_first_rows(files: Any, head: pd.DataFrame) -> None:
    """Show a file's first rows, under its name."""
    st.html(text.label(f"The first rows of {as_file_list(files)[0].name}"))
    st.dataframe(head, hide_index=True)


def show_example_table(table: dict[str, list[str]], note: str) -> None:
    """Show what a table may look like, with a note, before any file is uploaded."""
    st.html(text.label("A table can look like this"))
    st.dataframe(pd.DataFrame(table), hide_index=True, width=560)
    text.note("{}", note)


def linked_job(selection: Selection) -> jobs.Status[None] | None:
    """Return the status of the import that the URL names, if there is one."""
    return jobs.find_by_id(jobs.ImportUpload, selection.peek("job"))
