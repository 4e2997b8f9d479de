"""A control for each guess about the sales. Only what the user changes is passed on to the importer."""

from collections.abc import Mapping, Sequence
from typing import Any

import streamlit as st

from app.common import remedies, text
from app.importing.files import choose_encoding
from whyrec import DatasetInfo, jobs, list_datasets

_HELP = {
    "item_name": "It names the items, and stands in where a row has no item id.",
    "price": "A unit price, or a line’s total if there is a quantity.",
    "status": "An order’s status or an event’s type, which says whether a row is a purchase.",
    "order": "An order’s later lines take the fields that stand only on its first.",
    "email": "It tells apart guests, who have no id of their own.",
    "customer_name": "It tells apart customers who have neither an id nor an email.",
    "size": "With it, an item is offered only while the customer’s size is in stock.",
    "consent": "Whoever last said no is left out of every list that is sent.",
}


def ask_for_options(is_first: bool = True) -> dict[str, Any]:
    """Draw the controls that do not depend on how the files were read, and return the importer's options.

    A file that is added to a dataset has fewer, and is by default read as the first was.
    """
    orders = {
        "Tell from the dates" if is_first else "As before": None,
        "Day first": True,
        "Month first": False,
    }
    with st.grid(4, min_column_width=170):
        encoding = choose_encoding("utf-8" if is_first else None)
        options: dict[str, Any] = {
            "encoding": None if is_first and encoding == "utf-8" else encoding,
            "dayfirst": orders[st.selectbox("Order of dates", list(orders), help="As in 01/02/2024.")],
        }
        if is_first:
            about = (
                "The last window is the test. Left empty, it is 30 days, or a quarter of a shorter history."
            )
            window = st.number_input("Days in a window", 1, 3650, None, placeholder="Automatic", help=about)
            history = st.number_input(
                "Latest purchases to read", 1, 100, None, placeholder="10", help="The paper’s input has 10."
            )
            options |= {"window": window or "auto", "history": history}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if is_first and (earlier := [info.name for info in list_datasets("purchases") if info.reading]):
            options["like"] = st.selectbox(
                "Read it like", earlier, None, placeholder="No other dataset", width=260
            )
        options["keep_outliers"] = st.toggle("Keep outlying dates") or None
        no_guests = st.toggle("Every id is one customer", help="Otherwise guests may share an id such as 0.")
        no_charges = st.toggle("Every line is a product", help="Otherwise shipping and fees are left out.")
        charges = st.multiselect(
            "Lines that are no products",
            [],
            placeholder="Type an item’s id",
            accept_new_options=True,
            width=260,
        )
        guests = st.text_input("Id that guests share", placeholder="Automatic", width=170).strip()
        options |= {
            "guests": "" if no_guests else guests or None,
            "charges": "" if no_charges else charges or None,
        }
    return options


class Corrections:
    """The columns and statuses that the user has set by hand for one set of uploads, and their controls."""

    def __init__(self, uploads: str) -> None:
        self._key = f"corrections-{uploads}"
        self._held: dict[str, Any] = st.session_state.setdefault(self._key, {"columns": {}, "keep": None})

    @property
    def options(self) -> dict[str, Any]:
        """The corrections, as the importer's `columns` and `keep` arguments."""
        return {"columns": dict(self._held["columns"]), "keep": self._held["keep"]}

    def choose_columns(self, headers: Mapping[str, Sequence[str]], info: DatasetInfo | None) -> None:
        """Draw a picker for each role, with the reason for the guess. `headers` has each role's choices."""
        reading = info.reading if info else None
        for role, header in headers.items():
            guess = (reading.columns.get(role) or []) if reading else None
            current = self._held["columns"].get(role, [guess] if isinstance(guess, str) else guess)
            why = reading.why.get(role, "") if reading else ""
            with st.container(gap="xxsmall"):
                self._choose_column(role, header, current)
                if why:
                    text.note("{}", why)

    def _choose_column(self, role: str, header: Sequence[str], current: list[str] | None) -> None:
        """Draw one role's picker, set to its `current` columns, and remember any change."""
        options: list[tuple[str, ...]] = [] if role in jobs.SALES_ROLES or role.endswith("_id") else [()]
        options = list(
            dict.fromkeys([*options, *([tuple(current)] if current else []), *((name,) for name in header)])
        )
        choices = dict(
            zip(
                text.distinct(
                    {str(n): " + ".join(names) or "None" for n, names in enumerate(options)}
                ).values(),
                options,
            )
        )
        key = f"{self._key}-{role}"
        st.session_state[key] = next((label for label in choices if list(choices[label]) == current), None)

        def store() -> None:
            self._held["columns"].pop(role, None)
            if st.session_state[key] is not None:
                self._held["columns"][role] = list(choices[st.session_state[key]])
            if role == "status":
                self._held["keep"] = None

        st.selectbox(
            remedies.ROLE_LABELS[role],
            list(choices),
            None,
            key=key,
            on_change=store,
            placeholder="Automatic",
            help=_HELP.get(role),
        )

    def choose_statuses(self, info: DatasetInfo | None, asked: Sequence[str]) -> None:
        """Draw the picker of the statuses that are purchases. A refusal may have `asked` of some."""
        key, reading = f"{self._key}-keep", info.reading if info else None
        seen = reading.formats.get("statuses", {}) if reading else {}
        st.session_state[key] = [one for one in seen if seen[one]] if reading else self._held["keep"] or []
        st.multiselect(
            "Statuses that are purchases",
            list(dict.fromkeys([*seen, *asked, *st.session_state[key]])),
            key=key,
            on_change=lambda: self._held.update(keep=st.session_state[key] or None),
            accept_new_options=not reading and not asked,
            placeholder="Choose them" if asked else "Type a status",
        )

    def choose_item_columns(self, header: Sequence[str]) -> None:
        """Draw the picker that makes one item id out of several columns."""
        key = f"{self._key}-item-key"
        held = self._held["columns"].get("item", [])
        st.session_state[key] = held if len(held) > 1 or held == st.session_state.get(key) else []

        def store() -> None:
            self._held["columns"].pop("item", None)
            self._held["columns"] |= {"item": st.session_state[key]} if st.session_state[key] else {}

        st.multiselect(
            "Item made of several columns",
            list(header),
            key=key,
            on_change=store,
            placeholder="One is enough",
        )
