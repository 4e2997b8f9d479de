from dataclasses import replace

import streamlit as st

from app import serving, text, waiting
from app.purchases.context import open_context
from app.selection import Selection
from app.what_if import customer_tool, outcome, rules_tool, search_tools
from app.what_if.state import Session, linked_scenario

TOOLS = {
    "customer": ("Customer", customer_tool.show),
    "reach": ("Why not?", search_tools.show_reach),
    "ties": ("Ties", search_tools.show_ties),
    "rules": ("Rules", rules_tool.show),
}


def show() -> None:
    selection = Selection("purchases")
    scenario = linked_scenario(selection)
    controls = st.grid(5, min_column_width=150)
    context = open_context(controls, selection)
    # A scenario keeps the data that it was made on, even if its dataset has since been imported again.
    if scenario and (made_on := waiting.load_run(scenario.run).recipe.dataset).name == context.info.name:
        context = replace(context, info=made_on)
    with controls:
        model, customer = context.model(), context.customer()
    text.about(context.info)
    if run := context.run(model):
        session = Session(context, run, customer, context.as_of(run))
        if scenario and scenario != session.scenario:
            del st.query_params["scenario"], st.session_state["scenario"]
        with controls.cell(column_span=2):
            item = context.item(run, customer, rank=3, noun="item to follow")
        lead, (tools, results) = st.container(), st.columns([4, 8], gap="medium")
        with results:
            outcome.show(session, item, lead)
        with tools:
            names = {key: name for key, (name, _) in TOOLS.items()}
            if not session.has_clauses:
                del names["rules"]
            tool = selection.switch(
                "Tool",
                "tool",
                names,
                label_visibility="collapsed",
                width="stretch",
            )
            if refused := st.session_state.pop("refused", None):
                st.warning(text.markdown(refused), icon=":material/block:")
            TOOLS[tool][1](session, item)
        if tool == "reach" and session.has_clauses:
            with results:
                search_tools.why_not(session, item)


st.title("What would change it?", anchor=False)
serving.run_alone(show)
