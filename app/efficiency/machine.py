"""The view that shows what `whyrec doctor` finds on this machine."""

import os

import pandas as pd
import streamlit as st

from app.common import text
from whyrec import doctor, is_read_only


@st.cache_resource(show_spinner="Looking at this machine. It takes a few seconds.", ttl=3600)
def _findings(store: str | None) -> pd.DataFrame:
    """Return the doctor's findings. `store` only keys the cache."""
    return doctor()


def show() -> None:
    findings = _findings(os.environ.get("WHYREC_HOME"))
    if is_read_only():
        # Visitors need not learn the server's folders, and can run no command on it.
        findings = findings[findings["topic"].isin(["Machine", "Where each model trains", "Energy"])]
        findings = findings.assign(command="")
    missing, findings_text = int((findings["command"] != "").sum()), findings["finding"]
    has_gpu = findings_text.str.startswith("On the GPU").any()
    text.lead(
        "Here, {}, and the processor’s energy is <b>{}</b>. {}",
        "some models train on the GPU" if has_gpu else "every model trains on the CPU",
        "measured"
        if findings_text.str.startswith("Measured, by its power").any()
        else "not measured directly",
        text.only_if(missing, f"{text.count(missing, 'command')} below would improve things."),
    )
    with st.grid(2, min_column_width=420, border=True) as grid:
        for topic, rows in findings.groupby("topic", sort=False):
            with grid.cell():
                st.subheader(str(topic), anchor=False)
                for row in rows.itertuples():
                    st.html(text.fill('<p class="wr-name">{}</p><span>{}</span>', row.subject, row.finding))
                    if row.command:
                        st.code(row.command, language=None, wrap_lines=True)
    if not is_read_only():
        st.button("Look again", icon=":material/refresh:", on_click=_findings.clear)
        text.note("<code>whyrec doctor</code> prints the same. A variable takes effect at the next start.")
