import streamlit as st

from app import serving, text
from app.purchases import leaderboard, lists, switching
from app.purchases.context import open_context
from app.state.selection import Selection

VIEWS = {
    "customer": ("One customer", lists.show),
    "models": ("Models side by side", lists.show_models),
    "switch": ("What would switching lose?", switching.show),
    "leaderboard": ("Leaderboard", leaderboard.show),
}


def show() -> None:
    selection = Selection("purchases", following=("this", "that", "apart"))
    view = selection.views({key: name for key, (name, _) in VIEWS.items()})
    controls = st.grid(4, min_column_width=150)
    context = open_context(controls, selection)
    text.about(context.info)
    VIEWS[view][1](context, controls)


serving.page("Why this product?", show)
