"""Controls for the choices of a view.

Streamlit's own URL binding drops a value that equals its default and stores labels rather than ids, so a
link would not survive a change of default. It also needs every option listed, which 100,000 users rule out.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, Literal

import pandas as pd
import streamlit as st

from app.common import text
from app.common.url_state import visit
from whyrec import DatasetInfo, list_datasets
from whyrec.render.formats import unknown

LISTED = 200

Kind = Literal["photos", "purchases"]
Default = str | Callable[[], str]


class Selection:
    """The controls of a page, each bound to a parameter of the URL.

    `scope` names the pages that share these choices. A key is the choice's name in the URL.

    A default stays once it is shown, so that one control never moves another. Those in `following` are the
    exception: until the visitor sets one, it is worked out afresh. Warnings appear where the selection is
    made, or where the one that it stands `beside` was.
    """

    def __init__(
        self, scope: str, beside: "Selection | None" = None, following: Collection[str] = ()
    ) -> None:
        self.scope, self._following, self._visit = scope, following, visit()
        self._carried = self._visit.carried.setdefault(scope, {})
        self._warnings: Any = beside._warnings if beside else st.container()

    def peek(self, key: str) -> str:
        """Return a choice's value in the URL, unchecked, or "" if it has none."""
        return self._visit.view.choices.get(key, ("",))[-1]

    def get(self, key: str, valid: Collection[str], default: Default, noun: str = "") -> str:
        """Return a valid value for a choice: the URL's, else this visitor's last one, else the default."""
        value, is_linked = self.peek(key), key in self._visit.linked
        self._visit.linked.discard(key)
        if key in self._visit.view.choices and value in valid:
            if is_linked:
                self.remember(key, value)
            return value
        if is_linked:
            self.warn(str(unknown(noun or key, value, valid)))
        if key in self._following:
            self._visit.fill(key)
            return default() if callable(default) else default
        value = self.remembered(key, valid, "") or (default() if callable(default) else default)
        self._visit.fill(key, value)
        return value

    def many(self, key: str, belongs_to: Collection[str] = ()) -> list[str]:
        """Return a choice that is a list, which is emptied when a choice that it `belongs_to` changes.

        That holds even if the change was made in a view that does not read the list. The list follows a
        visitor who comes back by the top bar, if those choices are still the same.
        """
        visit, owners = self._visit, tuple(self.peek(owner) for owner in belongs_to)
        last_read, visit.lists_read[key] = visit.lists_read.get(key), len(visit.actions)
        if set(visit.actions[last_read:]) & set(belongs_to):
            visit.fill(key)
        elif last_read is None and visit.is_bare and self._carried.get(f"{key} belongs to") == owners:
            visit.fill(key, *self._carried[key])
        values = self._visit.view.choices.get(key, ())
        self._carried |= {key: values, f"{key} belongs to": owners}
        return list(values)

    def left_behind(self, key: str, belongs_to: Sequence[str]) -> tuple[tuple[str, ...], list[str]]:
        """Return a list that `many` is about to drop, and which of its owners changed on another page."""
        if key in self._visit.lists_read or not self._visit.is_bare:
            return (), []
        then = zip(belongs_to, self._carried.get(f"{key} belongs to", ()))
        return self._carried.get(key, ()), [owner for owner, value in then if value != self.peek(owner)]

    def set(self, key: str, *values: str) -> None:
        """Record a choice that the visitor has just made, in the URL and the browser's history."""
        self._carried[key] = values
        self._visit.change(key, *values)

    def imply(self, key: str, *values: str) -> None:
        """Fill in a choice that a link implies, without adding to the browser's history."""
        self._carried[key] = values
        self._visit.fill(key, *values)

    def remember(self, key: str, value: str) -> None:
        """Keep a choice for other pages, without putting it in this page's URL."""
        self._carried[key] = (value,)

    def remembered(self, key: str, valid: Collection[str], default: str) -> str:
        """Return this visitor's last value for a choice if it is still valid, and otherwise the default."""
        return next((value for value in self._carried.get(key, ()) if value in valid), default)

    def warn(self, message: str, icon: str = "link_off") -> None:
        self._warnings.warning(text.markdown(message), icon=f":material/{icon}:")

    def _bind(
        self, key: str, value: Any, options: object, store: Callable[[Any], None] | None = None
    ) -> dict[str, Any]:
        """Return the `key` and `on_change` arguments that tie a Streamlit control to a choice.

        The caller must also make `value` the control's default, which a browser reports while it first draws.
        """
        widget = f"{self.scope}-{key}"
        self._visit.show(widget, value, options)
        keep = store or (lambda choice: self.set(key, choice))
        return {"key": widget, "on_change": lambda: keep(st.session_state[widget])}

    def choose(self, label: str, key: str, options: Mapping[str, str], default: str, **style: Any) -> str:
        """Show a dropdown of `options`, which maps each value to its label, and return the chosen value."""
        value = self.get(key, options, default)

        def store(choice: str) -> None:
            # A browser that is one redraw behind, as in a double click, can report an option that has gone.
            if choice in options:
                self.set(key, choice)

        st.selectbox(
            label,
            list(options),
            index=next((place for place, option in enumerate(options) if option == value), 0),
            format_func=text.distinct(options).__getitem__,
            **self._bind(key, value, options, store),
            **style,
        )
        return value

    def switch(
        self, label: str, key: str, options: Mapping[str, str], default: str | None = None, **style: Any
    ) -> str:
        """Show a row of buttons, one for each of `options`, and return the chosen value."""
        value = self.get(key, options, default or next(iter(options)))
        st.segmented_control(
            label,
            list(options),
            default=value if value in options else None,
            required=True,
            format_func=text.distinct(options).__getitem__,
            **self._bind(key, value, options),
            **style,
        )
        return value

    def section(self, label: str, key: str) -> Any:
        """Show a section that can be opened, and return its container while it is open, or else None."""
        is_open = self.get(key, ("yes", "no"), "no") == "yes"
        bound = self._bind(key, is_open, label, lambda on: self.set(key, "yes" if on else "no"))
        section = st.expander(label, is_open, **bound)
        return section if is_open else None

    def number(self, label: str, key: str, valid: range, default: int, **style: Any) -> int:
        """Show a field for a whole number, and return its value."""
        typed = self.peek(key)
        offered = [typed] if typed.isdecimal() and int(typed) in valid else []
        value = int(self.get(key, [*offered, str(default)], str(default)))
        bound = self._bind(key, value, valid, lambda number: self.set(key, str(number)))
        st.number_input(label, valid[0], valid[-1], value, **bound, **style)
        return value

    def slide(self, label: str, key: str, options: Mapping[str, str], default: str) -> str:
        """Show a slider over `options`, if there are several, and return the chosen value."""
        value = self.get(key, options, default)
        if len(options) > 1:
            st.select_slider(
                label,
                list(options),
                value if value in options else None,
                format_func=text.distinct(options).__getitem__,
                **self._bind(key, value, options),
            )
        return value

    def toggle(self, label: str, key: str, default: bool = False, **style: Any) -> bool:
        """Show an on-off switch, and return whether it is on."""
        value = self.get(key, ("yes", "no"), "yes" if default else "no") == "yes"
        bound = self._bind(key, value, label, lambda on: self.set(key, "yes" if on else "no"))
        st.toggle(label, value, **bound, **style)
        return value

    def dataset(self, kind: Kind | None, default: str) -> DatasetInfo:
        """Show a dropdown of the datasets of one kind, or of all, and return the chosen one."""
        infos = {info.name: info for info in list_datasets(kind)}
        return infos[self.choose("Dataset", "dataset", {name: name for name in infos}, default)]

    def pick(
        self,
        noun: str,
        key: str,
        ids: pd.Index,
        default: Default,
        names: pd.Series | None = None,
    ) -> str:
        """Show a picker for any number of ids, and return the chosen one.

        A long list shows only its start, and Enter searches the rest.
        """
        value = self.get(key, ids, default, noun)
        search = f"search:{self.scope}-{key}"

        def matching(query: str) -> pd.Index:
            found = ids.str.contains(query, case=False, regex=False)
            if names is not None:
                found |= names.loc[ids].str.contains(query, case=False, regex=False).to_numpy()
            return ids[found]

        def store(choice: str | None) -> None:
            st.session_state[search] = ""
            if choice is not None and choice in ids:
                self.set(key, choice)
            elif choice and len(found := matching(choice)):
                self.set(key, found[0])
                st.session_state[search] = choice
            elif choice:
                st.session_state[f"missed:{search}"] = choice

        if missed := st.session_state.pop(f"missed:{search}", None):
            self.warn(str(unknown(noun, missed, ids)), "search_off")
        found = matching(query) if (query := st.session_state.get(search)) else ids
        listed = found[:LISTED].tolist()
        listed = listed if value in listed else [value, *listed]
        labels = {id_: id_ for id_ in listed}
        if names is not None:
            labels |= {
                id_: f"{name} ({id_})" for id_, name in zip(listed, names.loc[listed].tolist()) if name != id_
            }
        shown = text.distinct(labels)
        searchable = len(ids) > LISTED
        st.selectbox(
            text.markdown(text.sentence(noun)),
            listed,
            listed.index(value),
            format_func=lambda id_: shown.get(id_, id_),
            accept_new_options=searchable,
            filter_mode="contains",
            help=f"The list shows {len(listed):,} of {len(ids):,}. Type and press Enter to search them all."
            if searchable
            else None,
            **self._bind(key, value, (shown, searchable), store),
        )
        return value
