"""Putting words on a page. Whatever comes from a user's data is escaped, and stays text."""

import re
from collections import Counter
from collections.abc import Mapping
from typing import Any

import streamlit as st

from whyrec.data.info import DatasetInfo
from whyrec.views import markup
from whyrec.views.markup import (
    BYTES,
    GRAMS,
    KWH,
    SECONDS,
    amount,
    bullets,
    cards,
    count,
    fill,
    join,
    label,
    number,
    only_if,
    panel,
    reason_rows,
    rows,
    sentence,
    signed,
)

__all__ = [
    "BYTES",
    "GRAMS",
    "KWH",
    "SECONDS",
    "about",
    "amount",
    "bullets",
    "cards",
    "count",
    "distinct",
    "fill",
    "join",
    "label",
    "lead",
    "markdown",
    "note",
    "number",
    "only_if",
    "panel",
    "reason_rows",
    "rows",
    "sentence",
    "signed",
]


def markdown(value: str) -> str:
    """For the Streamlit commands that take only Markdown."""
    escaped = re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", value)
    # Links and emoji codes are found after escapes are resolved, so an invisible joiner breaks them up.
    return re.sub(r"(\\[:@](?=\S)|(?<=www)\\\.)", "\\1\u2060", escaped)


def distinct(labels: Mapping[str, str]) -> dict[str, str]:
    """A picker's labels. Streamlit tells options apart by label, so a shared one gets its option too."""
    uses = Counter(labels.values())
    return {option: label if uses[label] == 1 else f"{label} [{option}]" for option, label in labels.items()}


def lead(template: str, *values: Any) -> None:
    st.html(markup.lead_html(template, *values))


def note(template: str, *values: Any) -> None:
    st.html(markup.note_html(template, *values))


def about(info: DatasetInfo) -> None:
    st.html(markup.about_html(info))
