"""Editing the customer with a form."""

from collections.abc import Callable
from datetime import date
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from app.common import text
from app.common.url_state import visit
from app.what_if.state import EditSession
from whyrec import Edit
from whyrec.render.formats import day_date, day_words, spoken

ACTIONS = {
    "add": "Add a purchase",
    "remove": "Remove a purchase",
    "redate": "Move a purchase to another day",
    "swap": "Swap a purchase for another item",
    "change": "Change one attribute of a purchase",
    "set": "Change an attribute of the customer",
    "blank": "Start from a blank customer",
}
LISTED = 300

# A control's value, read when Apply is pressed. What was typed just before may be newer than the page.
Field = Callable[[], Any]


def show(session: EditSession, item: str, results: Any) -> None:
    """Show the form that makes one edit to the customer."""
    data, record, selection = session.run.data, session.edited.record, session.context.selection
    possible = {
        "set": len(data.customers.columns),
        "add": True,
        "blank": True,
        "change": len(record.items) and len(data.item_attributes.columns),
    }
    actions = {kind: words for kind, words in ACTIONS.items() if possible.get(kind, len(record.items))}
    kind: Any = selection.choose("Edit", "edit", actions, "add")
    fields: dict[str, Field] = {}

    def other_item(key: str) -> Field:
        shown = selection.pick("purchased item", key, data.items.index, item, session.context.names)
        return lambda: selection.peek(key) or shown

    if kind == "set":
        fields = _attribute_fields(data.customers, session.record["attributes"], "customer")
    elif kind == "add":
        fields = {"item": other_item("add"), "date": _day_field(session, "On")}
    elif kind != "blank":
        purchase = _purchase_field(session)
        fields = {"item": lambda: purchase()[0], "date": lambda: purchase()[1]}
        if kind == "change":
            fields |= _attribute_fields(
                data.item_attributes, data.item_attributes.loc[purchase()[0]], "purchase"
            )
        elif kind != "remove":
            fields["value"] = _day_field(session, "To") if kind == "redate" else other_item("swap")

    def apply() -> None:
        session.push(Edit(kind, **{name: field() for name, field in fields.items()}))

    st.button("Apply", type="primary", icon=":material/check:", on_click=apply)


def _day_field(session: EditSession, label: str) -> Field:
    """Show a date picker, and return the function that reads it."""
    selection, first = session.context.selection, date(1970, 1, 1)
    latest = day_date(session.edited.record.day - 1).date()
    named = pd.to_datetime(selection.peek("day"), format="%Y-%m-%d", errors="coerce")
    visit().show(
        "day",
        named.date() if pd.notna(named) and first <= named.date() <= latest else latest,
        (label, latest),
    )

    def field() -> str:
        return str(st.session_state["day"] or latest)

    st.date_input(
        label,
        min_value=first,
        max_value=latest,
        key="day",
        format="YYYY-MM-DD",
        on_change=lambda: selection.set("day", field()),
    )
    return field


def purchase_id(item: str, day: str) -> str:
    """Return the text that names one purchase in the URL."""
    return f"{day}:{item}"


def _purchase_field(session: EditSession) -> Field:
    """Show a picker of the customer's purchases, and return the function that reads its (item, date).

    A long history is listed a day at a time.
    """
    selection, record, names = session.context.selection, session.edited.record, session.context.names
    items = record.data.items.index[record.items[::-1]].tolist()
    days = record.seconds[::-1].astype("datetime64[s]").astype("datetime64[D]").astype(str).tolist()
    every = pd.DataFrame({"item": items, "day": days}, list(map(purchase_id, items, days)))
    chosen = selection.get("purchase", every.index, every.index[0])
    if len(every) > LISTED:
        visits = every["day"].unique().tolist()
        visit().show("visit day", every["day"][chosen], visits)

        def store() -> None:
            selection.set("purchase", *every.index[every["day"] == st.session_state["visit day"]][:1])

        st.selectbox("Day of the purchase", visits, format_func=day_words, key="visit day", on_change=store)
    listed = every[every["day"] == every["day"][chosen]] if len(every) > LISTED else every
    spelled = {day: day_words(day) for day in listed["day"].unique()}
    labels = {
        key: f"{spelled[day]}: {name}"
        for key, day, name in zip(
            listed.index.tolist(), listed["day"].tolist(), names.loc[listed["item"]].tolist()
        )
    }
    selection.choose("Purchase", "purchase", labels, chosen, filter_mode="contains")
    return lambda: tuple(every.loc[selection.peek("purchase") or chosen])


def _attribute_fields(table: pd.DataFrame, current: Any, owner: str) -> dict[str, Field]:
    """Show pickers for one of `table`'s attributes and its new value, and return their readers."""
    labels = text.distinct({name: spoken(name) for name in table})
    name = st.selectbox("Attribute", list(labels), format_func=labels.__getitem__, key=f"attribute-{owner}")
    column, now = table[name], None if pd.isna(current[name]) else current[name]
    key = f"value-{owner}-{name}-{now}"
    if isinstance(column.dtype, pd.CategoricalDtype):
        counts = column.value_counts()
        values = [value for value in counts.index[:LISTED] if value != now]
        st.selectbox("New value", values, key=key, accept_new_options=len(counts) > LISTED)
    else:
        st.number_input("New value", value=now, format="%g", key=key, placeholder="unknown")
    return {"name": lambda: name, "value": partial(st.session_state.get, key)}
