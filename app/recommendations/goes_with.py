"""What goes with a product or a basket, and every product's block as a file."""

from typing import Any

import streamlit as st

from app.common import remedies, text, waiting
from app.common.purchase_pickers import Context
from app.common.selection import LISTED
from app.importing.files import fail
from app.recommendations.customer_list import pick_policy
from whyrec import Policy, PurchaseRun, jobs
from whyrec.render.formats import unknown

TOP = 6
_FILES = {"csv": "CSV", "parquet": "Parquet"}


def show(context: Context, controls: Any) -> None:
    """Show the block of one product, and of whatever else is in the basket."""
    # Every model gives the same block, and this one is the quickest to train.
    if not (run := waiting.chosen_run(context.info, "popularity")):
        return
    names, selection = context.names, context.selection
    products = run.catalogue.append(names.index.difference(run.catalogue))
    with controls:
        product = selection.pick("product", "item", products, run.catalogue[0], names)
    others = list(dict.fromkeys(selection.many("basket", ["dataset"])))
    for stray in [item for item in others if item not in names.index]:
        selection.warn(str(unknown("product", stray, names.index)), "search_off")
        others.remove(stray)
    room = st.container()
    policy = pick_policy(context)
    block = run.goes_with([product, *others], TOP, policy=policy)
    with room:
        st.session_state["basket"] = others
        st.multiselect(
            "Also in the basket",
            list(dict.fromkeys([*block["item"], *others, *products[:LISTED]])),
            format_func=lambda item: f"{names[item]} ({item})" if item in names.index else item,
            accept_new_options=True,
            placeholder="Choose a product, or type an id",
            key="basket",
            on_change=lambda: selection.set("basket", *st.session_state["basket"]),
        )
    more = len(set(others) - {product})
    subject = text.fill("<b>{}</b>{}", names[product], text.only_if(more, f" and {more} more in the basket"))
    if block.empty:
        text.lead("No item is left to go with {}.", subject)
        return
    text.lead("With {}, offer <b>{}</b> first.", subject, block["name"][0])
    cards = (
        text.panel(f"Number {rank}", row.name, text.fill('<p class="wr-note">{}</p>', row.reason), rank == 1)
        for rank, row in enumerate(block.itertuples(), 1)
    )
    st.html(text.cards(cards, 300))
    _show_download(context, run, policy or Policy())
    text.note(
        "A block comes from what shared a basket, what the products are like, and what sells now. "
        "It needs no customer, so it serves a first-time visitor."
    )


def _show_download(context: Context, run: PurchaseRun, policy: Policy) -> None:
    """Show the button that makes every product's block as a file, or that downloads the file once made."""
    with st.container(horizontal=True, vertical_alignment="bottom"):
        suffix: Any = "." + context.selection.choose(
            "Every product’s block, as", "format", _FILES, "csv", width=260
        )
        job = jobs.WriteBlocks(run=run, suffix=suffix, policy=policy, options={"top": TOP})
        status = jobs.find(job)
        if status and (file := status.result):
            label = f"Download ({text.amount(file.stat().st_size, text.BYTES)})"
            st.download_button(
                label, file.read_bytes, f"blocks{suffix}", icon=":material/download:", on_click="ignore"
            )
        elif not (status and status.active) and st.button("Make the file", icon=":material/draft:"):
            status = jobs.submit(job, again=True)
    if status and status.active:
        waiting.follow("Every product’s block", status)
    elif status and status.error:
        fail(remedies.error_text(status.error))
