"""Bringing in the lists of a recommender that cannot be called from here."""

import re
from contextlib import suppress
from typing import Any

import streamlit as st

from app.common import remedies, text
from app.common.header import Header
from app.common.purchase_pickers import Context
from app.common.selection import Selection
from app.importing.files import (
    TYPES,
    choose_encoding,
    fail,
    read_first_rows,
    show_example_table,
    show_first_rows,
    uploaded,
)
from whyrec import PurchaseRun, UnknownNameError, WhyrecError, import_lists, jobs, list_datasets, run_config
from whyrec.experiments import default_models
from whyrec.render.formats import day_date, day_words, quality_words

_EXAMPLE = {
    "customer": ["0017", "0017", "0204"],
    "item": ["MUG-1", "TEA-4", "MUG-1"],
    "rank": ["1", "2", "1"],
}


def show(header: Header) -> None:
    """Draw the form for another recommender's lists, or the summary of those that the URL names."""
    selection = header.selection
    if run := _imported_run(selection.peek("imported")):
        _show_summary(selection, run)
        return
    text.lead("Bring the lists that your own recommender made, and see them judged beside the models here.")
    left, right = st.columns([1, 2], gap="medium")
    shops = [info.name for info in list_datasets("purchases")]
    last = Selection("purchases").remembered("dataset", shops, default_models.DATASET["purchases"])
    context = Context(selection, header.dataset("purchases", last))
    start = day_date(context.data.last_day + 1 - run_config(context.info.name, "card").protocol.window)
    file = right.file_uploader("Lists, best first or with a rank or a score", TYPES)
    with left:
        text.note(
            "They must have been made by the start of <b>{}</b>, when the test window begins. Give each "
            "customer 50 items or more if you can.",
            day_words(start),
        )
    if not file:
        show_example_table(
            _EXAMPLE, "CSV, Excel, JSON Lines, Parquet or a zip. A customer’s items may also share one cell."
        )
        return
    _show_form(selection, context, file)


def _imported_run(run_id: str) -> PurchaseRun | None:
    """Return the run of imported lists that has this id, if there is one."""
    try:
        run = jobs.shared_run(run_id)
    except UnknownNameError:
        return None
    return run if getattr(run, "imported", None) else None


def _show_form(selection: Selection, context: Context, file: Any) -> None:
    """Ask for the lists' columns, name and date, and import them when the button is pressed."""
    above, head, columns = st.container(), None, {}
    with st.expander("Columns"), st.grid(5, min_column_width=150):
        encoding = choose_encoding()
        with suppress(WhyrecError):
            head = read_first_rows(file, jobs.LIST_ROLES[:2], encoding)
            for role in jobs.LIST_ROLES:
                if chosen := st.selectbox(text.sentence(role), list(head), None, placeholder="By its name"):
                    columns[role] = chosen
    if head is not None:
        show_first_rows(file, head)
    with above, st.form("lists", border=False):
        with st.container(horizontal=True, vertical_alignment="bottom"):
            stem = re.sub(r"^\W+|[^\w .-]|\W+$", "", file.name.split(".")[0][:40])
            name = st.text_input("Name", stem or "production", 40, width=260).strip()
            made = st.date_input("Made on", None, "1970-01-01", "2200-01-01", format="YYYY-MM-DD", width=180)
            pressed = st.form_submit_button("Import", type="primary", icon=":material/upload:")
            replace = st.checkbox("Replace them, if the name is taken")
        if not pressed:
            return
        options: dict[str, Any] = {
            "as_of": made,
            "columns": columns,
            "encoding": encoding,
            "replace": replace,
        }
        try:
            with st.spinner("Judging the lists"):
                jobs.check_upload(upload := uploaded(file))
                run = import_lists(context.info.name, name, upload, **options)
        except WhyrecError as error:
            fail(f"{error.message.worded(remedies.as_lists_control)} Nothing was stored.")
        else:
            selection.set("imported", run.id)
            st.rerun()


def _show_summary(selection: Selection, run: PurchaseRun) -> None:
    """Show imported lists' score, their warnings, and what was read."""
    made = day_words(run.imported["as_of"])
    text.lead(
        "On {}, <b>{}</b>, as of {}, has a MAP@12 of {}", run.dataset, run.label, made, quality_words(run)
    )
    if run.warnings:
        st.warning(
            "\n".join(f"- {text.markdown(words)}" for words in run.warnings), icon=":material/warning:"
        )
    context = Context(selection, run.config.dataset)
    with st.container(horizontal=True, vertical_alignment="center"):
        context.link("recommendations", "Compare them with the models", view="leaderboard", current=run.id)
        st.button("Import other lists", on_click=selection.set, args=("imported",), type="tertiary")
    counts = [(text.sentence(what), f"{count:,}") for what, count in run.imported["counts"].items()]
    with st.container(width=420):
        st.html(text.label("What was read") + text.rows(counts))
    read = ", ".join(f"the {role} from “{column}”" for role, column in run.imported["columns"].items())
    text.note("It took {}. The cost of making the lists is not measured.", read)
