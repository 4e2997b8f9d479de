"""Adding a week's sales, and what that changed."""

from contextlib import suppress
from typing import Any

import pandas as pd
import streamlit as st

from app.common import plots, tables, text
from app.common.purchase_pickers import Context
from app.importing.week_form import added_words, show_week_form
from whyrec import PurchaseRun, UnknownNameError, changes, jobs
from whyrec.render.charts import campaigns
from whyrec.render.formats import day_date, day_words

_CAUSES = {"own_purchases": "Their purchases", "shop_sales": "The shop’s sales", "model": "The model"}


@st.cache_resource(show_spinner="Comparing the lists", max_entries=8)
def _changes(earlier: str, later: str, *created: str) -> Any:
    """Compare two runs, by id. `created` tells retrained runs from those that they replaced."""
    return changes(jobs.shared_run(earlier), jobs.shared_run(later))


def show(context: Context, controls: Any, run: PurchaseRun) -> None:
    """Show what the last added file changed, and the form that adds the next."""
    earlier = found = None
    with suppress(UnknownNameError):
        earlier = jobs.shared_run(run.config.updated_from[0]) if run.config.updated_from else None
    if earlier:
        found = _changes(earlier.id, run.id, earlier.created, run.created)
    reading, until = run.config.dataset.reading, day_words(day_date(run.data.last_day))
    if reading and reading.added:
        text.lead("The last file {}. The sales run to {}.", added_words(reading.added, past=True), until)
    else:
        text.lead("The sales run to <b>{}</b>. Add a later export, and read here what it changed.", until)
    show_week_form(context.info, context.selection)
    if earlier and found:
        since, moves = day_words(day_date(earlier.data.last_day)), found.items.sort_values("change")["name"]
        st.html(text.fill('<h3 class="wr-heading">Since the lists of {}</h3>', since))
        if len(moves) > 1:
            text.note(
                "<b>{}</b> rose most in the lists, and <b>{}</b> fell most.", moves.iloc[-1], moves.iloc[0]
            )
        _show_overall_changes(found.items, found.rules)
        with controls:
            customer = context.customer()
        _show_customer_changes(earlier, run, customer)


def _show_overall_changes(items: pd.DataFrame, rules: pd.DataFrame) -> None:
    """Show the items that rose and fell most, and the rules whose points moved most."""
    left, right = st.columns(2, gap="large")
    with left:
        if len(items):
            plots.show(campaigns.item_changes(items), "movers", "The items that rose and fell most")
    with right:
        st.html(text.label("The rules whose points moved most"))
        moves = (
            (text.sentence(rule.text), f"{text.signed(rule.before)} → {text.signed(rule.after)}")
            for rule in rules[:10].itertuples()
        )
        st.html(text.rows(moves))
        text.note("The rules are the same as before, and the points of {} moved.", len(rules) or "none")


def _show_customer_changes(earlier: PurchaseRun, run: PurchaseRun, customer: str) -> None:
    """Show why one customer's list differs between the two runs."""
    st.html(text.fill('<h3 class="wr-heading">Why customer {}’s list moved</h3>', customer))
    table = run.changes_since(earlier, customer)

    def rank(column: str) -> pd.Series:
        return table[column].astype("str").fillna("–")

    shown = pd.DataFrame({"Item": table["name"], "Rank": rank("rank_before") + " → " + rank("rank_after")})
    for column, name in _CAUSES.items():
        shown[name] = table[column].map(lambda points: text.signed(points) if abs(points) > 0 else "")
    shown["Score"] = (
        table["before"].map(text.number) + " → " + table["after"].map(text.number, "ignore").fillna("–")
    )
    tables.show(shown, "changes", table, height="content")
    text.note(
        "The three causes add up to the change in score. Their purchases also count for less as they age."
    )
