"""Asking what would lift an item, and what would break a tie."""

from typing import Any

import streamlit as st

from app.common import text
from app.what_if.state import Session
from whyrec.purchases.features.attributes import spoken
from whyrec.purchases.what_if.candidate_edits import lockable
from whyrec.purchases.what_if.counterfactuals import MOST_EDITS
from whyrec.purchases.what_if.customer_edits import supposing
from whyrec.purchases.what_if.suggestions import Ways, likeliest, obstacles


def _locks(session: Session) -> list[str]:
    options = text.distinct({name: spoken(name) for name in lockable(session.run.data)})
    return st.multiselect(
        "Leave unchanged",
        list(options),
        format_func=options.__getitem__,
        key=f"locks-{session.run.dataset}",
        placeholder="Anything may change",
        persist_state="session",
    )


@st.cache_data(show_spinner="Searching for edits", max_entries=64)
def _search(scenario: Any, item: str, top: int, locked: list[str], _session: Session) -> Ways:
    recommender = _session.edited_run.recommender
    return likeliest(recommender.model, _session.record, recommender.place(item), top, locked)


def show_reach(session: Session, item: str, results: Any) -> None:
    goals, names = {"1": "First", "3": "Top 3", "12": "Top 12"}, session.context.names
    top = int(session.context.selection.switch("What would put the item", "top", goals))
    ways = _search(repr(session.scenario), item, top, _locks(session), session)
    if (rank := ways.answers[0].rank) <= top:
        there = "<b>{}</b> is there already, at number {}. Follow another item to see what would lift it."
        st.html(text.fill(there, names[item], rank))
        return
    if ways.only_itself:
        text.note("The only way found is for them to have bought the item itself.")
    options = [option for answer in ways.answers for option in answer.options]
    for number, option in enumerate(options[:3]):
        suppositions = supposing(option, names)
        with st.container(border=True, horizontal=True, vertical_alignment="center", wrap=False):
            st.html(
                text.fill("It would be {} if {}.", "first" if top == 1 else f"in the top {top}", suppositions)
            )
            kind: Any = "secondary" if number else "primary"
            st.button("Apply", key=f"option-{number}", type=kind, on_click=session.push, args=tuple(option))
    answer = ways.answers[0]
    if not options:
        st.info(
            f"None found. The search tried {answer.tried:,} sets of {answer.edits} possible edits, with up "
            f"to {MOST_EDITS} in a set. It proved that none of {answer.proved} or fewer works.",
            icon=":material/search_off:",
        )
    else:
        text.note(
            "New purchases come before changes to the past. Each was checked by scoring it. {}",
            "The first is the smallest of its sort." if answer.minimal else "A smaller set may exist.",
        )
    if session.has_clauses:
        with results:
            _why_not(session, item)


def _why_not(session: Session, item: str) -> None:
    reading = session.edited_run.recommender.clauses(item)
    if lines := [(words, text.signed(points)) for words, points in obstacles(reading, session.record)]:
        st.html(text.label(f"What holds {session.context.names[item]} back") + text.rows(lines))


def show_ties(session: Session, item: str, results: Any) -> None:
    names = session.context.names
    ties = session.edited_run.ties(session.described, as_of=session.as_of, locked=_locks(session))
    if ties.empty:
        st.html("No two neighbours in the top 12 are tied, or nearly so.")
    for tie in ties.itertuples():
        with st.container(border=True):
            gap = f"{tie.gap:.3g} apart" if tie.gap else "tied"
            st.html(
                text.fill(
                    "{}<b>{}</b> and <b>{}</b>",
                    text.label(f"Numbers {tie.rank} and {tie.rank + 1}, {gap}"),
                    names[tie.upper],
                    names[tie.lower],
                )
            )
            if tie.edit is None:
                text.note("No single edit was found that swaps them.")
                continue
            with st.container(horizontal=True, vertical_alignment="center", wrap=False):
                text.note("To put the second ahead: {}.", tie.edit.describe(names))
                st.button("Apply", key=f"tie-{tie.rank}", on_click=session.push, args=(tie.edit,))
