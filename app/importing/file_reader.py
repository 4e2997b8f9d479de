"""Uploaded sales with the user's corrections to how they are read, for a first import or an added file."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import streamlit as st

from app.common import remedies
from app.importing.corrections import Corrections
from app.importing.files import as_file_list, read_first_rows, show_first_rows, uploaded
from whyrec import DatasetInfo, WhyrecError, jobs

# The roles that each table's header names.
_HEADER_ROLES = {
    "table": jobs.SALES_ROLES,
    "lines": (*jobs.SALES_ROLES, "order"),
    "items": ("item",),
    "customers": ("customer",),
}


@dataclass(frozen=True)
class Refusal:
    """Why files cannot be read, worded for the page, and any `statuses` that the user is asked about."""

    text: str
    statuses: list[str]

    @classmethod
    def of(cls, error: WhyrecError) -> "Refusal":
        advice = (part for part in error.message.parts if not isinstance(part, str))
        return cls(
            remedies.error_text(error),
            next((one.value or [] for one in advice if one.argument == "keep"), []),
        )


class FileReader:
    """The uploaders' `files` by the importer's argument, their `ids`, and the corrections made `by_hand`."""

    def __init__(self, files: dict[str, Any]) -> None:
        self.files = {argument: sent for argument, sent in files.items() if sent}
        self.ids = " ".join(
            f"{argument}:{file.file_id}"
            for argument, sent in self.files.items()
            for file in as_file_list(sent)
        )
        self.by_hand = Corrections(self.ids)

    @property
    def uploads(self) -> dict[str, Any]:
        return {argument: uploaded(sent) for argument, sent in self.files.items()}

    def show_corrections(self, result: DatasetInfo | Refusal, encoding: str | None) -> None:
        """Show the files as they are, and a control for each guess about them."""
        info, asked = (None, result.statuses) if isinstance(result, Refusal) else (result, [])
        heads = {}
        for argument, sent in self.files.items():
            # The dry run meets the same fault, and says so.
            with suppress(WhyrecError):
                heads[argument] = read_first_rows(sent, _HEADER_ROLES[argument], encoding or "utf-8")
        if not heads:
            return
        if not info or (info.reading and info.reading.statuses):
            self.by_hand.choose_statuses(info, asked)
        with st.expander("The files as they are", expanded=not info):
            for argument, head in heads.items():
                show_first_rows(self.files[argument], head)
        sales = list(dict.fromkeys([*heads.get("table", ()), *heads.get("lines", ())]))
        headers = dict.fromkeys((*jobs.SALES_ROLES, *jobs.OPTIONAL_SALES_ROLES), sales)
        for role, argument in (("items_id", "items"), ("name", "items"), ("customers_id", "customers")):
            headers |= {role: list(heads[argument])} if argument in heads else {}
        with st.grid(4, min_column_width=170):
            self.by_hand.choose_columns(headers, info)
            self.by_hand.choose_item_columns(sales)
