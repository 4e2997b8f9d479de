"""The Lists page: shoppers' emails under a policy, an item's prospects, next week's sales, and the lift."""

import streamlit as st

from app.common import page_runner, text
from app.common.purchase_pickers import open_context
from app.common.selection import Selection
from app.lists import emails, lift, model, prospects, week

VIEWS = {
    "emails": ("Emails", emails.show),
    "prospects": ("An item’s prospects", prospects.show),
    "week": ("Next week", week.show),
}


def show() -> None:
    selection = Selection("purchases")
    view = selection.views({key: name for key, (name, _) in VIEWS.items()} | {"lift": "Did it pay?"})
    controls = st.grid(4, min_column_width=150)
    context = open_context(controls, selection)
    if view == "lift":
        lift.show(context)
    elif run := model.pick_run(context, controls):
        VIEWS[view][1](context, controls, run)
        model.show_run_note(run)
    text.about(context.info)


page_runner.page("Lists to send", show)
