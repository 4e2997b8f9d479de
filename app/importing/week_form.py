"""The form that adds a later export to a dataset, after a preview of what it would change, or undoes that."""

from collections.abc import Mapping
from typing import Any

import streamlit as st
from markupsafe import Markup

from app.common import remedies, text, waiting
from app.common.selection import Selection
from app.importing import corrections, summary
from app.importing.file_reader import FileReader, Refusal
from app.importing.files import TYPES, fail, linked_job
from whyrec import DatasetInfo, WhyrecError, is_read_only, jobs, undo_append
from whyrec.render.formats import day_words


def added_words(added: Mapping[str, int], past: bool = False) -> Markup:
    """Word what a file changes, as in "adds 5 new purchases, and takes back 2"."""
    adds, takes = ("added", "took") if past else ("adds", "takes")
    new, undone = added["new purchases"], added["purchases taken back"]
    words = text.fill("{} <b>{}</b>", adds, text.count(new, "new purchase") if new else "no new purchase")
    return words + text.only_if(
        undone, text.fill(", and {} back <b>{}</b>", takes, text.count(undone, "purchase"))
    )


def show_week_form(info: DatasetInfo, selection: Selection) -> None:
    """Show the uploaders with a preview of their files, or the progress of the job that adds them."""
    if is_read_only():
        text.note("This dashboard is read-only, so no sales can be added.")
        return
    if info.is_builtin:
        text.note("A built-in dataset does not change. Each week, you can add to one of your own.")
        st.page_link("../pages/data.py", label="Import your shop’s sales", icon=":material/arrow_forward:")
        return
    status = linked_job(selection)
    status = status if status and status.job.dataset_name == info.name else None
    if status and status.active:
        waiting.follow("Adding the sales", status)
        return
    # A new key empties the uploaders once their files have been added.
    key = f"week-{info.name}-{info.fingerprint}"
    with st.grid(4, min_column_width=250):
        files = {
            "table": st.file_uploader("New sales or refunds", TYPES, True, f"{key}-table"),
            "lines": st.file_uploader("Order lines, if they come apart", TYPES, key=f"{key}-lines"),
            "items": st.file_uploader("New or changed items, if any", TYPES, key=f"{key}-items"),
            "customers": st.file_uploader("New or changed customers, if any", TYPES, key=f"{key}-customers"),
        }
    if status and status.error:
        fail(f"{remedies.error_text(status.error)} The dataset is as it was.")
    if files["table"]:
        _show_preview(info, selection, FileReader(files))
    elif info.reading and info.reading.added:
        _show_last_file(info)


def _show_preview(info: DatasetInfo, selection: Selection, reader: FileReader) -> None:
    """Say what the files would change, with their warnings, and add them when the button is pressed."""
    answer, counts = st.container(), st.container()
    with st.expander("How it is read"):
        columns = st.container()
        options = corrections.ask_for_options(is_first=False) | reader.by_hand.options
    result = _dry_run(info.name, info.fingerprint, reader.ids, options, reader)
    with columns:
        usual = info.reading.options["encoding"] if info.reading else None
        reader.show_corrections(result, options["encoding"] or usual)
    with answer:
        if isinstance(result, Refusal):
            fail(f"{result.text} The controls are under “How it is read”.")
            return
        reading, changes = result.reading, result.fingerprint != info.fingerprint
        assert reading
        days = (
            text.fill(" Its sales run from {} to {}.", *map(day_words, (reading.first, reading.last)))
            if reading.last
            else ""
        )
        words = added_words(reading.added) if changes else "changes nothing, since the dataset has it all"
        text.lead("This file {}.{}", words, days)
        summary.show_warnings(result)
        if st.button("Add the week", type="primary", icon=":material/add:", disabled=not changes):
            given = {name: value for name, value in options.items() if value is not None}
            job = jobs.ImportUpload.from_files("purchases", info.name, reader.uploads, append=True, **given)
            selection.set("job", jobs.submit(job).id)
            st.rerun()
    with counts:
        summary.show_counts(result)


@st.cache_data(show_spinner="Reading your files", max_entries=20, scope="session")
def _dry_run(
    name: str, version: str, ids: str, options: dict[str, Any], _reader: FileReader
) -> DatasetInfo | Refusal:
    try:
        return jobs.preview_append(name, _reader.uploads, **options)
    except WhyrecError as error:
        return Refusal.of(error)


def _show_last_file(info: DatasetInfo) -> None:
    """Show how the last added file was read, and the button that takes it back."""
    with st.expander("What the last file kept and left out"):
        summary.show_warnings(info)
        summary.show_reading(info)
    with st.popover("Undo the last file", icon=":material/undo:", key=f"undo-{info.fingerprint}"):
        text.note("The dataset will be as it was before that file. Whoever unsubscribed in it stays so.")
        pressed = st.button("Take it back", type="primary")
    if pressed:
        undo_append(info.name)
        st.rerun()
