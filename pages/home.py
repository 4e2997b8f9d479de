import streamlit as st

from app import highlights, serving, text
from app.efficiency import headline
from whyrec.experiments import lineup
from whyrec.storage.read_only import is_read_only


def show() -> None:
    text.lead("Three questions, each answered live by a model that was trained and metered on this machine.")

    photos, purchases = lineup.DATASET["photos"], lineup.DATASET["purchases"]
    QUESTIONS = (
        (
            "Which photo speaks to this diner?",
            highlights.photo,
            f"{photos}: real photos, simulated diners",
            "photos",
            "Explore the photos",
        ),
        (
            "Why this product?",
            highlights.product,
            f"{purchases}: real sales of a UK shop",
            "recommendations",
            "Read the reasons",
        ),
        (
            "What did each model cost?",
            headline.show,
            f"{purchases}, at the world’s average grid",
            "efficiency",
            "Watch them train",
        ),
    )

    with st.grid(3, min_column_width=320, border=True) as grid:
        cells = [grid.cell() for _ in QUESTIONS]
    # Every card gets its frame first, so that a slow example holds up none of the others' headings.
    examples = []
    for cell, (question, example, source, page, invitation) in zip(cells, QUESTIONS):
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


serving.page("Why this recommendation, and at what cost?", show)
