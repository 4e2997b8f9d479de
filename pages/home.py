"""The Home page: a live example of each of the three questions that whyrec answers."""

import streamlit as st

from app.common import page_runner, text
from app.home import cost_headline, live_examples
from whyrec import is_read_only
from whyrec.experiments import default_models


def show() -> None:
    text.lead("Three questions, each answered live by a model that was trained and metered on this machine.")

    photos, purchases = default_models.DATASET["photos"], default_models.DATASET["purchases"]
    questions = (
        (
            "Which photo speaks to this diner?",
            live_examples.photo,
            f"{photos}: real photos, simulated diners",
            "photos",
            "Explore the photos",
        ),
        (
            "Why this product?",
            live_examples.product,
            f"{purchases}: real sales of a UK shop",
            "recommendations",
            "Read the reasons",
        ),
        (
            "What did each model cost?",
            cost_headline.show,
            f"{purchases}, at the world’s average grid",
            "efficiency",
            "Watch them train",
        ),
    )

    with st.grid(3, min_column_width=320, border=True) as grid:
        cells = [grid.cell() for _ in questions]
    # Every card gets its frame first, so that a slow example holds up none of the others' headings.
    examples = []
    for cell, (question, example, source, page, invitation) in zip(cells, questions):
        with cell:
            st.subheader(question, anchor=False)
            examples.append((st.container(height="stretch"), example))
            text.note("Dataset {}.", source)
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


page_runner.page("Why this recommendation, and at what cost?", show)
