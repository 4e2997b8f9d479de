"""Editing the customer."""

from datetime import date
from typing import Any

import pandas as pd
import streamlit as st

from app import text
from app.what_if.state import Session
from whyrec import Edit
from whyrec.data.dates import day_date, day_words
from whyrec.purchases.features.attributes import spoken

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


def show(session: Session, item: str) -> None:
    data, record = session.run.data, session.record
    possible = {
        "set": len(data.customers.columns),
        "add": True,
        "blank": True,
        "change": record["purchases"] and len(data.item_attributes.columns),
    }
    actions = {kind: words for kind, words in ACTIONS.items() if possible.get(kind, record["purchases"])}
    kind: Any = session.context.selection.choose("Edit", "edit", actions, "add")
    yesterday = day_date(session.run.workings.day(session.as_of) - 1).date()

    def other_item(key: str) -> str:
        return session.context.selection.pick(
            "purchased item", key, data.items.index, item, session.context.names
        )

    if kind == "blank":
        edit = Edit(kind)
    elif kind == "set":
        edit = Edit(kind, "", "", *_attribute(data.customers, record["attributes"]))
    elif kind == "add":
        edit = Edit(kind, other_item("add"), _day("On", yesterday))
    else:
        bought, moment, *changes = _purchase(session)
        value: tuple[Any, ...] = ()
        if kind == "change":
            value = _attribute(
                data.item_attributes,
                data.item_attributes.loc[bought].to_dict() | (changes[0] if changes else {}),
            )
        elif kind != "remove":
            value = ("", _day("To", yesterday) if kind == "redate" else other_item("swap"))
        edit = Edit(kind, bought, moment[:10], *value)
    st.button("Apply", type="primary", icon=":material/check:", on_click=session.push, args=(edit,))
    known = "".join(
        f" {text.sentence(spoken(name))}: {value}."
        for name, value in record["attributes"].items()
        if value is not None
    )
    text.note(
        "They now have {}.{} Every feature is derived again from the edited record.",
        text.count(len(record["purchases"]), "purchase"),
        known,
    )


def _day(label: str, latest: date) -> str:
    return str(st.date_input(label, latest, date(1990, 1, 1), latest, format="YYYY-MM-DD"))


def _purchase(session: Session) -> tuple[Any, ...]:
    purchases = session.record["purchases"][::-1]
    if len(purchases) > LISTED:
        days = list(dict.fromkeys(purchase[1][:10] for purchase in purchases))
        day = st.selectbox("Day of the purchase", days, format_func=day_words)
        purchases = [purchase for purchase in purchases if purchase[1][:10] == day]
    names = session.context.names.loc[[purchase[0] for purchase in purchases]]
    labels = {
        f"{day_words(purchase[1])}: {name} ({purchase[0]})": purchase
        for purchase, name in zip(purchases, names)
    }
    return labels[st.selectbox("Purchase", list(labels), filter_mode="contains")]


def _attribute(table: pd.DataFrame, current: dict[str, Any]) -> tuple[str, Any]:
    labels = text.distinct({name: spoken(name) for name in table})
    name = st.selectbox("Attribute", list(labels), format_func=labels.__getitem__)
    column, now = table[name], None if pd.isna(current[name]) else current[name]
    if not isinstance(column.dtype, pd.CategoricalDtype):
        return name, st.number_input("New value", value=now, format="%g", placeholder="unknown")
    counts = column.value_counts()
    values = [value for value in counts.index[:LISTED] if value != now]
    return name, st.selectbox("New value", values, accept_new_options=len(counts) > LISTED)
