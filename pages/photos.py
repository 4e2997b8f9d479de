"""The Photos page: which photo of an item to show to a user, and why."""

import streamlit as st

from app.common import page_runner, text
from app.common.selection import Selection
from app.photos import compare, feed, owner, ranking, scores
from app.photos.context import Context
from whyrec.experiments import default_models


def show() -> None:
    """Draw the dataset picker and the tabs, and then the chosen view."""
    selection = Selection("photos")
    tabs, controls = st.container(), st.grid(5, min_column_width=150)
    with controls:
        info = selection.dataset("photos", default_models.DATASET["photos"])
    user, item = text.markdown(info.user_word), text.markdown(info.item_word)
    views = {
        "ranking": ("Ranking", ranking.show),
        "feed": ("Feed", feed.show),
        "users": (f"Two {user}s", compare.show_users),
        "models": ("Models", compare.show_models),
        "you": (f"Be the {user}", feed.show_newcomer),
        "owner": (f"For the {item}", owner.show),
        "scores": ("Scores", scores.show),
    }
    with tabs:
        view = selection.views({key: name for key, (name, _) in views.items()})
    text.about(info)
    views[view][1](Context(selection, info), controls)


page_runner.page("Which photo to show?", show)
