"""Three edits to try with one click."""

import streamlit as st

from app.common import text
from app.what_if.state import EditSession
from whyrec import Edit


@st.cache_data(show_spinner=False, max_entries=256)
def _suggestions(run_id: str, customer: str, day: int, _session: EditSession) -> list[Edit]:
    return _session.original.suggest_edits()


def show(session: EditSession) -> None:
    """Show a button for each suggestion. They are for the unedited customer, so they stay in place."""
    with st.grid(3, min_column_width=240, gap="xsmall", key="openers"):
        for number, edit in enumerate(
            _suggestions(session.run.id, session.customer, session.original.record.day, session)
        ):
            st.button(
                text.markdown(f"What if {edit.as_condition(session.context.names)}?"),
                f"opener-{number}",
                disabled=edit in session.history.made,
                on_click=_make_edit,
                args=(session, edit),
                wrap=True,
                width="stretch",
            )


def _make_edit(session: EditSession, edit: Edit) -> None:
    """Make an edit, and follow the item that it is about."""
    session.push(edit)
    if edit.item in session.run.catalogue:
        session.context.selection.set("item", edit.item)
