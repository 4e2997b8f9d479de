"""The controls of a policy. It sits in the URL, apart from its stock, which lasts for the visit."""

import json
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

import streamlit as st

from app.common import remedies, text
from app.common.purchase_pickers import Context
from app.common.selection import LISTED
from app.importing.files import TYPES, fail, uploaded
from whyrec import Policy, WhyrecError, is_read_only, jobs, open_policy, save_policy
from whyrec.render.formats import spoken

_MOST_CAPS = 5
_LINKED = ("exclude", "at_most", "new_at_least", "not_bought_in")


def current_policy(context: Context) -> Policy:
    """Return the policy in the URL, or else the saved one, with any stock uploaded in this visit."""
    policy = open_policy(context.info.name)
    for linked in context.selection.many("policy", ["dataset"])[-1:]:
        try:
            fields = json.loads(linked)
            policy = replace(policy, **{name: fields[name] for name in _LINKED})
        except (ValueError, TypeError, KeyError):
            context.selection.warn("The policy in this link cannot be read, so the saved one is shown.")
    return replace(policy, in_stock=st.session_state.get(f"stock-{context.info.name}", policy.in_stock))


class PolicyForm:
    """The controls that edit a policy, and write it to the URL."""

    def __init__(self, context: Context, policy: Policy) -> None:
        self.context, self.policy = context, policy
        self._traits = context.data.item_attributes.select_dtypes("category")

    def _bind(self, key: str, value: Any, changes: Callable[[Any], dict[str, Any]]) -> dict[str, Any]:
        """Return the widget arguments that show `value`, and apply `changes(new value)` to the policy.

        Two controls may change in one action, so each starts from the policy as it then stands.
        """
        key, selection = f"policy-{key}", self.context.selection
        st.session_state[key] = value

        def store() -> None:
            self.policy = replace(self.policy, **changes(st.session_state[key]))
            linked = {name: getattr(self.policy, name) for name in _LINKED}
            selection.set("policy", json.dumps(linked, separators=(",", ":"), ensure_ascii=False))

        return {"key": key, "on_change": store}

    def show(self, shown_items: Iterable[str]) -> None:
        """Show the form. `shown_items` are offered first among the items to exclude."""
        st.html(text.label("The shop’s policy"))
        self._show_exclusions(shown_items)
        policy = self.policy
        with st.grid(2, min_column_width=125):
            for name in dict.fromkeys([*policy.at_most, *self._traits.columns[:_MOST_CAPS]]):
                self._show_cap(name)
            st.number_input(
                "New to them, at least",
                0,
                **self._bind("new", policy.new_at_least, lambda least: {"new_at_least": least}),
            )
            st.number_input(
                "Not bought in, days",
                0,
                help="Leave out what they bought in the last so many days.",
                **self._bind("days", policy.not_bought_in, lambda days: {"not_bought_in": days}),
            )
        self._show_stock()
        if not is_read_only():
            is_saved = policy == open_policy(self.context.info.name)
            label = "Saved" if is_saved and policy != Policy() else "Save this policy"
            if st.button(label, "save-policy", icon=":material/save:", disabled=is_saved):
                save_policy(self.context.info.name, policy)
                st.rerun()

    def _show_cap(self, name: str) -> None:
        """Show the input for the most items in a list that share a value of the attribute `name`."""

        def changes(most: int | None) -> dict[str, Any]:
            caps = {**self.policy.at_most, name: most}
            return {"at_most": {name: most for name, most in caps.items() if most}}

        bound = self._bind(f"cap-{name}", self.policy.at_most.get(name), changes)
        st.number_input(
            f"Most of one {text.markdown(spoken(name))}", 1, value=None, placeholder="Any", **bound
        )

    def _show_exclusions(self, shown_items: Iterable[str]) -> None:
        """Show the pickers of the kinds of item, and the single items, that are never listed."""
        exclude, names = self.policy.exclude, self.context.names
        chosen = [(name, value) for name, values in exclude.items() if name != "item" for value in values]
        common = [
            (name, value)
            for name, column in self._traits.items()
            for value in sorted(column.value_counts().index[:LISTED])
        ]
        pairs = {f"{spoken(name)}: {value}": (name, value) for name, value in [*common, *chosen]}

        def by_value(labels: list[str]) -> dict[str, Any]:
            found = {"item": list(self.policy.exclude.get("item", ()))}
            for name, value in (pairs[label] for label in labels):
                found.setdefault(name, []).append(value)
            return {"exclude": found}

        if pairs:
            labels = [f"{spoken(name)}: {value}" for name, value in chosen]
            st.multiselect(
                "Never list", pairs, placeholder="A kind of item", **self._bind("kinds", labels, by_value)
            )
        items = list(exclude.get("item", ()))
        st.multiselect(
            "Never list these items",
            list(dict.fromkeys([*shown_items, *items])),
            format_func=lambda item: f"{names[item]} ({item})" if item in names.index else item,
            accept_new_options=True,
            placeholder="Choose, or type an id",
            **self._bind("items", items, lambda ids: {"exclude": {**self.policy.exclude, "item": ids}}),
        )

    def _show_stock(self) -> None:
        """Show the uploader of a stock file, and how many items are in stock."""
        slot, key = f"stock-{self.context.info.name}", f"stock-file-{self.context.info.name}"

        def read() -> None:
            try:
                file = st.session_state[key]
                st.session_state[slot] = jobs.read_stock_upload(uploaded(file)) if file else None
            except WhyrecError as error:
                st.session_state["stock-error"] = remedies.error_text(error)

        meaning = "A table of items, with a quantity or yes and no. Items that it leaves out are not listed."
        st.file_uploader("What is in stock", TYPES, key=key, help=meaning, on_change=read)
        if message := st.session_state.pop("stock-error", None):
            fail(message)
        if self.policy.in_stock is not None:
            stocked = self.context.names.index.isin(list(self.policy.in_stock))
            text.note("{} of {} are in stock.", f"{stocked.sum():,}", text.count(len(stocked), "item"))
            st.button(
                "Ignore stock", type="tertiary", on_click=st.session_state.__setitem__, args=(slot, None)
            )
