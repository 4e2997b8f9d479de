"""Asking what would lift an item, and what holds it back."""

from typing import Any

import streamlit as st

from app.common import text
from app.what_if import sweep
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


def show(session: EditSession, item: str, results: Any) -> None:
    """Show what would lift the followed item, the rules that hold it back, and how its score moves."""
    _show_ways(session, item)
    with results:
        if session.run.has_clauses:
            _show_obstacles(session, item)
        if section := session.context.selection.section("Its score as one thing varies", "sweep"):
            with section:
                sweep.show(session, item)


def _show_ways(session: EditSession, item: str) -> None:
    """Show the edits that would take an item to the chosen place, or else the one that comes closest."""
    goals = {"1": "To first place", "3": "To the top 3", "12": "To the top 12"}
    top = int(
        session.context.selection.switch("Goal", "top", goals, label_visibility="collapsed", width="stretch")
    )
    answer, locked = st.container(), _pick_locks(session)
    with answer:
        _show_options(session, item, top, _search(repr(session.scenario), item, top, locked, session))


def _show_options(session: EditSession, item: str, top: int, ways: Any) -> None:
    """Show what a search found, with a button to make each set of edits."""
    names = session.context.names
    first = ways.searches[0]
    if first.rank <= top:
        there = "<b>{}</b> is there already, at number {}. Follow another item to see what would lift it."
        st.html(text.fill(there, names[item], first.rank))
        return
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
            "{}New purchases come before changes to the past. Each was checked by scoring it. {}",
            text.only_if(ways.only_itself, "The only way found is for them to have bought the item itself. "),
            "The first is the smallest of its sort." if first.minimal else "A smaller set may exist.",
        )


def _show_obstacles(session: EditSession, item: str) -> None:
    obstacles = describe_obstacles(session.edited.obstacles(item))
    if lines := [(words, text.signed(points)) for words, points in obstacles]:
        st.html(text.label(f"What holds {session.context.names[item]} back") + text.rows(lines))
