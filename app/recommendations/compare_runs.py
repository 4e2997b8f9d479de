"""Two runs side by side: what would be lost by switching from one to the other."""

from typing import Any

import pandas as pd
import streamlit as st

from app.common import plots, tables, text, waiting
from app.common.purchase_pickers import Context
from whyrec import PurchaseRun, compare, jobs
from whyrec.experiments import Comparison, external_runs, why_not_comparable
from whyrec.render.charts import scores

EACH_SIDE = 6


@st.cache_data(show_spinner="Resampling for intervals", max_entries=32)
def _compared(made: tuple[str, ...], _current: PurchaseRun, _candidate: PurchaseRun) -> Comparison:
    """Compare two runs. `made` stands for them in the cache's key."""
    return compare(_current, _candidate)


def show(context: Context, controls: Any, place: Any) -> None:
    """Show at `place` what switching from one run to another would lose or gain, and here for whom."""
    options, selection = context.models(), context.selection
    with controls:
        current = selection.choose("Switch from", "current", options, context.own_model())
        candidate = selection.choose("To", "candidate", options, "card")
    with place:
        compared = _show_gaps(context, current, candidate)
    if compared:
        _show_largest_gaps(context, *compared)


def _show_gaps(context: Context, current: str, candidate: str) -> tuple[Comparison, list[PurchaseRun]] | None:
    """Show the gap between two choices of a model, and return it with their runs if they compare."""
    if current == candidate:
        st.info("Choose two different recommenders to switch between.")
        return None
    # Imported lists stay on the sales that they were judged on, so the other model meets them there.
    stored = external_runs.list_stored(context.info, jobs.shared_run)
    info = next((run.config.dataset for run in stored if run.id in (current, candidate)), context.info)
    runs = [waiting.chosen_run(info, choice) for choice in (current, candidate)]
    if not all(runs):
        return None
    if reason := why_not_comparable(runs):
        st.info(text.markdown(reason))
        return None
    found = _compared(tuple(run.id + run.created for run in runs), *runs)
    st.html(text.fill('<p class="wr-switch">{}</p>', found.verdict[0]))
    chart = scores.gaps(found.gap, found.groups, found.labels, (runs[0].model, runs[1].model))
    plots.show(chart, "gaps", "The gap in MAP@12 for everyone and for each group, with its interval")
    st.html(text.bullets(found.verdict[1:]))
    text.note(
        "Both are judged on the same {} in the test window, and the 95% intervals resample them in pairs. A "
        "group has 30 customers or more. Among many groups, one in twenty will seem to differ by chance.",
        text.count(len(found.customers), "customer"),
    )
    return found, runs


def _show_largest_gaps(context: Context, found: Comparison, runs: list[PurchaseRun]) -> None:
    """Show the customers whom the two runs serve most differently, and one customer's two lists."""
    st.subheader("The customers on whom they differ most", anchor=False)
    # The largest losses and the largest gains, so that neither hides the other.
    everyone, (left, right) = found.customers, st.columns([2, 3], gap="medium")
    rows = pd.concat([everyone[everyone["gap"] < 0][:EACH_SIDE], everyone[everyone["gap"] >= 0][:EACH_SIDE]])
    headings = {
        "customer": "Customer",
        "current": "Before",
        "candidate": "After",
        "gap": "Gap",
        "shared": "Shared",
    }
    formats = {
        name: st.column_config.NumberColumn(format="%.2f", help="Their AP@12") for name in ("Before", "After")
    }
    formats["Gap"] = st.column_config.NumberColumn(format="%+.2f")
    formats["Shared"] = st.column_config.NumberColumn(help="Items in both lists")
    with left:
        tables.show(
            rows.rename(columns=headings), "differences", everyone, height="content", column_config=formats
        )
    with right:
        ids = rows["customer"].tolist()
        customer = context.selection.choose(
            "Show the lists of", "apart", dict(zip(ids, ids)), ids[0], width=220
        )
        purchases = context.data.purchases_of(customer)
        bought = set(purchases["item"][purchases["date"] >= runs[0].test_start])
        cards = []
        for label, run in zip(found.labels, runs):
            items = _tested_list(run, customer)
            lines = text.rows(
                (
                    text.fill("<b>{}</b>" if item in bought else "{}", context.names[item]),
                    text.only_if(item in bought, "✓"),
                )
                for item in items
            )
            tally = f"{items.isin(bought).sum()} of {len(items)} bought" if len(items) else "No list"
            cards.append(text.panel(label, tally, lines))
        st.html(text.cards(cards, 220))


def _tested_list(run: PurchaseRun, customer: str) -> pd.Index:
    """Return a customer's list as it was tested, which needs no model."""
    cases = run.cases
    return run.twin.catalogue[cases["top"][cases["customer"] == run.data.customer(customer)].iloc[0]]
