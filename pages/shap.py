import streamlit as st

from app import serving, text, waiting
from app.purchases import influences, shapley
from app.purchases.context import open_context
from app.state.selection import Selection
from whyrec.runs.recipe import Recipe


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
            crowd = shapley.pick_crowd(context, run, item)
        question, runs = shapley.Question(context, item, customer, context.as_of(run), crowd), [run]
        # A model that reads plain tables has no attributes to show.
        if view == "purchases" or run.workings.model.reads_tables:
            if view == "network":
                text.note("{} reads only purchases, so it shares no attribute with the network.", run.label)
            influences.show(question, run)
            return
        if view == "network" and (network := waiting.run_for(Recipe.of(context.info.name, "mlp"))):
            if item in network.catalogue:
                runs.append(network)
            else:
                st.info("The neural network does not rank this item.")
        shapley.show(question, runs)


serving.page("What drives an item’s score?", show)
