"""Adding a week's sales, and what that changed."""

from contextlib import suppress
from typing import Any

import pandas as pd
import streamlit as st

from app.common import plots, remedies, tables, text, waiting
from app.common.purchase_pickers import Context
from app.importing.files import TYPES, fail, linked_job, uploaded
from app.importing.summary import show_reading
from whyrec import DataError, PurchaseRun, UnknownNameError, changes, is_read_only, jobs
from whyrec.render.charts import campaigns
from whyrec.render.formats import day_date, day_words

_CAUSES = {"own_purchases": "Their purchases", "shop_sales": "The shop’s sales", "model": "The model"}


@st.cache_resource(show_spinner="Comparing the lists", max_entries=8)
def _changes(earlier: str, later: str, *created: str) -> Any:
    """Compare two runs, by id. `created` tells retrained runs from those that they replaced."""
    return changes(jobs.shared_run(earlier), jobs.shared_run(later))


def show(context: Context, controls: Any, run: PurchaseRun) -> None:
    """Show the form that adds a week's sales, and what the last addition changed."""
    earlier = None
    with suppress(UnknownNameError):
        earlier = jobs.shared_run(run.config.updated_from[0]) if run.config.updated_from else None
    until = day_words(day_date(run.data.last_day))
    if earlier:
        found = _changes(earlier.id, run.id, earlier.created, run.created)
        moves = found.items.sort_values("change")["name"]
        text.lead(
            "With {} up to {}, {}.",
            text.count(len(run.data.purchases) - len(earlier.data.purchases), "new purchase"),
            until,
            text.fill(
                "<b>{}</b> rose most in the lists, and <b>{}</b> fell most", moves.iloc[-1], moves.iloc[0]
            )
            if len(moves) > 1
            else "every item is in as many lists as before",
        )
    else:
        text.lead("The sales run to <b>{}</b>. Add a later export, and read here what it changed.", until)
    _show_upload_form(context)
    if earlier:
        _show_overall_changes(found.items, found.rules)
        with controls:
            customer = context.customer()
        _show_customer_changes(earlier, run, customer)


def _show_upload_form(context: Context) -> None:
    """Show the form that appends new sales to the dataset, or the progress of that job."""
    name, selection = context.info.name, context.selection
    if is_read_only():
        text.note("This dashboard is read-only, so no sales can be added.")
        return
    if context.info.is_builtin:
        text.note("A built-in dataset does not change. Each week, you can add to one of your own.")
        st.page_link("../pages/data.py", label="Import your shop’s sales", icon=":material/arrow_forward:")
        return
    status = linked_job(selection)
    status = status if status and status.job.dataset_name == name else None
    if status and status.active:
        waiting.follow("Adding the sales", status)
        return
    with st.form("week", clear_on_submit=True, border=False):
        with st.grid(3, min_column_width=260):
            files = {
                "table": st.file_uploader("New sales", TYPES, accept_multiple_files=True),
                "lines": st.file_uploader("Order lines, if they come apart", TYPES),
                "items": st.file_uploader("New or changed items, if any", TYPES),
            }
        pressed = st.form_submit_button("Add the week", type="primary", icon=":material/add:")
    if pressed and not files["table"]:
        fail("Choose a file of new sales first.")
    elif pressed:
        try:
            sent = {argument: uploaded(file) for argument, file in files.items() if file}
            selection.set(
                "job", jobs.submit(jobs.ImportUpload.from_files("purchases", name, sent, append=True)).id
            )
            st.rerun()
        except DataError as error:
            fail(remedies.error_text(error))
    elif status and status.error:
        fail(f"{remedies.error_text(status.error)} The dataset is as it was.")
    elif status and status.state == "done":
        st.success("The file was read. Whatever the dataset had already was not added again.")
        with st.expander("What the latest addition kept and left out"):
            show_reading(context.info)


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
