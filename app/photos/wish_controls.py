"""Controls that turn words into wishes. The words sit in the URL."""

from typing import Any

import streamlit as st

from app.common import text, waiting
from app.common.selection import Selection
from app.common.url_state import visit
from whyrec import PhotoRun
from whyrec.render import photo_reasons

_MAX_WISHES = 5
# What a visitor types should outweigh a photo or two that they have liked.
_TYPED_WEIGHT = 2
# Turning a phrase should move a user's ranking, and leave it theirs.
_TURNED_WEIGHT = 0.5


def _bind_to_url(
    selection: Selection, key: str, values: list[str], options: list[str], opposite: str
) -> dict[str, Any]:
    """Return the arguments that tie a widget to the URL's list `key`.

    Whatever is chosen there leaves the `opposite` list.
    """
    widget = f"photos-{key}"
    visit().show(widget, values, options)

    def store() -> None:
        chosen = st.session_state[widget]
        selection.set(key, *chosen)
        selection.set(opposite, *(one for one in st.session_state[f"photos-{opposite}"] if one not in chosen))

    return {"key": widget, "on_change": store}


def phrase_wishes(selection: Selection, phrases: list[str]) -> dict[str, dict[str, float]]:
    """Return the user's phrases that the visitor has turned up or down, as "likes" and "dislikes"."""
    return {
        part: {one: _TURNED_WEIGHT for one in selection.many(key, ["dataset", "user"]) if one in phrases}
        for part, key in (("likes", "more"), ("dislikes", "less"))
    }


def show_phrase_pills(selection: Selection, phrases: list[str], now: dict[str, dict[str, float]]) -> None:
    """Draw the pills that turn each of a user's phrases up or down. `now` is what is turned."""
    with st.container(horizontal=True, gap="medium"):
        for label, part, key, opposite in (
            ("What if they wanted more…", "likes", "more", "less"),
            ("…or less?", "dislikes", "less", "more"),
        ):
            bound = _bind_to_url(selection, key, list(now[part]), phrases, opposite)
            st.pills(label, phrases, selection_mode="multi", format_func=text.markdown, **bound)


def ask_for_wishes(selection: Selection, run: PhotoRun) -> tuple[dict[str, list[Any]], bool]:
    """Draw the boxes for likes and dislikes. Return the wishes that are encoded, and whether all are."""
    info, phrases = run.data.info, run.data.vocabulary.table["phrase"] if run.data.vocabulary else []
    wishes, is_ready = dict[str, list[Any]](), True
    for label, hint, part, key, opposite in (
        ("I would like", "Type anything, or choose a phrase", "likes", "wish", "avoid"),
        ("I would rather not see", "Optional", "dislikes", "avoid", "wish"),
    ):
        texts = [one for one in dict.fromkeys(selection.many(key, ["dataset"])) if one.strip()][:_MAX_WISHES]
        options = list(dict.fromkeys([*phrases, *texts]))
        st.multiselect(
            label,
            options,
            placeholder=hint,
            accept_new_options=True,
            max_selections=_MAX_WISHES,
            filter_mode="contains",
            select_all=False,
            **_bind_to_url(selection, key, texts, options, opposite),
        )
        wishes[part] = []
        for one in texts:
            wish = run.wish(one, _TYPED_WEIGHT)
            if wish is None and (meaning := waiting.meaning_for(info, one.strip(), key)) is not None:
                wish = run.wish(one, _TYPED_WEIGHT, meaning)
            if wish is None:
                is_ready = False
            else:
                wishes[part].append(wish)
    if download := photo_reasons.text_encoder_download(info):
        text.note("The listed phrases work at once. Your own words download {}, the first time.", download)
    return wishes, is_ready
