"""A customer's recommendations, with their reasons and what they had bought."""

from dataclasses import replace
from typing import Any

import pandas as pd
import streamlit as st
from markupsafe import Markup

from app.common import tables, text, waiting
from app.common.purchase_pickers import Context, when
from app.common.text import fill, reason_rows
from whyrec import Policy, PurchaseRun, jobs, open_policy
from whyrec.render.markup import note_html
from whyrec.render.purchase_reasons import describe_basis, main_reasons

TOP, CARDS = 12, 3
HIT = Markup('<span class="wr-hit">✓ bought next</span>')


def pick_policy(context: Context) -> Policy | None:
    """Return the shop's saved policy, if it has one and the visitor has switched it on."""
    # This page shows what a list would hold, also for someone who is sent none.
    saved = replace(open_policy(context.info.name), suppress=(), control=0)
    applies = saved != Policy() and context.selection.toggle("Apply the shop’s saved policy", "saved_policy")
    return saved if applies else None


def _bought_next(run: PurchaseRun, customer: str, as_of: pd.Timestamp | None) -> pd.DataFrame:
    """Return the customer's first purchase of each item from `as_of` on."""
    purchases = run.data.purchases_of(customer)
    return purchases[:0] if as_of is None else purchases[purchases["date"] >= as_of].drop_duplicates("item")


def show(context: Context, controls: Any) -> None:
    """Show one customer's list from one model, with reasons and their history."""
    with controls:
        customer, model = context.customer(), context.model()
        context.moment()
    with controls.cell(column_span=2):
        only_new = context.selection.toggle("Leave out what they have bought before", "new")
    if not (run := context.run(model)):
        return
    as_of = pd.Timestamp(run.imported["as_of"]) if run.imported else context.as_of(run)
    policy = pick_policy(context)
    top = run.recommend(customer, TOP, as_of, exclude_bought=only_new, policy=policy)
    following = _bought_next(run, customer, as_of)
    if top.empty and run.imported:
        text.lead(
            "{} has nothing{} for customer <b>{}</b>.", run.label, text.only_if(only_new, " new"), customer
        )
        return
    if top.empty:
        why = (
            "has no item left under the policy"
            if policy
            else "has already bought every item that this model ranks"
        )
        text.lead("Customer <b>{}</b> {}.", customer, why)
        return
    top = top.assign(name=top["item"].map(context.names), hit=top["item"].isin(following["item"]))
    if as_of is None:
        outcome = ""
    elif len(following):
        outcome = fill(" They went on to buy <b>{} of its top {}</b>.", top["hit"].sum(), len(top))
    else:
        outcome = " They bought nothing in the test window."
    text.lead(
        "For customer <b>{}</b> {}, {} puts <b>{}</b> first.{}",
        customer,
        when(as_of),
        run.label,
        top["name"][0],
        outcome,
        terms=text.only_if(as_of == run.test_start, "test window"),
    )

    lists = run.repeats_and_new(customer, CARDS, as_of, among=top["item"] if policy else None)
    if only_new:
        lists.pop("Buy again", None)
    reasons = _reasons(run, customer, pd.concat([top, *lists.values()])["item"].unique().tolist(), as_of)
    for heading, best in lists.items():
        _show_cards(context, reasons, heading, best.assign(hit=best["item"].isin(following["item"])))
    if reasons:
        source = describe_basis(run.explainer)
        text.note("The reasons are {}, and they add up to the score.", source, terms=source)
        with st.container(horizontal=True):
            choices = {"model": model, "customer": customer, "item": top["item"][0]}
            if run.has_clauses:
                context.link("clauses", "Read the rules behind the first", view="item", **choices)
            context.link("shap", "See what drives it for everyone", **choices)
            context.link("what_if", "Change the customer", model=model, customer=customer)
        _show_contrast(context, run, customer, as_of, top["item"])
    elif run.imported:
        text.note("{} A score here is 1 over the rank.", run.refuses_edits)

    st.subheader(f"The top {len(top)}", anchor=False)
    table = pd.DataFrame({"Rank": top.index + 1, "Item": top["name"], "Score": top["score"]})
    if as_of is not None:
        table["Bought next"] = top["hit"].map({True: "✓ yes", False: ""})
    if reasons:
        table["Main reasons"] = [main_reasons(reasons[item]) for item in top["item"]]
    tables.show(
        table,
        "recommendations",
        height="content",
        column_config={
            "Score": st.column_config.NumberColumn(
                format="%.0f" if run.explainer.basis == "rules" else "%.2f", width=60
            ),
            "Rank": st.column_config.NumberColumn(width=50),
            "Item": st.column_config.TextColumn(width=230),
            "Bought next": st.column_config.TextColumn(width=90),
            "Main reasons": st.column_config.TextColumn(width=740),
        },
    )
    if policy and len(gone := run.left_out(customer, policy, TOP, as_of)):
        st.html(text.label("Left out by the policy"))
        st.html(text.bullets(fill("<b>{}</b>: {}.", row.name, row.reason) for row in gone.itertuples()))
    _show_history(run, customer, as_of, following, top)


def _reasons(run: PurchaseRun, customer: str, items: list[str], as_of: Any) -> dict[str, pd.DataFrame]:
    """Return each item's reasons, or nothing while they are being sampled or if the run can give none."""
    if run.refuses_edits:
        return {}
    job = jobs.Reasons(run=run, customer=customer, items=items, as_of=as_of)
    found = waiting.result(job, "Working out what each of their purchases adds.", "why")
    return dict(zip(items, found or ()))


def _show_cards(context: Context, reasons: dict[str, pd.DataFrame], heading: str, best: pd.DataFrame) -> None:
    """Show a card for each of the `best` items, with its reasons or else its score."""
    if reasons:
        bodies = [reason_rows(reasons[item]) for item in best["item"]]
    else:
        bodies = [text.rows([("Score", text.number(score))]) for score in best["score"]]
    cards = (
        text.panel(
            f"Number {row.rank} overall",
            fill("{} {}", context.names[row.item], HIT if row.hit else ""),
            body,
            row.rank == 1,
        )
        for row, body in zip(best.itertuples(), bodies)
    )
    st.html(fill('<h3 class="wr-heading">{}</h3>{}', heading, text.cards(cards, 280)))


def _show_contrast(
    context: Context, run: PurchaseRun, customer: str, as_of: pd.Timestamp | None, top: pd.Series
) -> None:
    """Show two item pickers, and what makes the one score more than the other."""
    st.subheader("Why this, and not that?", anchor=False)
    pickers, answer = st.columns([2, 3], gap="large")
    with pickers:
        item = context.selection.pick("this item", "this", run.catalogue, top.iloc[0], context.names)
        other = context.selection.pick(
            "and not this one", "that", run.catalogue, top[:2].iloc[-1], context.names
        )
    if item == other:
        answer.html(note_html("Choose two different items."))
        return
    with answer:
        job = jobs.Contrast(run=run, customer=customer, item=item, other=other, as_of=as_of)
        if not (found := waiting.result(job, "Working out what differs.", "contrast")):
            return
    differences = found[0]
    gap = round(differences["contribution"].sum(), 6)
    verdict = (
        "is level with" if gap == 0 else f"is {text.number(abs(gap))} {'ahead of' if gap > 0 else 'behind'}"
    )
    heading = f"{context.names[item]} {verdict} {context.names[other]}"
    answer.html(text.panel("What differs", heading, reason_rows(differences, "The gap")))


def _show_history(
    run: PurchaseRun, customer: str, as_of: pd.Timestamp | None, following: pd.DataFrame, top: pd.DataFrame
) -> None:
    """Show what the customer had bought before `as_of`, beside what they bought next."""
    purchases = run.data.purchases_of(customer)
    before = purchases if as_of is None else purchases[purchases["date"] < as_of]
    dates = {"Date": st.column_config.DateColumn(format="D MMM YYYY")}
    past, future = (st.container(), None) if as_of is None else st.columns(2, gap="medium")
    with past:
        st.subheader("What they had bought", anchor=False)
        known = "".join(
            f" {text.sentence(str(name))}: {value}."
            for name, value in run.data.customers.loc[customer].dropna().items()
        )
        text.note(
            "{} on {}.{}",
            text.count(len(before), "purchase"),
            text.count(before["date"].dt.date.nunique(), "day"),
            known,
        )
        tables.show(
            pd.DataFrame({"Date": before["date"], "Item": before["name"]})[::-1],
            "history",
            height=300,
            column_config=dates,
        )
    if future is None:
        return
    with future:
        st.subheader("What they bought next", anchor=False)
        ranked = following["item"].isin(run.catalogue)
        text.note(
            "{}, of which {} are among the {} that the model ranks.",
            text.count(len(following), "item"),
            ranked.sum(),
            f"{len(run.catalogue):,}",
        )
        places = following["item"].map(pd.Series(top.index + 1, top["item"]))
        status = places.map("✓ rank {:.0f}".format, na_action="ignore").where(
            places.notna(), ranked.map({True: "missed", False: "not ranked"})
        )
        table = pd.DataFrame({"Date": following["date"], "Item": following["name"], "In the list": status})
        tables.show(
            table.loc[places.fillna(TOP + 2 - ranked).sort_values(kind="stable").index],
            "bought-next",
            height=300,
            column_config=dates,
        )
