"""Whether the purchases that an explanation names are those that move the list."""

import streamlit as st

from app.common import plots, text, waiting
from whyrec import PurchaseRun, jobs
from whyrec.render.charts import faithfulness as charts

_TARGETS = {"first": "Their first recommendation", "first new": "The first that is new to them"}


def show(run: PurchaseRun) -> None:
    """Show how far an item falls without the purchases that its explanation names."""
    st.subheader("Are these explanations true?", anchor=False)
    job = jobs.Faithfulness(run=run)
    if not (
        found := waiting.result(job, "Removing the purchases that they name, and ranking again.", "true")
    ):
        return
    if (table := found[0]).empty:
        st.info(
            f"No customer had bought {charts.FEWEST_ITEMS_TESTED} different items, which this test needs."
        )
        return
    falls = table[(table["target"] == "first") & (table["k"] == 3)].set_index("removed")["fall"]
    if not table["fall"].any():
        st.info("No purchase changes this model’s list, so there is nothing to explain.")
        return
    st.html(
        text.fill(
            "Without the three products that the explanation names, a customer’s first recommendation falls "
            "<b>{} places</b> on average. Without their three latest it falls {}, and without three at "
            "random {}.",
            *(f"{falls[removed]:.1f}" for removed in ("named", "most recent", "random")),
        )
    )
    for column, (target, title) in zip(st.columns(2, gap="medium"), _TARGETS.items()):
        if len(rows := table[table["target"] == target]):
            with column:
                chart = charts.faithfulness_chart(rows, title, run.model)
                plots.show(chart, f"falls-{target}", "How far the item falls as purchases are removed")
    text.note(
        "For {} who had bought {} products or more before the test window, with 95% intervals. A new item is "
        "ranked among the new ones.",
        text.count(int(table["customers"].max()), "random customer"),
        charts.FEWEST_ITEMS_TESTED,
    )
