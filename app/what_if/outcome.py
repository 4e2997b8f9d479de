"""What the edits did: the lists before and after, the clauses that turned, and the edits themselves."""

from urllib.parse import urlencode

import pandas as pd
import streamlit as st
from markupsafe import Markup

from app import text, waiting
from app.text import fill
from app.what_if.state import Session
from whyrec.runs.recipe import Recipe

SHOWN = 8
TURNED = 4


def _card(
    heading: str, items: pd.DataFrame, names: pd.Series, before: pd.Index | None = None, style: str = ""
) -> Markup:
    """`before` is the whole catalogue in its earlier order."""

    def move(item: str, rank: int) -> Markup:
        step = 0 if before is None else before.get_loc(item) - rank
        if step > 0:
            return fill(' <span class="wr-hit">▲{}</span>', step)
        if step < 0:
            return fill(' <span class="wr-hit wr-down">▼{}</span>', -step)
        return Markup()

    lines = text.rows(
        (fill("{}. {}{}", row.Index + 1, names[row.item], move(row.item, row.Index)), text.number(row.score))
        for row in items[:SHOWN].itertuples()
    )
    return fill(
        '<div class="wr-card {}"><div class="wr-body">{}{}</div></div>', style, text.label(heading), lines
    )


def show(session: Session, item: str, lead: st.delta_generator.DeltaGenerator) -> None:
    run, names, as_of = session.run, session.context.names, session.as_of
    before = run.recommend(session.customer, len(run.catalogue), as_of)
    after = (
        session.edited_run.recommend(session.record, len(run.catalogue), as_of)
        if session.history.made
        else before
    )
    was, now = pd.Index(before["item"]), pd.Index(after["item"])
    made = len(session.history.made)
    with lead:
        followed = (
            "" if item == now[0] else fill(" <b>{}</b> is number {}", names[item], now.get_loc(item) + 1)
        )
        if not made:
            text.lead(
                "Customer <b>{}</b> is offered <b>{}</b> first.{} Make an edit, and the list moves.",
                session.customer,
                names[was[0]],
                text.only_if(followed, followed + "."),
            )
        else:
            first = (
                fill("is still first")
                if was[0] == now[0]
                else fill("comes first, in place of <b>{}</b>", names[was[0]])
            )
            text.lead(
                "After {}, <b>{}</b> {}.{}",
                text.count(made, "edit"),
                names[now[0]],
                first,
                text.only_if(followed, fill("{}, and was {}.", followed, was.get_loc(item) + 1)),
            )

    cards, place = (
        [_card("Before", before, names), _card("After", after, names, was, "wr-first")],
        st.container(key="lists"),
    )
    network = waiting.run_for(Recipe.of(run.dataset, "mlp"))
    if network and network.id != run.id and network.recipe.dataset == run.recipe.dataset:
        usual, edited = (
            network.recommend(who, len(network.catalogue), as_of)
            for who in (session.customer, session.record)
        )
        cards.append(_card("Neural network, after", edited, names, pd.Index(usual["item"])))
    place.html(text.cards(cards, 215))
    _edits(session)
    if session.scenario.edits and session.has_clauses:
        _turned(session, item)


def _edits(session: Session) -> None:
    made, names = session.history.made, session.context.names
    if made:
        st.html(text.label("Your edits") + text.bullets((edit.describe(names) for edit in made), "ol"))
    with st.container(horizontal=True):
        st.button("Undo", icon=":material/undo:", disabled=not made, on_click=session.undo)
        st.button("Reset", icon=":material/restart_alt:", disabled=not made, on_click=session.reset)
        st.button("Save as a link", icon=":material/link:", disabled=not made, on_click=session.save)
    if scenario_id := st.query_params.get("scenario"):
        query = urlencode({"scenario": scenario_id, "item": st.query_params.get("item", "")})
        st.code(f"{st.context.url or '/what_if'}?{query}", language=None, wrap_lines=True)


def _turned(session: Session, item: str) -> None:
    workings = session.run.workings
    reading = workings.clauses(item)
    before, after = reading.fired(workings.histories([session.customer, session.record], session.as_of)).T
    cards = []
    for heading, turned, sign in (("on", after & ~before, 1), ("off", before & ~after, -1)):
        clauses = sorted(
            (reading.clauses[index] for index in turned.nonzero()[0]), key=lambda clause: -abs(clause.weight)
        )
        lines = [
            (fill("<b>{}</b> {}", clause.name, clause.text), text.signed(sign * clause.weight))
            for clause in clauses[:TURNED]
        ]
        if rest := clauses[TURNED:]:
            lines.append(
                (fill("and {} more", len(rest)), text.signed(sign * sum(clause.weight for clause in rest)))
            )
        cards.append(
            fill(
                "<div>{}{}</div>",
                text.label(f"{text.count(len(clauses), 'clause')} turned {heading}"),
                text.rows(lines),
            )
        )
    st.html(fill('<p class="wr-name">What that did to the clauses of {}</p>', session.context.names[item]))
    st.html(text.cards(cards, 280))
