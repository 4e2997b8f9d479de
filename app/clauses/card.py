"""The one-page card."""

import pandas as pd
import streamlit as st

from app.common import text
from app.common.purchase_pickers import Context, when
from whyrec import PurchaseRun
from whyrec.render import card
from whyrec.render.formats import quality_words


def show(context: Context, run: PurchaseRun, customer: str, item: str) -> None:
    """Show the card, with one customer's bands lit for one item."""
    # The last box holds the products that go with the item.
    as_of, boxes = context.as_of(run), run.card()["line"].nunique() + 1
    ranking = pd.Index(run.recommend(customer, len(run.catalogue), as_of)["item"])
    text.lead(
        "This {}-box card is a whole recommender. For customer <b>{}</b> {}, it ranks <b>{}</b> number {}.",
        boxes,
        customer,
        when(as_of),
        context.names[item],
        ranking.get_loc(item) + 1,
    )
    st.html(card.card_html(run, customer, item, as_of))
    if len(run.cases):
        text.note(
            "For {} in 100 returning customers in the test window, its first suggestion was bought. Its "
            "MAP@12 is {} Print this page to get the card alone.",
            round(100 * run.metrics["map@1"]),
            quality_words(run),
        )
