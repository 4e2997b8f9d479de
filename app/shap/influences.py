"""Which of their own purchases lifted an item, and whether that answer is true."""

from functools import partial

import numpy as np
import streamlit as st

from app.common import plots, text, waiting
from app.common.purchase_pickers import when
from app.shap.attributes import ROWS, SAMPLED_CUSTOMERS, Question
from whyrec import PurchaseRun, jobs
from whyrec.render.charts import shapley as charts

_TARGETS = {"first": "Their first recommendation", "first new": "The first that is new to them"}


def show(question: Question, run: PurchaseRun) -> None:
    """Show what each purchase adds to an item's score, for one customer and for the crowd."""
    context, item, label = question.context, question.item, run.config.label
    crowd = question.crowd[:SAMPLED_CUSTOMERS]
    lead, (left, right) = st.container(), st.columns(2, gap="medium")
    with left:
        job = jobs.PurchaseInfluences(run=run, customers=[question.customer], item=item, as_of=question.as_of)
        if one := waiting.result(job, "Working out what each of their purchases adds.", "one"):
            with lead:
                _show_headline(question, label, [about.name for about in one.attributes], one.values[0])
            title = f"Customer {charts.plain(question.customer, 20)} ({_precision(one.exact)})"
            chart = charts.waterfall(one, title, start="no purchases")
            plots.show(chart, "waterfall", "From the score with no purchases to this customer's")
    with right:
        job = jobs.PurchaseInfluences(run=run, customers=crowd, item=item, as_of=question.as_of)
        if many := waiting.result(job, f"Doing the same for {text.count(len(crowd), 'customer')}.", "crowd"):
            if len(many.ranking):
                title = f"What moves it for {text.count(len(crowd), 'customer')} ({_precision(many.exact)})"
                chart = charts.beeswarm(
                    many, crowd, many.ranking[: ROWS - 3], title, "Times bought", "Influence"
                )
                pick = partial(context.selection.set, "customer")
                plots.show(chart, "beeswarm", "The influence of the products that matter most", pick)
            else:
                st.info("No purchase moves this item’s score for these customers.")
    text.note(
        "An influence is what all of a customer’s purchases of one product add to the score {}, starting "
        "from no purchases. {} Click a dot to open that customer. The values describe the model, not what "
        "causes a purchase.",
        when(question.as_of),
        "The model gives them itself."
        if run.explainer.exact.influences
        else "They are sampled by shap’s permutation explainer.",
    )
    _show_faithfulness(run)


def _precision(exact: bool) -> str:
    """Return "exact" or "approximate"."""
    return "exact" if exact else "approximate"


def _show_headline(question: Question, label: str, bought: list[str], values: np.ndarray) -> None:
    """Name the two purchases that lift the item most. `values` has the influence of each of `bought`."""
    name = question.context.names[question.item]
    if not (lifting := [row for row in np.argsort(-values, kind="stable")[:2] if values[row] > 1e-9]):
        text.lead(
            "In {}, nothing that customer <b>{}</b> bought lifts <b>{}</b>.", label, question.customer, name
        )
        return
    causes = (
        "it before" if bought[row] == name else text.fill("<b>{}</b>", bought[row].rstrip("."))
        for row in lifting
    )
    text.lead(
        "{} lifts <b>{}</b> for customer <b>{}</b> most because they bought {}.",
        label,
        name,
        question.customer,
        text.join(causes, ", and "),
    )


def _show_faithfulness(run: PurchaseRun) -> None:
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
