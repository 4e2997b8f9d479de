"""What the edits did: the ranking before and after, the rules that turned, and the edits themselves."""

from urllib.parse import urlencode

import numpy as np
import pandas as pd
import streamlit as st
from markupsafe import Markup

from app.common import text, waiting
from app.common.text import fill
from app.common.url_state import visit
from app.what_if.state import Session
from whyrec.purchases.what_if.customer_record import as_histories
from whyrec.render import slope_chart
from whyrec.runs.config import RunConfig
from whyrec.store.read_only import is_read_only

TURNED = 4


def rankings(session: Session) -> tuple[pd.DataFrame, pd.DataFrame]:
    before = session.run.recommender.ranking(session.original)
    return before, session.edited_run.recommender.ranking(session.record) if session.history.made else before


def answer(session: Session, item: str, before: pd.DataFrame, after: pd.DataFrame) -> None:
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


def show(session: Session, item: str, before: pd.DataFrame, after: pd.DataFrame) -> None:
    names, made = session.context.names, session.history.made
    aside = _turned(session, item) if session.has_clauses else Markup()
    if made:
        aside += fill(
            "<div>{}{}</div>",
            text.label("Your edits"),
            text.bullets((edit.describe(names) for edit in made), "ol"),
        )
    template = '<div class="wr-aside">{}<div class="wr-stack">{}</div></div>'
    st.html(fill(template, slope_chart.chart(before, after, names, item), aside))
    _buttons(session, item)
    if session.run.model != "mlp" and session.context.selection.toggle(
        "Beside the neural network", "network"
    ):
        _network(session, item)


def _buttons(session: Session, item: str) -> None:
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


def _network(session: Session, item: str) -> None:
    if not (network := waiting.run_for(RunConfig.of(session.run.dataset, "mlp"))):
        return
    if network.config.dataset != session.run.config.dataset or item not in network.catalogue:
        text.note("The neural network does not rank this item on this data.")
        return
    before, after = map(network.recommender.ranking, (session.original, session.record))
    st.html(
        text.label("The same customer edits, in the neural network")
        + slope_chart.chart(before, after, session.context.names, item)
    )


def _turned(session: Session, item: str) -> Markup:
    sides = (session.run, session.original), (session.edited_run, session.record)
    points: list[dict[str, float]] = []
    texts: dict[str, str] = {}
    for run, record in sides:
        reading = run.recommender.clauses(item)
        fired = [reading.clauses[index] for index in np.flatnonzero(reading.fired(as_histories([record])))]
        points.append({clause.name: clause.weight for clause in fired})
        texts |= {clause.name: clause.text.replace("; ", ", and ") for clause in fired}
    before, after = points
    moves = {name: move for name in texts if (move := after.get(name, 0) - before.get(name, 0))}
    order = sorted(moves, key=lambda name: -abs(moves[name]))
    lines = []
    for name in order[:TURNED]:
        turn = "Off" if name not in after else "On" if name not in before else "Reweighted"
        lines.append((fill("<b>{}:</b> {}", turn, texts[name]), text.signed(moves[name])))
    if rest := order[TURNED:]:
        lines.append((fill("And {} more", len(rest)), text.signed(sum(map(moves.__getitem__, rest)))))
    nothing = (
        "None has switched on or off." if session.history.made else "Any that switch on or off show here."
    )
    heading = text.label(f"The rules of {session.context.names[item]}")
    return fill("<div>{}{}</div>", heading, text.rows(lines or [(nothing, "")]))
