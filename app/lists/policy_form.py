"""The controls of a policy. An unsaved one sits in the URL, which names any stock that the server holds."""

import json
from collections.abc import Callable
from dataclasses import replace
from hashlib import sha256
from typing import Any

import pandas as pd
import streamlit as st

from app.common import remedies, text
from app.common.purchase_pickers import Context
from app.importing.files import TYPES, fail, uploaded
from whyrec import Policy, WhyrecError, is_read_only, jobs, open_policy, save_policy
from whyrec.render.campaigns import find_ids
from whyrec.render.formats import day_words, spoken, unknown

_MOST_CAPS, _MOST_UPLOADS = 5, 50
# A picker lists so many values or items. Enter searches the other items.
_LISTED = 4000
_LINKED = ("exclude", "at_most", "new_at_least", "not_bought_in", "control", "offer_owned")
_STOCK = ("in_stock", "sizes", "stock_date")
_NO_STOCK = "none"


@st.cache_resource
def _uploaded_stocks() -> dict[str, dict[str, Any]]:
    """Return the policy's fields for the latest stock files, by each file's hash. They outlast a reload."""
    return {}


class PolicyForm:
    """The policy in the URL, or else the saved one, and the controls that edit it.

    Attributes:
        policy: The policy on the screen. Whom it suppresses always comes from the saved one.
        problem: Why no lists can be made from it, or empty text.
    """

    def __init__(self, context: Context) -> None:
        self.context, self.saved = context, open_policy(context.info.name)
        self.policy, self.problem, self._stock = self.saved, "", ""
        self._stamp = jobs.import_stamp(context.info)
        self._traits = context.data.item_attributes.select_dtypes("category")
        for linked in context.selection.many("policy", ["dataset"])[-1:]:
            try:
                self._follow_link(json.loads(linked))
            except (ValueError, TypeError, AttributeError):
                self._drop_link("The policy in this link cannot be read, so the saved one is shown.")

    def _follow_link(self, fields: dict[str, Any]) -> None:
        if fields.get("import", self._stamp) != self._stamp:
            self._drop_link(
                "The dataset has been imported again since this link, so its saved policy is shown."
            )
            return
        policy = replace(self.saved, **{name: fields[name] for name in _LINKED if name in fields})
        stocks = {"": {}, _NO_STOCK: {"in_stock": None}} | _uploaded_stocks()
        if (stock := fields.get("stock", "")) not in stocks:
            self.problem = (
                "The stock in this link was never saved, and has gone. Upload it again, or ignore stock."
            )
        self.policy, self._stock = replace(policy, **stocks.get(stock, {})), stock

    def _drop_link(self, warning: str) -> None:
        self.context.selection.warn(warning)
        self.context.selection.imply("policy")

    def _link(self, **changes: Any) -> None:
        """Change the policy, and write to the URL how it differs from the saved one.

        Two controls may change in one action, so each starts from the policy as it then stands.
        """
        self.policy = replace(self.policy, **changes)
        fields, saved = vars(self.policy), vars(self.saved)
        linked = {name: fields[name] for name in _LINKED if fields[name] != saved[name]}
        linked |= {key: value for key, value in (("stock", self._stock), ("import", self._stamp)) if value}
        self.context.selection.set("policy", json.dumps(linked, separators=(",", ":"), ensure_ascii=False))

    def _bind(self, key: str, value: Any, changes: Callable[[Any], dict[str, Any]]) -> dict[str, Any]:
        """Return the widget arguments that show `value`, and apply `changes(new value)` to the policy."""
        key = f"policy-{key}"
        st.session_state[key] = value
        return {"key": key, "on_change": lambda: self._link(**changes(st.session_state[key]))}

    def show(self) -> None:
        """Show the form."""
        st.html(text.label("The shop’s policy"))
        self._show_excluded_kinds()
        self._show_excluded_items()
        policy = self.policy
        with st.grid(2, min_column_width=115, gap="xsmall"):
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
            st.number_input(
                "Hold out, %",
                0.0,
                99.9,
                step=5.0,
                format="%g",
                help="This share is sent nothing, so that you can later measure what the emails earned.",
                **self._bind(
                    "control", min(99.9, 100 * policy.control), lambda share: {"control": share / 100}
                ),
            )
        st.checkbox(
            "Offer what they own",
            help="Even if people rarely buy it twice. What they sent back is never offered.",
            **self._bind("owned", policy.offer_owned, lambda offer: {"offer_owned": offer}),
        )
        self._show_stock()
        if not is_read_only():
            self._show_save_button()
            self._show_suppression()

    def _show_save_button(self) -> None:
        label = "Saved" if self.policy == self.saved != Policy() else "Save this policy"
        # It stays enabled, since a value may have been typed without Enter.
        if st.button(label, "save-policy", icon=":material/save:", disabled=bool(self.problem)):
            try:
                save_policy(self.context.info.name, self.policy)
            except WhyrecError as error:
                fail(f"Not saved. {remedies.error_text(error)}")
            else:
                self.context.selection.set("policy")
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

    def _show_excluded_kinds(self) -> None:
        """Show the picker of the attributes' values that are never listed."""
        exclude, each = self.policy.exclude, _LISTED // max(1, self._traits.shape[1])
        chosen = [(name, value) for name, values in exclude.items() if name != "item" for value in values]
        common = [
            (name, value)
            for name, column in self._traits.items()
            for value in sorted(column.value_counts().index[:each])
        ]
        pairs = {f"{spoken(name)}: {value}": (name, value) for name, value in [*common, *chosen]}

        def by_value(labels: list[str]) -> dict[str, Any]:
            found = {"item": list(self.policy.exclude.get("item", ()))}
            for name, value in (pairs[label] for label in labels):
                found.setdefault(name, []).append(value)
            return {"exclude": found}

        if pairs:
            labels = [f"{spoken(name)}: {value}" for name, value in chosen]
            bound = self._bind("kinds", labels, by_value)
            st.multiselect("Never list", pairs, placeholder="A kind of item", filter_mode="contains", **bound)

    def _show_excluded_items(self) -> None:
        """Show the picker of single items that are never listed. Typed text searches every id and name."""
        names, chosen = self.context.names, list(self.policy.exclude.get("item", ()))
        labels = (names + " (" + names.index + ")").where(names != names.index, names)

        def matching(query: str) -> pd.Index:
            return labels.index[labels.str.contains(query, case=False, regex=False)]

        def by_id(entries: list[str]) -> dict[str, Any]:
            ids, st.session_state["item-search"] = [], ""
            for entry in entries:
                if entry in names.index or entry in chosen:
                    ids.append(entry)
                elif len(found := matching(entry)) == 1:
                    ids.append(found[0])
                else:
                    st.session_state["item-search"] = entry
            return {"exclude": {**self.policy.exclude, "item": ids}}

        query = st.session_state.get("item-search", "")
        found = matching(query) if query else labels.index
        offered = (found if len(found) else labels.index)[:_LISTED]
        listed = labels[labels.index.isin(offered) | labels.index.isin(chosen)]
        shown = dict(zip(listed.index.tolist(), listed.tolist()))
        st.multiselect(
            "Never list these items",
            list(dict.fromkeys([*shown, *chosen])),
            format_func=lambda item: shown.get(item, item),
            accept_new_options=len(names) > _LISTED,
            filter_mode="contains",
            placeholder="A name or an id",
            help="Type and press Enter to search all the items." if len(names) > _LISTED else None,
            **self._bind("items", chosen, by_id),
        )
        if query:
            said = f"{text.count(len(found), 'item')} match “{query}”. Choose among them above."
            text.note("{}", said if len(found) else str(unknown("item", query, names)))

    def _show_stock(self) -> None:
        """Show the uploader of a stock file, and how many items are in stock."""
        key = f"stock-file-{self.context.info.name}-{self._stamp}"

        def use(stock: str) -> None:
            self._stock = stock
            self._link()

        def read() -> None:
            if not (file := st.session_state[key]):
                use("")
                return
            try:
                jobs.check_upload(upload := uploaded(file))
                fields = vars(Policy(stock=upload))
            except WhyrecError as error:
                st.session_state["stock-error"] = remedies.error_text(error)
                return
            stocks, digest = _uploaded_stocks(), sha256(upload.content).hexdigest()[:12]
            for old in list(stocks)[:-_MOST_UPLOADS]:
                stocks.pop(old, None)
            stocks[digest] = {name: fields[name] for name in _STOCK}
            use(digest)

        meaning = "A table of items, with a quantity or yes and no. Items that it leaves out are not listed."
        st.file_uploader("What is in stock", TYPES, key=key, help=meaning, on_change=read)
        if message := st.session_state.pop("stock-error", None):
            fail(message)
        policy, items = self.policy, self.context.names.index
        if policy.in_stock is not None and not self.problem:
            text.note(
                "{} of {} are in stock{}.",
                f"{find_ids(items, policy.in_stock).nunique():,}",
                text.count(len(items), "item"),
                f", as of {day_words(policy.stock_date)}" if policy.stock_date else "",
            )
        if policy.in_stock is not None or self.problem:
            st.button("Ignore stock", type="tertiary", on_click=use, args=(_NO_STOCK,))

    def _show_suppression(self) -> None:
        """Show the form that adds customers to those whom the saved policy suppresses, or takes them off."""
        suppressed = set(self.saved.suppress)
        with (
            st.expander(f"Never write to ({len(suppressed):,})", key="suppression"),
            st.form("suppress", True, border=False),
        ):
            typed = {
                line.strip() for line in st.text_area("Customers’ ids, one on each line").splitlines()
            } - {""}
            with st.container(horizontal=True):
                add, remove = (
                    st.form_submit_button("Leave out"),
                    st.form_submit_button("Write again", type="tertiary"),
                )
            text.note("This is saved at once, and holds for every file.")
            if strangers := st.session_state.pop("suppress-strangers", None):
                st.warning(text.markdown(strangers))
        if typed and (add or remove):
            customers = self.context.data.customers.index
            for stranger in sorted(typed.difference(find_ids(customers, typed).index))[:1]:
                st.session_state["suppress-strangers"] = str(unknown("customer", stranger, customers))
            jobs.save_suppressed(self.context.info.name, suppressed | typed if add else suppressed - typed)
            st.rerun()
