"""The component that shows many photos as one element, and reports presses of its buttons."""

from collections.abc import Callable, Mapping
from pathlib import Path

import streamlit as st
from markupsafe import Markup

_SCRIPT, _STYLE = (Path(__file__).with_suffix(suffix).read_text("utf-8") for suffix in (".js", ".css"))

# For each `data-action`, what to do with the button's `data-value` and `data-row`.
Actions = Mapping[str, Callable[[str, str], object]]


def show(html: Markup, key: str, actions: Actions) -> None:
    """Show HTML from `whyrec.render.photo_board`, and act on a press before the page is drawn again."""

    def act() -> None:
        if (pressed := st.session_state[key].get("pressed")) and (action := actions.get(pressed["action"])):
            action(str(pressed.get("value", "")), str(pressed.get("row", "")))

    component = st.components.v2.component("whyrec_photos", js=_SCRIPT, css=_STYLE, isolate_styles=False)
    component(key=key, data={"html": str(html)}, on_pressed_change=act)
