"""The machine's tastes: the largest, their inclusion heatmap, one taste in full, and what they add."""

from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from app.clauses import ablation, taste_panel
from app.common import plots, text
from app.common.purchase_pickers import Context, when
from whyrec import PurchaseRun
from whyrec.render.charts.tastes import heatmap

LARGEST, ROWS, SEVERAL = 10, 15, 4


def show(context: Context, controls: Any, run: PurchaseRun, model: str, customer: str) -> None:
    """Show a run's tastes, with one customer's lit."""
    if not run.has_tastes:
        text.lead(
            "{} has no tastes. The machine needs baskets in which the same products keep meeting. The other "
            "views show the rules that it does have.",
            run.label,
        )
        return
    selection, as_of = context.selection, context.as_of(run)
    table, theirs = run.tastes(as_of=as_of), run.tastes(customer, as_of)
    table["lit"] = table["taste"].isin(theirs["taste"])
    text.lead(
        "The Tsetlin machine found <b>{}</b> in this shop’s baskets. Customer <b>{}</b> has {} of them {}.",
        text.count(len(table), "taste"),
        customer,
        len(theirs) or "none",
        when(as_of),
    )
    verdict = st.container()
    opening = table[:LARGEST].sort_values("lit", ascending=False, kind="stable")["taste"].iloc[0]
    chosen = selection.get("taste", table["taste"].tolist(), opening)
    _show_largest(context, table[:LARGEST], chosen)

    with controls:
        whose = selection.choose(
            "Clauses shown", "whose", {"shop": "The shop’s", "customer": "This customer’s"}, "shop"
        )
    with controls.cell(column_span=2), st.container(key="snapshots"):
        examples = _choose_snapshot(context, run)
    picture, panel = st.columns([7, 3], gap="medium")
    with picture:
        # The very largest are often one word each, so clauses of several literals fill the other rows.
        sizes = run.taste_literals.query("examples.isna()")["taste"].value_counts()
        ranked = (theirs if whose == "customer" else table)["taste"]
        shown = [chosen, *ranked[:LARGEST], *ranked[ranked.map(sizes) >= SEVERAL], *ranked]
        rows = table[table["taste"].isin(list(dict.fromkeys(shown))[:ROWS])]
        chart = heatmap(rows, run.taste_literals, examples, chosen)
        alt = "Clauses against the literals that they include"
        plots.show(chart, "tastes", alt, partial(selection.set, "taste"))
        text.note(
            "Above are the largest tastes, with their share of customers. Each row is one clause, and each "
            "column a literal: a product, or any product with a word or an attribute. This customer’s "
            "clauses are ticked and shaded. Click a cell to read its clause.{}",
            text.only_if(examples, " A number at the right counts other literals that the clause held then."),
        )
    with panel, st.container(border=True, key="taste-detail"):
        labels = {row.taste: row.label for row in table.itertuples()}
        selection.choose("Taste", "taste", labels, chosen, label_visibility="collapsed")
        because = theirs.set_index("taste")["because"].get(chosen, [])
        taste_panel.show(
            context, run, run.taste(chosen, as_of), because, {"model": model, "customer": customer}
        )
    ablation.show(run, verdict)


def _show_largest(context: Context, largest: pd.DataFrame, chosen: str) -> None:
    """Show the largest tastes as buttons, each with its share of customers."""
    labels = {row.taste: f"{text.markdown(row.label)} **{row.share:.0%}**" for row in largest.itertuples()}
    key = f"largest-{context.info.name}-{chosen}"
    st.pills(
        f"The {len(labels)} largest, with their share of customers",
        list(labels),
        default=chosen if chosen in labels else None,
        format_func=labels.__getitem__,
        key=key,
        label_visibility="collapsed",
        on_change=lambda: context.selection.set("taste", st.session_state[key] or chosen),
    )


def _choose_snapshot(context: Context, run: PurchaseRun) -> int | None:
    """Show a slider over the training, and return the examples seen at the chosen snapshot, or None."""
    seen = run.taste_literals["examples"].dropna().unique()
    stages = {str(count): f"{count:,} examples" for count in seen} | {"model": "Finished"}
    stage = context.selection.slide("Watch them form", "seen", stages, "model")
    return None if stage == "model" else int(stage)
