"""The SHAP page: what drives an item's score, for one customer and for many."""

import streamlit as st

from app.common import page_runner, text, waiting
from app.common.purchase_pickers import open_context
from app.common.selection import Selection
from app.shap import attributes, influences
from whyrec import run_config


def show() -> None:
    selection = Selection("purchases")
    view = selection.views(
        {"one": "One model", "purchases": "By their purchases", "network": "Beside the neural network"}
    )
    controls = st.grid(6, min_column_width=150)
    context = open_context(controls, selection)
    with controls:
        model, customer = context.model(), context.customer()
    text.about(context.info)
    if run := context.run(model, edits=True):
        with controls.cell(column_span=2):
            item = context.item(run, customer)
        with controls:
            crowd = attributes.pick_crowd(context, run, item)
        question, runs = attributes.Question(context, item, customer, context.as_of(run), crowd), [run]
        # A model that reads plain tables has no attributes to show.
        if view == "purchases" or not run.has_attributes:
            if view == "network":
                text.note("{} reads only purchases, so it shares no attribute with the network.", run.label)
            influences.show(question, run)
            return
        if view == "network" and (network := waiting.run_for(run_config(context.info.name, "mlp"))):
            if item in network.catalogue:
                runs.append(network)
            else:
                st.info("The neural network does not rank this item.")
        attributes.show(question, runs)


page_runner.page("What drives an item’s score?", show)
