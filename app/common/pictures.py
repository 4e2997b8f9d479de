"""The component that shows a picture or a board of photos as one element, and reports clicks on it."""

from collections.abc import Callable, Mapping
from pathlib import Path

import streamlit as st
from markupsafe import Markup

from whyrec.render.markup import PICTURE_SCRIPT

_SCRIPT = "".join(file.read_text("utf-8") for file in (PICTURE_SCRIPT, Path(__file__).with_suffix(".js")))

# For each action, what to do with the `data-value` and `data-row` of its button, or with the name of its dot.
Actions = Mapping[str, Callable[[str, str], object]]


def show(html: Markup, key: str, actions: Actions | None = None) -> None:
    """Show HTML from `whyrec.render`, and act on a click in it before the page is drawn again."""

    def act() -> None:
        pressed = st.session_state[key].get("pressed")
        if pressed and actions and (action := actions.get(pressed["action"])):
            action(str(pressed.get("value", "")), str(pressed.get("row", "")))

    component = st.components.v2.component("whyrec_picture", js=_SCRIPT, isolate_styles=False)
    component(key=key, data={"html": str(html)}, on_pressed_change=act)
