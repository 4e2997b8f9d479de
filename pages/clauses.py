import streamlit as st

from app import text
from app.purchases import clauses, whole_model
from app.purchases.context import open_context
from app.selection import Selection

st.title("The rules behind an item", anchor=False)
selection = Selection("purchases")
view = selection.switch(
    "View",
    "view",
    {"item": "One item", "pair": "Two items", "model": "The whole model"},
    label_visibility="collapsed",
)
controls = st.grid(6 if view == "pair" else 5, min_column_width=150)
context = open_context(controls, selection)
with controls:
    model = context.model("has_clauses")
    customer = context.customer(shown=view == "item")
text.about(context.info)
if run := context.run(model):
    if view == "model":
        whole_model.show(context, run)
    else:
        with controls.cell(column_span=2):
            item = context.item(run, customer)
        if view == "item":
            clauses.show(context, run, model, customer, item)
        else:
            with controls.cell(column_span=2):
                other = selection.pick(
                    "other item",
                    "other",
                    run.catalogue,
                    run.catalogue[-1 if item == run.catalogue[0] else 0],
                    context.names,
                )
            whole_model.show_pair(context, run, (item, other))
