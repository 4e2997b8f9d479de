"""What both kinds of import ask about their files."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd
import streamlit as st

from app.common import text
from app.common.selection import Selection
from whyrec.importers.tables.header_detection import ExpectedHeader
from whyrec.importers.tables.size_limits import check_upload
from whyrec.importers.tables.sources import TABLES, Upload
from whyrec.importers.tables.table import first_rows
from whyrec.jobs import queue
from whyrec.jobs.queue import Job

TYPES = [*TABLES, ".zip", ".item", ".user"]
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
    """An uploader's file as an `Upload`, or its files as a list of them."""
    return list(map(uploaded, files)) if isinstance(files, list) else Upload(files.name, files.getvalue())


def each(files: Any) -> list[Any]:
    return files if isinstance(files, list) else [files] if files else []


def fail(message: str) -> None:
    st.error(text.markdown(message), icon=":material/error:")


def choose_encoding() -> str:
    return st.selectbox("Text encoding", list(_ENCODINGS), format_func=_ENCODINGS.__getitem__)


def head_of(files: Any, roles: Sequence[str], encoding: str) -> pd.DataFrame:
    file = each(files)[0]
    return _head(file.file_id, tuple(roles), encoding, file)


@st.cache_data(show_spinner="Reading the first rows", max_entries=20, scope="session")
def _head(file_id: str, roles: tuple[str, ...], encoding: str, _file: Any) -> pd.DataFrame:
    check_upload(upload := uploaded(_file))
    return first_rows(upload, ExpectedHeader(roles), encoding)


def show_head(files: Any, head: pd.DataFrame) -> None:
    st.html(text.label(f"The first rows of {each(files)[0].name}"))
    st.dataframe(head, hide_index=True)


def example(table: dict[str, list[str]], note: str) -> None:
    st.html(text.label("A table can look like this"))
    st.dataframe(pd.DataFrame(table), hide_index=True, width=560)
    text.note("{}", note)


def linked_job(selection: Selection) -> Job | None:
    """The import that the URL names."""
    job_id = selection.peek("job")
    return queue.follow("import", job_id) if re.fullmatch(r"\w+", job_id) else None
