"""Asking what would lift an item, and what would break a tie."""

from typing import Any

import streamlit as st

from app import text
from app.what_if.state import Session
from whyrec.purchases.features.attributes import spoken
from whyrec.purchases.what_if.counterfactuals import MOST_EDITS, Answer
from whyrec.purchases.what_if.edit_space import lockable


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
def _search(scenario: Any, item: str, top: int, locked: list[str], _session: Session) -> Answer:
    return _session.edited_run.counterfactuals(_session.record, item, top, _session.as_of, locked=locked)


def show_reach(session: Session, item: str) -> None:
    goals = {"1": "First", "3": "Top 3", "12": "Top 12"}
    top = int(session.context.selection.switch("What would put the item", "top", goals))
    answer, names = (
        _search(repr(session.scenario), item, top, _locks(session), session),
        session.context.names,
    )
    if answer.rank <= top:
        st.html(
            text.fill(
                "<b>{}</b> is there already, at number {}. Follow another item to see what would lift it.",
                names[item],
                answer.rank,
            )
        )
        return
    for number, option in enumerate(answer.options):
        with st.container(border=True, horizontal=True, vertical_alignment="center", wrap=False):
            st.html(
                text.label(text.count(len(option), "edit"))
                + text.rows((edit.describe(names), "") for edit in option)
            )
            st.button(
                "Apply",
                key=f"option-{number}",
                type="secondary" if number else "primary",
                on_click=session.push,
                args=tuple(option),
            )
    searched = f"{answer.tried:,} sets of {answer.edits} possible edits"
    if not answer.options:
        st.info(
            f"None found. The search tried {searched}, with up to {MOST_EDITS} in a set. It proved that none "
            f"of {answer.proved} or fewer works.",
            icon=":material/search_off:",
        )
    elif answer.minimal:
        text.note(
            "Each was checked by scoring it. The first is proved smallest among the edits considered ({} "
            "tried).",
            searched,
        )
    else:
        text.note(
            "Each was checked by scoring it. A smaller set may exist: after {}, the search proved only that "
            "none of {} or fewer works.",
            searched,
            answer.proved,
        )


def why_not(session: Session, item: str) -> None:
    table = session.edited_run.clauses(item, session.record, session.as_of)
    against = table[table["fires"] & (table["weight"] < 0)].nsmallest(2, "weight")
    missed = table[(table["weight"] > 0) & (table["failing"].map(len) == 1)].nlargest(3, "weight")
    lines = [
        (f"Marked down because {row.text.replace('; ', ' and ')}", text.signed(row.weight))
        for row in against.itertuples()
    ]
    lines += [(f"It would gain if {row.failing[0]}", text.signed(row.weight)) for row in missed.itertuples()]
    st.html(text.label(f"What holds {session.context.names[item]} back") + text.rows(lines))


def show_ties(session: Session, item: str) -> None:
    names = session.context.names
    ties = session.edited_run.ties(session.record, as_of=session.as_of, locked=_locks(session))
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
