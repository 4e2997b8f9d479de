"""Putting words on a page. Whatever comes from a user's data is escaped, and stays text."""

import re
from collections import Counter
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

import streamlit as st
from markupsafe import Markup

from whyrec.render import glossary, markup
from whyrec.render.markup import (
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
    "amount",
    "begin_page",
    "bullets",
    "cards",
    "count",
    "distinct",
    "fill",
    "join",
    "keep_room_for_answer",
    "label",
    "lead",
    "live",
    "markdown",
    "new_terms",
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
    """Escape text for the Streamlit commands that take only Markdown."""
    escaped = re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", value)
    # Links and emoji codes are found after escapes are resolved, so an invisible joiner breaks them up.
    return re.sub(r"(\\[:@](?=\S)|(?<=www)\\\.)", "\\1\u2060", escaped)


def distinct(labels: Mapping[str, str]) -> dict[str, str]:
    """Make a picker's labels unique, by adding the option to any that is shared.

    Streamlit tells options apart by their labels.
    """
    uses = Counter(labels.values())
    return {option: label if uses[label] == 1 else f"{label} [{option}]" for option, label in labels.items()}


@dataclass
class _Page:
    """The terms that the page has explained so far, and the room that is kept for its answer."""

    explained: set[str] = field(default_factory=set)
    answer: Any = None


_page: ContextVar[_Page] = ContextVar("page")


def begin_page() -> None:
    """Forget what the last drawing of the page explained."""
    _page.set(_Page())


def keep_room_for_answer() -> None:
    """Reserve this spot for the page's first `lead`, above the controls that it depends on."""
    _page.get().answer = st.container()


def live(draw: Callable[[], None], every: float | None) -> None:
    """Draw the part of a page that holds its answer, and draw it again `every` so many seconds."""
    page = _page.get()
    room, explained = page.answer, set(page.explained)

    @st.fragment(run_every=every)
    def again() -> None:
        page.answer, page.explained = room.container(), set(explained)
        _page.set(page)
        draw()

    again()


def new_terms(words: str) -> Markup:
    """Return a definition of each glossary term in `words` that the page has yet to explain."""
    explained = _page.get(_Page()).explained
    terms = [term for term in glossary.terms_in(words) if term not in explained]
    explained.update(terms)
    return glossary.definitions_html(terms)


def lead(template: str, *values: Any, terms: str = "") -> None:
    """Show the large sentence that answers the page's question.

    A glossary term in `template` or `terms` is explained below it, unless it has been already.
    """
    page = _page.get(_Page())
    place, page.answer = page.answer or st, None
    place.html(markup.lead_html(template, *values) + new_terms(f"{template} {terms}"))


def note(template: str, *values: Any, terms: str = "") -> None:
    """Show a paragraph of small print, and explain its glossary terms as `lead` does."""
    st.html(markup.note_html(template, *values) + new_terms(f"{template} {terms}"))
