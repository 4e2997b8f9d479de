"""Everyone's lists as a file."""

from typing import Any

import streamlit as st

from app.common import remedies, text, waiting
from app.common.purchase_pickers import Context
from app.importing.files import fail
from whyrec import Policy, PurchaseRun, jobs
from whyrec.render.campaigns import outlook, stale_sales

_FILES = {"rows": "CSV, a row for each item", "merge": "CSV, a row for each customer", "parquet": "Parquet"}
# The session's key for the id of the job whose dialog is open.
_OPEN = "lists-file"


def show(
    context: Context, controls: Any, run: PurchaseRun, policy: Policy, top: int, templates: dict[str, str]
) -> None:
    """Show the button that makes the file, among the page's `controls`.

    The download is in a dialog. Beside the controls, a click could fetch it before a typed value had arrived.
    """
    with controls:
        shape = context.selection.choose("Everyone’s lists, as", "file", _FILES, "rows")
        is_pressed = st.button("Make the file", type="primary", icon=":material/draft:", width="stretch")
    if not is_pressed and _OPEN not in st.session_state:
        return
    suffix: Any = ".parquet" if shape == "parquet" else ".csv"
    options = {"top": top, "voice": "shopper", "templates": templates, "wide": shape == "merge"}
    job = jobs.WriteLists(run=run, suffix=suffix, policy=policy, options=options)
    if is_pressed:
        st.session_state[_OPEN] = jobs.submit(job, again=True).id
    if st.session_state[_OPEN] == job.id:
        _show_dialog(context, job)
    else:
        _close()


def _close() -> None:
    st.session_state.pop(_OPEN, None)


@st.dialog("Everyone’s lists", on_dismiss=_close)
def _show_dialog(context: Context, job: jobs.WriteLists) -> None:
    """Follow the making of the file, and then offer it."""
    if not context.info.is_builtin and (stale := stale_sales(context.data)):
        st.warning(text.markdown(stale), icon=":material/history:")
    if job.policy.control:
        text.note("Downloading records who is held out. {}", outlook(context.info.name, job.policy.control))
    status = jobs.find(job)
    if status and status.active:
        waiting.follow("The file", status)
    elif status and (file := status.result):
        label = f"Download ({text.amount(file.stat().st_size, text.BYTES)})"
        if st.download_button(
            label, file.read_bytes(), file.name, type="primary", icon=":material/download:"
        ):
            job.note_download()
            _close()
            st.rerun()
    else:
        fail(remedies.error_text(status.error) if status and status.error else "The file was not made.")
