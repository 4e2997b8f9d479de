"""The customer's purchases along a line of days, where a click edits them."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from app.what_if.customer_tool import purchase_id
from app.what_if.state import EditSession
from whyrec import Edit
from whyrec.render.formats import day_text

_SCRIPT, _STYLE = (Path(__file__).with_suffix(suffix).read_text("utf-8") for suffix in (".js", ".css"))
_ROWS, _LEAST_DAYS, _MOST_PURCHASES = 4, 60, 2000


def show(session: EditSession, item: str, best: pd.Series) -> None:
    """Show the timeline. The followed item and the `best` before any edit have rows; the rest share one."""
    record, items = session.edited.record, session.run.data.items
    bought, ages = record.items[-_MOST_PURCHASES:], record.ages[-_MOST_PURCHASES:]
    rows = items.index.get_indexer(list(dict.fromkeys([item, *best[:_ROWS]]))[:_ROWS])
    named, codes = np.unique(np.r_[rows, bought], return_inverse=True)
    oldest = max(ages.max(initial=0), session.original.record.ages[-_MOST_PURCHASES:].max(initial=0))
    data = {
        "ids": items.index[named].tolist(),
        "names": items["name"].iloc[named].tolist(),
        "rows": codes[: len(rows)].tolist(),
        "items": codes[len(rows) :].tolist(),
        "ages": ages.tolist(),
        "today": day_text(record.day),
        "days": int(max(_LEAST_DAYS, 1.03 * oldest)),
    }
    component = st.components.v2.component("whyrec_timeline", js=_SCRIPT, css=_STYLE)
    component(
        key="timeline",
        data=data,
        on_action_change=lambda: _handle_click(session, st.session_state["timeline"]["action"]),
    )


def _handle_click(session: EditSession, action: dict[str, Any] | None) -> None:
    """Make the edit that a click on the timeline asks for, or open the form if it needs an item."""
    selection = session.context.selection
    match action:
        case {"kind": "swap", "item": str(item), "date": str(date)}:
            choices = {"tool": "customer", "edit": "swap", "purchase": purchase_id(item, date)}
        case {"kind": "add", "item": "", "date": str(date)}:
            choices = {"tool": "customer", "edit": "add", "day": date}
        case {"kind": "add" | "remove" as kind, "item": str(item), "date": str(date)}:
            return session.push(Edit(kind, item, date))
        case {"kind": "redate", "item": str(item), "date": str(date), "to": str(to)}:
            return session.push(Edit("redate", item, date, value=to))
        case _:
            return None
    for key, value in choices.items():
        selection.set(key, value)
