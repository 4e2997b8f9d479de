"""What the edits did: the ranking before and after, the rules that turned, and the edits themselves."""

from urllib.parse import urlencode

import pandas as pd
import streamlit as st
from markupsafe import Markup

from app.common import text, waiting
from app.common.text import fill
from app.common.url_state import visit
from app.what_if.state import EditSession
from whyrec import is_read_only, run_config
from whyrec.render.pictures import slope_chart

RULES_SHOWN = 4


def rankings(session: EditSession) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the whole ranking before the edits, and after them."""
    before = session.original.ranking()
    return before, session.edited.ranking() if session.history.made else before


def show_headline(session: EditSession, item: str, before: pd.DataFrame, after: pd.DataFrame) -> None:
    """Say in a sentence what comes first now, and where the followed item stands."""
    names, was, now = session.context.names, pd.Index(before["item"]), pd.Index(after["item"])
    rank, earlier = now.get_loc(item) + 1, was.get_loc(item) + 1
    followed = "" if rank == 1 else fill(" <b>{}</b> is number {}", names[item], rank)
    if not (made := len(session.history.made)):
        text.lead(
            "Customer <b>{}</b> is offered <b>{}</b> first.{} Make an edit, and the list moves.",
            session.customer,
            names[was[0]],
            text.only_if(followed, followed + "."),
        )
        return
    text.lead(
        "After {}, <b>{}</b> {}.{}",
        text.count(made, "edit"),
        names[now[0]],
        "is still first" if was[0] == now[0] else fill("comes first, in place of <b>{}</b>", names[was[0]]),
        text.only_if(
            followed, fill("{}, {}.", followed, "as before" if rank == earlier else f"and was {earlier}")
        ),
    )


def show(session: EditSession, item: str, before: pd.DataFrame, after: pd.DataFrame) -> None:
    """Show the slope chart, the rules that changed, the edits and their buttons."""
    names, made = session.context.names, session.history.made
    aside = _changed_rules(session, item) if session.run.has_clauses else Markup()
    if made:
        aside += fill(
            "<div>{}{}</div>",
            text.label("Your edits"),
            text.bullets((edit.describe(names) for edit in made), "ol"),
        )
    template = '<div class="wr-aside">{}<div class="wr-stack">{}</div></div>'
    st.html(fill(template, slope_chart.chart(before, after, names, item), aside))
    _show_buttons(session, item)
    if session.run.model != "mlp" and session.context.selection.toggle(
        "Beside the neural network", "network"
    ):
        _show_network(session, item)


def _show_buttons(session: EditSession, item: str) -> None:
    """Show Undo, Reset, and the button that saves or shares the edits as a link."""
    made = bool(session.history.made)
    with st.container(horizontal=True):
        st.button("Undo", icon=":material/undo:", disabled=not made, on_click=session.undo)
        st.button("Reset", icon=":material/restart_alt:", disabled=not made, on_click=session.reset)
        if is_read_only():
            sharing = st.button("Share as a link", icon=":material/link:", disabled=not made)
            query = visit().view.query if sharing else ""
        else:
            st.button("Save as a link", icon=":material/link:", disabled=not made, on_click=session.save)
            saved = session.context.selection.peek("scenario")
            query = urlencode({"scenario": saved, "item": item}) if saved else ""
    if query:
        st.code(f"{st.context.url or '/what_if'}?{query}", language=None, wrap_lines=True)


def _show_network(session: EditSession, item: str) -> None:
    """Show what the same edits to the customer do in the neural network."""
    if not (network := waiting.run_for(run_config(session.run.dataset, "mlp"))):
        return
    if network.config.dataset != session.run.config.dataset or item not in network.catalogue:
        text.note("The neural network does not rank this item on this data.")
        return
    customer = network.what_if(session.customer, session.as_of)
    before, after = customer.ranking(), customer.edited(session.history.customer_edits).ranking()
    st.html(
        text.label("The same customer edits, in the neural network")
        + slope_chart.chart(before, after, session.context.names, item)
    )


def _changed_rules(session: EditSession, item: str) -> Markup:
    """Return HTML for the item's rules that the edits turned on, turned off or reweighted."""
    points: list[dict[str, float]] = []
    texts: dict[str, str] = {}
    for customer in (session.original, session.edited):
        fired = customer.fired_clauses(item)
        points.append({clause.name: clause.weight for clause in fired})
        texts |= {clause.name: clause.summary for clause in fired}
    before, after = points
    moves = {name: move for name in texts if (move := after.get(name, 0) - before.get(name, 0))}
    order = sorted(moves, key=lambda name: -abs(moves[name]))
    lines = []
    for name in order[:RULES_SHOWN]:
        turn = "Off" if name not in after else "On" if name not in before else "Reweighted"
        lines.append((fill("<b>{}:</b> {}", turn, texts[name]), text.signed(moves[name])))
    if rest := order[RULES_SHOWN:]:
        lines.append((fill("And {} more", len(rest)), text.signed(sum(map(moves.__getitem__, rest)))))
    nothing = (
        "None has switched on or off." if session.history.made else "Any that switch on or off show here."
    )
    heading = text.label(f"The rules of {session.context.names[item]}")
    return fill("<div>{}{}</div>", heading, text.rows(lines or [(nothing, "")]))
