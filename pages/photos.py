"""The Photos page: which photo of an item to show to a user, and why."""

import streamlit as st

from app.common import page_runner, text
from app.common.selection import Selection
from app.photos import known_user, newcomer, owner, scores
from app.photos.context import Context
from whyrec.experiments import default_models


def show() -> None:
    """Draw the tabs and the dataset picker in one row, and then the chosen view."""
    selection = Selection("photos")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        tabs, controls = (
            st.container(width="content", gap="xxsmall"),
            st.grid(4, min_column_width=150, gap="xsmall"),
        )
    with controls:
        info = selection.dataset("photos", default_models.DATASET["photos"])
    context = Context(selection, info)
    views = {
        "ranking": ("Ranking", known_user.show),
        "you": (f"Be the {text.markdown(info.user_word)}", newcomer.show),
        "owner": (f"For the {text.markdown(info.item_word)}", owner.show),
        "scores": ("Scores", scores.show),
    }
    # The ranking shows a feed too, and compares models and users.
    if selection.peek("view") == "feed":
        selection.imply("item", context.every_item)
    if selection.peek("view") in ("feed", "models", "users"):
        selection.imply("view", "ranking")
    with tabs:
        label = text.fill('<span class="wr-hit">The {}s are simulated</span>', info.user_word)
        st.html(label) if info.simulated else st.empty()
        names = {key: name for key, (name, _) in views.items()}
        view = selection.switch("View", "view", names, label_visibility="collapsed")
    with st.container():
        views[view][1](context, controls)
    text.about(info)


page_runner.page("Which photo to show?", show)
