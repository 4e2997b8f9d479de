"""The followed item's score and rank as one thing varies."""

import pandas as pd
import streamlit as st

from app.common import plots, text
from app.what_if.state import EditSession
from whyrec.render.charts import sweeps
from whyrec.render.charts.theme import plain
from whyrec.render.formats import spoken

DAYS, TIMES = "days since bought", "times bought"
_METHODS = {
    TIMES: "Their earliest purchases of it go first, and further ones are put on their other visits.",
    DAYS: "All their purchases of it move together. If they have none, they get one.",
}


@st.cache_data(show_spinner=False, max_entries=64)
def _sweep(scenario: str, item: str, vary: str, _session: EditSession) -> pd.DataFrame:
    """Run a sweep. `scenario` stands for the session in the cache's key."""
    return _session.edited_run.sweep(_session.record, item, vary, _session.as_of)


def show(session: EditSession, item: str) -> None:
    """Show a picker of what varies, and the chart of the item's score and rank."""
    options = {TIMES: "Times they bought it", DAYS: "Days since they bought it"}
    options |= {name: f"Their {spoken(name)}" for name in session.run.data.customers}
    rules = {}
    if session.run.has_clauses:
        rules = {clause.name: clause.text for clause in session.edited_run.item_clauses(item).clauses}
        options |= {name: f"The weight of {name}" for name in rules}
    vary = session.context.selection.choose("What varies", "vary", options, TIMES)
    table = _sweep(repr(session.scenario), item, vary, session)
    text.note("{}", _METHODS.get(vary) or (f"{vary}: {rules[vary]}." if vary in rules else "All else stays."))
    title = f"Score and rank of {plain(session.context.names[item], 40)}"
    plots.show(
        sweeps.sweep_chart(table, title, plain(options[vary])),
        "sweep",
        "Score and rank as one thing varies",
    )
    steps = table.assign(step=table["score"].diff()).query("cause != ''")
    if len(steps):
        lines = (
            (text.fill("<b>At {}</b>, {}", row.value, row.cause), text.signed(row.step))
            for row in steps.loc[steps["step"].abs().nlargest(10).index].sort_index().itertuples()
        )
        st.html(text.label("The rules behind the steps") + text.rows(lines))
