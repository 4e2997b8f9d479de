"""Editing the model."""

import streamlit as st

from app import text
from app.defaults import read_only
from app.what_if.state import Session
from whyrec import ClauseEdit, edit_clauses
from whyrec.purchases.what_if.clause_edits import attributes_in_use


@st.cache_data(show_spinner="Scoring the validation window", max_entries=64)
def _effect(run_id: str, edits: str, _session: Session) -> dict[str, float]:
    return _session.run.effect(_session.scenario.clause_edits)


def show(session: Session, item: str) -> None:
    run, selection = session.run, session.context.selection
    clauses = run.clauses(item, session.record, session.as_of).set_index("clause")
    kinds = {"clause": "One clause"} if len(clauses) else {}
    if selection.switch("Edit", "rule", kinds | {"attribute": "All that use an attribute"}) == "clause":
        labels = {
            row.Index: f"{row.Index}, weight {row.weight:+.3g}{text.only_if(row.fires, ', fires')}"
            for row in clauses.itertuples()
        }
        name = selection.choose(
            "Clause of the followed item",
            "clause",
            labels,
            clauses["weight"].where(clauses["fires"], 0).idxmax(),
        )
        clause = clauses.loc[name]
        text.note(
            "If {}. {}",
            clause["text"].replace("; ", " and "),
            "It is shared by all items." if clause["bank"] == "shared" else "It is this item’s own.",
        )
        owner = item if clause["bank"] == "own" else ""
        with st.container(horizontal=True, vertical_alignment="bottom"):
            weight = st.number_input(
                "Weight", value=float(clause["weight"]), step=0.1, format="%.3f", width=150
            )
            st.button("Reweight", on_click=session.push, args=(ClauseEdit(name, weight, owner),))
            st.button("Mute", type="primary", on_click=session.push, args=(ClauseEdit(name, 0.0, owner),))
    elif used := attributes_in_use(run.workings.clauses(item)):
        attribute = st.selectbox("Attribute", used)
        st.button("Mute", type="primary", on_click=session.push, args=(ClauseEdit(attribute=attribute),))

    if not (edits := session.scenario.clause_edits):
        return
    effect = _effect(run.id, repr(edits), session)
    lines = (
        ("Validation MAP@12", f"{effect['before']:.4f} → {effect['after']:.4f}"),
        ("Customers whose top 12 changes", f"{effect['changed']:,} of {effect['customers']:,}"),
    )
    st.html(text.label("The effect on everyone") + text.rows(lines))
    text.note(
        "A change of order counts. The model also learned from this window, so the comparison leans toward "
        "the unedited model."
    )
    if not read_only() and st.button("Save as a new run", icon=":material/save:"):
        with st.spinner("Testing the edited model"):
            saved = edit_clauses(run, edits)
        st.success(f"Saved as `{saved.id}`, which is now in every model picker. The original is unchanged.")
