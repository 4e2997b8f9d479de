"""One taste in full, with links that edit it."""

import pandas as pd
import streamlit as st

from app.common import text
from app.common.purchase_pickers import Context
from app.what_if.edit_history import EditHistory
from whyrec import ClauseEdit, PurchaseRun
from whyrec.render.formats import TasteDetails

LISTED = 4
# A share of fewer first purchases than this is mostly chance.
ENOUGH = 50


def show(
    context: Context, run: PurchaseRun, taste: TasteDetails, because: list[str], view: dict[str, str]
) -> None:
    """Show a taste. The customer has it `because` of these products, and `view` is what a link carries."""
    theirs = taste.products["item"].isin(because)
    products = taste.products.assign(theirs=theirs).sort_values("theirs", ascending=False, kind="stable")
    lines = [
        (f"{text.only_if(row.theirs, '✓ ')}{row.name}", f"{row.buyers:,}") for row in products.itertuples()
    ]
    st.html(
        text.label(f"{text.count(len(products), 'product')}, and their buyers") + text.rows(lines[:LISTED])
    )
    lifts = [(name, text.signed(points)) for name, points in zip(taste.lifts["name"], taste.lifts[1])]
    heading = f"It lifts {text.count(len(lifts), 'item')}{text.only_if(lifts, '. Points after one purchase')}"
    st.html(text.label(heading) + text.rows(lifts[:3]))
    text.note(
        "{} {} it, such as {}. {}",
        text.count(len(taste.customers), "customer"),
        "has" if len(taste.customers) == 1 else "have",
        ", ".join(taste.customers[:3]) or "nobody yet",
        _held_up(taste.held_up) if lifts else "",
    )
    with st.container(horizontal=True):
        if len(lines) > LISTED or len(lifts) > 3:
            with st.popover("See all"):
                st.dataframe(
                    products[["name", "buyers"]].rename(columns=text.sentence), hide_index=True, width=480
                )
                levels = {"name": "It lifts", 1: "After 1", 2: "After 2", 3: "After 3 or more"}
                st.dataframe(taste.lifts[list(levels)].rename(columns=levels), hide_index=True, width=480)
        with st.popover("Change it", icon=":material/edit:"):
            _show_edits(context, taste, view)


def _held_up(held_up: pd.DataFrame) -> str:
    """Say how much of what its customers bought for the first time in the test window it had lifted."""
    if held_up.empty:
        return "A final run has no test window to check it on."
    if held_up["first_purchases"].min() < ENOUGH:
        return "The test window has too few first purchases to check it on."
    with_it, without = held_up["share"]
    return (
        f"In the test window, the items that it lifts made {with_it:.1%} of their first purchases, against "
        f"{without:.1%} of other customers’."
    )


def _show_edits(context: Context, taste: TasteDetails, view: dict[str, str]) -> None:
    """Show links to What if, each of which makes one edit there and shows whose lists change."""

    def link(words: str, edit: ClauseEdit) -> None:
        (edits,) = EditHistory().after(edit).to_texts()
        context.link("what_if", words, **view, tool="rules", edits=edits)

    link("Mute this taste, and see whose lists change", ClauseEdit(taste.taste))
    own, every = pd.Index(taste.products["item"]), context.names.index
    if len(own):
        removed = context.selection.pick("product to remove", "remove", own, own[-1], context.names)
        link("Remove it, and see whose lists change", ClauseEdit(taste.taste, remove=removed))
    if len(others := pd.Index(taste.lifts["item"]).append(every).unique().difference(own, sort=False)):
        added = context.selection.pick("product to add", "add", others, others[0], context.names)
        link("Add it, and see whose lists change", ClauseEdit(taste.taste, add=added))
