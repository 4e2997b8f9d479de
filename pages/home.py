"""The Home page: a live example of each of the three questions that whyrec answers."""

import streamlit as st

from app.common import page_runner, text
from app.common.header import Header
from app.home import live_examples
from whyrec import is_read_only

# Each question, with its example, what that is drawn from, and the page that goes on with it.
QUESTIONS = (
    (
        "Which photo speaks to this diner?",
        live_examples.photo,
        "Real photos, simulated diners",
        "photos",
        "Explore the photos",
    ),
    (
        "Why this product?",
        live_examples.product,
        "Real sales of a UK gift shop",
        "recommendations",
        "Read the reasons",
    ),
    (
        "What did each model cost?",
        live_examples.race,
        "The same shop, on the world’s average grid",
        "efficiency",
        "Watch the race",
    ),
)


def show(header: Header) -> None:
    text.lead("Three questions, each answered live by a model that was trained and metered on this machine.")
    with st.grid(3, min_column_width=320, border=True, key="questions") as grid:
        cells = [grid.cell() for _ in QUESTIONS]
    # Every card gets its frame first, so that a slow example holds up none of the others' headings.
    examples = []
    for cell, (question, example, source, page, invitation) in zip(cells, QUESTIONS):
        with cell:
            st.html(text.fill('<h2 class="wr-heading">{}</h2><p class="wr-note">{}</p>', question, source))
            examples.append((st.container(height="stretch"), example))
            st.page_link(f"../pages/{page}.py", label=f"**{invitation}**", icon=":material/arrow_forward:")
    for place, example in examples:
        with place:
            example()

    with st.container(horizontal=True):
        if not is_read_only():
            st.page_link(
                "../pages/data.py",
                label="Bring your own data",
                icon=":material/upload:",
                query_params={"view": "import"},
            )
        st.page_link(
            "../pages/data.py",
            label="Download a report",
            icon=":material/description:",
            query_params={"view": "report"},
        )


page_runner.page("Why this recommendation, and at what cost?", show, "home")
