"""The Recommendations page: a customer's list and reasons, a product's block, and the models compared."""

import streamlit as st

from app.common import page_runner, text
from app.common.purchase_pickers import open_context
from app.common.selection import Selection
from app.recommendations import compare_runs, customer_list, goes_with, scores

VIEWS = {
    "customer": ("One customer", customer_list.show),
    "goes_with": ("Goes with", goes_with.show),
    "models": ("Models side by side", customer_list.show_models),
    "switch": ("What would switching lose?", compare_runs.show),
    "leaderboard": ("Leaderboard", scores.show),
}


def show() -> None:
    selection = Selection("purchases", following=("this", "that", "apart"))
    view = selection.views({key: name for key, (name, _) in VIEWS.items()})
    controls = st.grid(4, min_column_width=150)
    context = open_context(controls, selection)
    text.about(context.info)
    VIEWS[view][1](context, controls)


page_runner.page("Why this product?", show)
