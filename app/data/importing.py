"""Bringing in a user's own files: a reading to confirm, then what was stored."""

import re
from typing import Any

import streamlit as st

from app.common import remedies, text, waiting
from app.common.selection import Selection
from app.importing import photos, purchases, summary
from app.importing.files import Form, each, fail, linked_job, uploaded
from whyrec import DataError
from whyrec.data.dataset_info import Kind
from whyrec.jobs.uploads import request_import
from whyrec.store.datasets import dataset_info, dataset_names


def show(selection: Selection) -> None:
    job = linked_job(selection)
    if job and job.state == "done" and job.request["name"] in dataset_names():
        summary.show(dataset_info(job.request["name"]))
        return
    text.lead(
        "Bring your own export. It stays on this machine, and you see how it is read before it is stored."
    )
    kind: Any = selection.switch("It holds", "kind", {"purchases": "Purchases", "photos": "Photos"})
    form = purchases.form() if kind == "purchases" else photos.form()
    with form.place if form else st.container():
        if job and job.active:
            waiting.follow(f"Importing {job.request['name']}", job)
        elif form:
            _submit(selection, kind, form)
        if job and job.state == "failed":
            fail(f"{job.error} Nothing was stored.")


def _submit(selection: Selection, kind: Kind, form: Form) -> None:
    stem = each(form.files["table"])[0].name.rpartition("/")[2].split(".")[0]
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
            job = request_import(kind, name, files, uploaded(form.images), replace=replace, **options)
        except DataError as error:
            fail(remedies.error_text(error))
        else:
            selection.set("job", job.id)
            st.rerun()
