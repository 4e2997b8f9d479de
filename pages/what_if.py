"""The What if page: edit a customer or a rule, and watch the ranking move."""

from dataclasses import replace

import streamlit as st

from app.common import page_runner, text
from app.common.header import Header
from app.common.purchase_pickers import open_context
from app.what_if import (
    customer_tool,
    outcome,
    rules_tool,
    suggested_edits,
    timeline,
    why_not_tool,
)
from app.what_if.state import EditSession, linked_scenario
from whyrec import jobs

TOOLS = {
    "customer": ("Customer", customer_tool.show),
    "reach": ("Why not?", why_not_tool.show),
    "rules": ("Rules", rules_tool.show),
}


def show(header: Header) -> None:
    selection, controls = header.selection, header.controls
    if selection.peek("tool") in ("sweep", "ties"):
        selection.imply("sweep", "yes" if selection.peek("tool") == "sweep" else "no")
        selection.imply("tool", "reach")
    scenario = linked_scenario(selection)
    context = open_context(header)
    # A scenario keeps the data that it was made on, even if its dataset has since been imported again.
    if scenario:
        context = replace(context, info=jobs.shared_run(scenario.run).config.dataset)
    with controls:
        model, customer = context.model(), context.customer()
    if run := context.run(model, edits=True):
        session = EditSession(context, run, customer, context.as_of(run))
        with controls.cell(column_span=2):
            item = context.item(run, customer, rank=3, noun="item to follow")
        with controls:
            context.moment()
        before, after = outcome.rankings(session)
        outcome.show_headline(session, item, before, after)
        suggested_edits.show(session)
        timeline.show(session, item, before["item"])
        results, tools = st.columns([8, 4], gap="medium")
        with results:
            outcome.show(session, item, before, after)
        with tools:
            names = {
                key: name for key, (name, _) in TOOLS.items() if key != "rules" or session.run.has_clauses
            }
            tool = selection.switch(
                "Tool", "tool", names, label_visibility="collapsed", width="stretch", wrap=True
            )
            with st.container():
                if refused := st.session_state.pop("refused", None):
                    st.warning(text.markdown(refused), icon=":material/block:")
            TOOLS[tool][1](session, item, results)


page_runner.page("What would change it?", show, "purchases", following=("add", "swap", "purchase", "clause"))
