"""Controls that turn words into wishes. The words sit in the URL."""

from typing import Any

import streamlit as st

from app.common import text, waiting
from app.common.selection import Selection
from app.common.url_state import visit
from whyrec.photos.run import PhotoRun
from whyrec.photos.words.wishes import Wish
from whyrec.render import photo_reasons

_MOST = 5
# What a visitor types should outweigh a photo or two that they have liked.
_TYPED_WEIGHT = 2
# Turning a phrase should move a user's ranking, and leave it theirs.
_TURNED_WEIGHT = 0.5


def _bound(
    selection: Selection, key: str, values: list[str], options: list[str], opposite: str
) -> dict[str, Any]:
    """A widget for the list `key`. What is chosen there leaves the `opposite` list."""
    widget = f"photos-{key}"
    visit().show(widget, values, options)

    def store() -> None:
        chosen = st.session_state[widget]
        selection.set(key, *chosen)
        selection.set(opposite, *(one for one in st.session_state[f"photos-{opposite}"] if one not in chosen))

    return {"key": widget, "on_change": store}


def turned(selection: Selection, phrases: list[str]) -> dict[str, dict[str, float]]:
    """Which of a user's phrases the visitor has turned up, and which down."""
    return {
        part: {one: _TURNED_WEIGHT for one in selection.many(key, ["dataset", "user"]) if one in phrases}
        for part, key in (("likes", "more"), ("dislikes", "less"))
    }


def dials(selection: Selection, phrases: list[str], now: dict[str, dict[str, float]]) -> None:
    with st.container(horizontal=True, gap="medium"):
        for label, part, key, opposite in (
            ("What if they wanted more…", "likes", "more", "less"),
            ("…or less?", "dislikes", "less", "more"),
        ):
            bound = _bound(selection, key, list(now[part]), phrases, opposite)
            st.pills(label, phrases, selection_mode="multi", format_func=text.markdown, **bound)


def typed(selection: Selection, run: PhotoRun) -> tuple[dict[str, list[Wish]], bool]:
    """The visitor's wishes that have been read, and whether that is all of them."""
    book, info = run.ranker.phrasebook, run.data.info
    wishes, is_ready = dict[str, list[Wish]](), True
    for label, hint, part, key, opposite in (
        ("I would like", "Type anything, or choose a phrase", "likes", "wish", "avoid"),
        ("I would rather not see", "Optional", "dislikes", "avoid", "wish"),
    ):
        texts = [one for one in dict.fromkeys(selection.many(key, ["dataset"])) if one.strip()][:_MOST]
        options = list(dict.fromkeys([*book.phrases, *texts]))
        st.multiselect(
            label,
            options,
            placeholder=hint,
            accept_new_options=True,
            max_selections=_MOST,
            filter_mode="contains",
            select_all=False,
            **_bound(selection, key, texts, options, opposite),
        )
        wishes[part] = []
        for one in texts:
            if (meaning := book.vector(one)) is None:
                meaning = waiting.meaning_for(info, one.strip(), key)
            if meaning is None:
                is_ready = False
            else:
                wishes[part].append(Wish(one, _TYPED_WEIGHT, meaning))
    if download := photo_reasons.download(info):
        text.note("The listed phrases work at once. Your own words download {}, the first time.", download)
    return wishes, is_ready
