"""Bringing in a user's own files: a reading to confirm, then what was stored."""

import re
from typing import Any

import streamlit as st

from app.common import remedies, text, waiting
from app.common.header import Header
from app.common.selection import Selection
from app.data import import_lists
from app.importing import photos, purchases, summary
from app.importing.files import Form, as_file_list, fail, linked_job, uploaded
from whyrec import DataError, dataset_info, dataset_names, jobs

KINDS = {"purchases": "Purchases", "photos": "Photos", "lists": "Your recommender’s lists"}


def show(header: Header) -> None:
    """Draw the form for one kind of file, or the summary of the import that the URL names."""
    selection = header.selection
    status = linked_job(selection)
    name = status.job.dataset_name if status else ""
    if status and status.state == "done" and name in dataset_names():
        summary.show(dataset_info(name))
        return
    with header.controls.cell(column_span=2):
        kind: Any = selection.switch("The file holds", "kind", KINDS)
    if kind == "lists":
        import_lists.show(header)
        return
    text.lead(
        "Bring your own export. It stays on this machine, and you see how it is read before it is stored."
    )
    form = purchases.show_form() if kind == "purchases" else photos.show_form()
    with form.place if form else st.container():
        if status and status.active:
            waiting.follow(f"Importing {name}", status)
        elif form:
            _submit(selection, kind, form)
        if status and status.state == "failed" and status.error:
            fail(f"{remedies.error_text(status.error)} Nothing was stored.")


def _submit(selection: Selection, kind: Any, form: Form) -> None:
    """Ask for the dataset's name, and submit the import when its button is pressed."""
    stem = as_file_list(form.files["table"])[0].name.rpartition("/")[2].split(".")[0]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.text_input("Name", re.sub(r"^\W+|[^\w .-]", "", stem)[:64] or "mine", 64, width=260).strip()
        taken = name in dataset_names()
        replace = taken and st.checkbox("Replace its data", key=f"replace-{name}")
        pressed = st.button("Import", key="import", type="primary", icon=":material/upload:")
    if taken and not replace:
        st.info("This name exists. Choose another, or tick “Replace its data”.", icon=":material/info:")
    elif pressed:
        files = {argument: uploaded(sent) for argument, sent in form.files.items() if sent}
        options = {key: value for key, value in form.options.items() if value is not None}
        try:
            job = jobs.ImportUpload.from_files(
                kind, name, files, uploaded(form.images), replace=replace, **options
            )
            status = jobs.submit(job)
        except DataError as error:
            fail(remedies.error_text(error))
        else:
            selection.set("job", status.id)
            st.rerun()
