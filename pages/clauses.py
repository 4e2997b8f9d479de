"""The Clauses page: the machine's tastes, the card, and the rules behind an item's score."""

import streamlit as st

from app.clauses import card_and_dial, item_clauses, tastes, whole_model
from app.common import page_runner, text
from app.common.purchase_pickers import open_context
from app.common.selection import Selection
from whyrec import list_models

VIEWS = {
    "tastes": "Tastes",
    "item": "One item",
    "card": "The card",
    "dial": "Fewer or more rules",
    "pair": "Two items",
    "model": "The whole model",
}
# A link that names one of these, and no view, is to an item's clauses.
OF_AN_ITEM = {"item", "clause", "bank", "clauses", "zoom", "group", "uses", "sort"}


def show() -> None:
    selection = Selection(
        "purchases", following=("bank", "clause", "rules", "group", "taste", "add", "remove")
    )
    if not selection.peek("view") and (
        any(map(selection.peek, OF_AN_ITEM)) or selection.peek("model").startswith(("card", "tsetlin-paper"))
    ):
        selection.imply("view", "item")
    view = selection.views(VIEWS)
    controls = st.grid(6 if view == "pair" else 5, min_column_width=150)
    context = open_context(controls, selection)
    with controls:
        if view == "card":
            cards = context.models(["card"])
            model = selection.choose("Card", "card", cards, "card") if len(cards) > 1 else "card"
        else:
            with_clauses = [name for name, model in list_models("purchases").items() if model.has_clauses]
            model = context.model(["tsetlin"] if view in ("tastes", "dial") else with_clauses)
        customer = context.customer(shown=view in ("tastes", "card", "item"))
    if run := context.run(model):
        if view == "tastes":
            tastes.show(context, run, model, customer)
        elif view == "model":
            whole_model.show(context, run)
        elif view == "dial":
            card_and_dial.show_dial(context, run)
        else:
            with controls.cell(column_span=2):
                item = context.item(run, customer)
            if view == "card":
                card_and_dial.show_card(context, run, customer, item)
            elif view == "item":
                item_clauses.show(context, run, model, customer, item)
            else:
                with controls.cell(column_span=2):
                    usual = run.catalogue[-1 if item == run.catalogue[0] else 0]
                    other = selection.pick("other item", "other", run.catalogue, usual, context.names)
                whole_model.show_pair(context, run, (item, other))
    text.about(context.info)


page_runner.page("The rules behind a recommendation", show)
