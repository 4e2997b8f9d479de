"""Editing the model."""

from typing import Any

import pandas as pd
import streamlit as st

from app.common import text
from app.common.url_state import visit
from app.what_if.state import EditSession
from whyrec import ClauseEdit, edit_clauses, is_read_only
from whyrec.render.formats import day_words

EXAMPLES = 3


@st.cache_data(show_spinner="Scoring the validation window", max_entries=64)
def _effect(run_id: str, edits: str, _session: EditSession) -> tuple[dict[str, float], pd.DataFrame]:
    """Return `run.effect` and `run.affected` for the session's clause edits. The rest is the cache's key."""
    clause_edits = _session.history.clause_edits
    return _session.run.effect(clause_edits), _session.run.affected(clause_edits)


def show(session: EditSession, item: str, results: Any) -> None:
    """Show the controls that mute or reweight rules, and what that does to everyone."""
    run, selection = session.run, session.context.selection
    # The choices are the unedited model's, so that a second click on Mute meets the same rule.
    clauses = run.clauses(item, session.record, session.as_of).set_index("clause")
    kinds = {"clause": "One rule"} if len(clauses) else {}
    whole = "A whole line" if run.has_card else "All that use a fact"
    if selection.switch("Edit", "rule", kinds | {"attribute": whole}) == "clause":
        _edit_one_rule(session, item, clauses)
    elif used := session.original.attributes_in_use(item):
        fact = st.selectbox("Fact", used, key="muted fact")
        st.button(
            "Mute",
            type="primary",
            disabled=fact not in session.edited.attributes_in_use(item),
            on_click=lambda: session.push(ClauseEdit(attribute=st.session_state["muted fact"])),
        )
    if session.history.clause_edits:
        with results:
            _show_effect_on_everyone(session)


def _edit_one_rule(session: EditSession, item: str, clauses: pd.DataFrame) -> None:
    """Show a picker of the item's clauses, with buttons to reweight or mute the chosen one."""
    labels = {
        row.Index: f"{row.Index}{text.only_if(row.fires, ' ✓')}: {row.text}"[:90]
        for row in clauses.itertuples()
    }
    heaviest = clauses["weight"].where(clauses["fires"], 0).idxmax()
    if visit().changed & {"dataset", "model", "item"}:
        session.context.selection.imply("clause")
    name = session.context.selection.choose("Rule of the followed item", "clause", labels, heaviest)
    edited = session.edited_run.clauses(item, session.record, session.as_of).set_index("clause")
    clause = (edited if name in edited.index else clauses.assign(weight=0.0)).loc[name]
    text.note(
        "{}If {}, add {}. It is {}, and {} for this customer.",
        text.only_if(not clause["weight"], "Muted. "),
        session.run.item_clauses(item).named(name).summary,
        text.signed(clause["weight"]),
        "shared by all items" if clause["bank"] == "shared" else "this item’s own",
        "fires" if clause["fires"] else "does not fire",
    )
    owner, key = item if clause["bank"] == "own" else "", f"weight-{item}-{name}-{clause['weight']}"
    step = 1.0 if float(clause["weight"]).is_integer() else 0.1
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.number_input("Weight", value=float(clause["weight"]), step=step, format="%g", key=key, width=130)
        st.button("Reweight", on_click=lambda: session.push(ClauseEdit(name, st.session_state[key], owner)))
        mute = ClauseEdit(name, 0.0, owner)
        st.button("Mute", type="primary", disabled=not clause["weight"], on_click=session.push, args=(mute,))


def _show_effect_on_everyone(session: EditSession) -> None:
    edits, names = session.history.clause_edits, session.context.names
    effect, changes = _effect(session.run.id, repr(edits), session)
    swapped = changes["customer"].nunique()
    st.subheader("Who is affected", anchor=False)
    text.lead(
        "Of {} customers’ lists on {}, <b>{}</b> get another item{}. MAP@12 moves by {} ({} to {}).",
        f"{effect['customers']:,}",
        day_words(session.run.test_start - pd.Timedelta(days=session.run.settings["window"])),
        f"{swapped:,}",
        text.only_if(
            effect["changed"] > swapped, f", and {effect['changed'] - swapped:,} more only a new order"
        ),
        *(
            f"{change:+.4f}".replace("-", "−")
            for change in (effect["after"] - effect["before"], effect["low"], effect["high"])
        ),
    )
    net = changes.groupby("item")["change"].sum()
    sides = {"In more lists": net[net > 0].nlargest(5), "In fewer lists": net[net < 0].nsmallest(5)}
    parts = [
        text.panel(
            heading, "", text.rows((names[item], text.signed(count)) for item, count in counts.items())
        )
        for heading, counts in sides.items()
        if len(counts)
    ]
    first = changes.drop_duplicates(["customer", "change"]).pivot(
        index="customer", columns="change", values="item"
    )
    if len(first):
        examples = (
            (text.fill("<b>{}</b> gets {} in place of {}", customer, names[row[1]], names[row[-1]]), "")
            for customer, row in first[:EXAMPLES].iterrows()
        )
        parts.append(text.panel("For example", "", text.rows(examples)))
        st.html(text.cards(parts, 220))
    scores = session.run.validation_scores
    text.note(
        "These lists are from the start of the validation window, and the interval is 95%. The model also "
        "learned from that window, so its {} there is no test score, and the comparison leans toward no "
        "edit.{}",
        f"{effect['before']:.3f}",
        f" Buy again scores {scores['buy-again']:.3f} there, and Popularity {scores['popularity']:.3f}."
        if "popularity" in scores
        else "",
    )
    if not is_read_only() and st.button("Save as a new run", icon=":material/save:"):
        with st.spinner("Testing the edited model"):
            saved = edit_clauses(session.run, edits)
        st.success(
            text.markdown(
                f"Saved as “{saved.title}”, which is now in every model picker. The original is unchanged."
            )
        )
