"""Asking what would lift an item, and what would break a tie."""

from typing import Any

import streamlit as st

from app.common import text
from app.what_if.state import EditSession
from whyrec.render.formats import spoken
from whyrec.render.what_if import describe_failed_search, describe_obstacles, edits_as_condition


def _pick_locks(session: EditSession) -> list[str]:
    """Show a picker of what a search must leave unchanged, and return the choice."""
    options = text.distinct({name: spoken(name) for name in session.edited.lockable})
    return st.multiselect(
        "Leave unchanged",
        list(options),
        format_func=options.__getitem__,
        key=f"locks-{session.run.dataset}",
        placeholder="Anything may change",
        persist_state="session",
    )


@st.cache_data(show_spinner="Searching for edits", max_entries=64)
def _search(scenario: Any, item: str, top: int, locked: list[str], _session: EditSession) -> Any:
    """Search for ways to lift an item. `scenario` stands for the session in the cache's key."""
    return _session.edited.ways_to_lift(item, top, locked)


def show_why_not(session: EditSession, item: str, results: Any) -> None:
    """Show the edits that would lift the followed item, and the rules that hold it back."""
    goals, names = {"1": "First", "3": "Top 3", "12": "Top 12"}, session.context.names
    top = int(session.context.selection.switch("What would put the item", "top", goals))
    ways = _search(repr(session.scenario), item, top, _pick_locks(session), session)
    first = ways.searches[0]
    if first.rank <= top:
        there = "<b>{}</b> is there already, at number {}. Follow another item to see what would lift it."
        st.html(text.fill(there, names[item], first.rank))
        return
    if ways.only_itself:
        text.note("The only way found is for them to have bought the item itself.")
    options = [option for search in ways.searches for option in search.options]
    goal = "It would be first" if top == 1 else f"It would be in the top {top}"
    if not options:
        goal = f"It would rise from number {first.rank} to {first.closest_rank}"
    for number, option in enumerate(filter(None, options[:3] or [first.closest])):
        condition = edits_as_condition(option, names)
        with st.container(border=True, horizontal=True, vertical_alignment="center", wrap=False):
            st.html(text.fill("{} if {}.", goal, condition))
            kind: Any = "secondary" if number else "primary"
            st.button("Apply", key=f"option-{number}", type=kind, on_click=session.push, args=tuple(option))
    if not options:
        text.note("{}", describe_failed_search(first))
    else:
        text.note(
            "New purchases come before changes to the past. Each was checked by scoring it. {}",
            "The first is the smallest of its sort." if first.minimal else "A smaller set may exist.",
        )
    if session.run.has_clauses:
        with results:
            _show_obstacles(session, item)


def _show_obstacles(session: EditSession, item: str) -> None:
    obstacles = describe_obstacles(session.edited.obstacles(item))
    if lines := [(words, text.signed(points)) for words, points in obstacles]:
        st.html(text.label(f"What holds {session.context.names[item]} back") + text.rows(lines))


def show_ties(session: EditSession, item: str, results: Any) -> None:
    """Show the neighbours in the list that nearly tie, each with an edit that swaps them."""
    names = session.context.names
    ties = session.edited_run.ties(session.record, as_of=session.as_of, locked=_pick_locks(session))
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
