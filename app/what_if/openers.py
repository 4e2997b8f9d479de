"""Three edits to try with one click."""

import streamlit as st

from app.common import text
from app.what_if.state import Session
from whyrec import Edit
from whyrec.purchases.what_if.suggestions import openers


@st.cache_data(show_spinner=False, max_entries=256)
def _found(run_id: str, customer: str, day: int, _session: Session) -> list[Edit]:
    return openers(_session.run.recommender.model, _session.original)


def show(session: Session) -> None:
    """They are for the customer as they are, and stay in place while edits are made."""
    with st.container(horizontal=True, key="openers"):
        for number, edit in enumerate(
            _found(session.run.id, session.customer, session.original.day, session)
        ):
            st.button(
                text.markdown(f"What if {edit.supposed(session.context.names)}?"),
                f"opener-{number}",
                disabled=edit in session.history.made,
                on_click=_try,
                args=(session, edit),
                wrap=True,
            )


def _try(session: Session, edit: Edit) -> None:
    session.push(edit)
    if edit.item in session.run.catalogue:
        session.context.selection.set("item", edit.item)
