"""What each part of a model adds to its test figures."""

from typing import Any

import pandas as pd
import streamlit as st

from app.common import tables, text, waiting
from whyrec import PurchaseRun, jobs
from whyrec.render.formats import quality_words

FIRST_TIME = "first_time_map@12"
METRICS = {FIRST_TIME: "First purchases", "map@12": "All purchases"}


def show(run: PurchaseRun, warning_place: Any) -> None:
    """Show the test figures without each part. If the tastes add nothing, say so at `warning_place` too."""
    if run.cases.empty:
        return
    st.subheader("What each part adds", anchor=False)
    found = waiting.result(
        jobs.Ablation(run=run), "Testing the model without each part.", "ablation", "The test"
    )
    if not found:
        return
    table = found[0].set_index("part")
    if "tastes" in table.index and table.loc["tastes", f"{FIRST_TIME}_gain_low"] > 0:
        text.lead(
            "The tastes lift MAP@12 on first purchases from {} to <b>{}</b>.",
            *(f"{table.loc[part, FIRST_TIME]:.3f}" for part in ("tastes", "nothing")),
        )
    else:
        words = "On this shop the tastes add nothing that can be told from chance."
        text.lead(words)
        warning_place.info(f"{words} The figures are below.", icon=":material/info:")
    shown = pd.DataFrame(
        {"Model": ["Whole" if part == "nothing" else f"Without {part}" for part in table.index]}
    )
    for metric, name in METRICS.items():
        shown[f"{name}: MAP@12"] = _with_intervals(table, metric, ".3f")
        shown[f"{name}: the part adds"] = ["", *_with_intervals(table, f"{metric}_gain", "+.3f")[1:]]
    tables.show(shown, "ablation", table.reset_index(), height="content")
    text.note(
        "Figures from the test window, with 95% intervals. A part is muted, and the rest is not trained "
        "again. {} customers made a first purchase. The whole model’s MAP@12 is {}",
        f"{table[f'{FIRST_TIME}_customers'].iloc[0]:,}",
        quality_words(run),
    )


def _with_intervals(table: pd.DataFrame, column: str, form: str) -> list[str]:
    rows = table[[column, f"{column}_low", f"{column}_high"]].itertuples(index=False)
    return [
        "–" if pd.isna(value) else f"{value:{form}} ({low:{form}} to {high:{form}})"
        for value, low, high in rows
    ]
