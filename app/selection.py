"""Choices that sit in the URL and carry across pages.

Streamlit's own URL binding drops a value that equals its default and stores labels rather than ids, so a
link would not survive a change of default. It also needs every option listed, which 100,000 users rule out.
"""

from collections.abc import Callable, Collection, Mapping
from typing import Any

import pandas as pd
import streamlit as st

from app import text
from whyrec.data.info import DatasetInfo, Kind
from whyrec.data.library import list_datasets
from whyrec.errors import unknown

LISTED = 200


class Selection:
    """`scope` names the pages that share these choices. A key is the choice's name in the URL.

    Warnings appear where it is made, or where the selection that it stands `beside` was.
    """

    def __init__(self, scope: str, beside: "Selection | None" = None) -> None:
        self.scope = scope
        self._chosen: dict[str, str] = st.session_state.setdefault(f"chosen:{scope}", {})
        self._shown: dict[str, str] = st.session_state.setdefault("shown", {})
        self._warnings: Any = beside._warnings if beside else st.container()

    def get(self, key: str, valid: Collection[str], default: str | Callable[[], str], noun: str = "") -> str:
        """The URL's value, else this visitor's last choice, else the default."""
        linked = st.query_params.get(key)
        if linked is not None and linked != self._shown.get(key):
            if linked in valid:
                self._chosen[key] = linked
            else:
                self._warnings.warning(
                    text.markdown(str(unknown(noun or key, linked, valid))), icon=":material/link_off:"
                )
        value = self._chosen.get(key)
        if value is None or value not in valid:
            value = default() if callable(default) else default
        self._show(key, value)
        return value

    def set(self, key: str, value: str) -> None:
        self._chosen[key] = value
        self._show(key, value)

    def remember(self, key: str, value: str) -> None:
        """A choice for other pages, which stays out of this one's URL."""
        self._chosen[key] = value

    def remembered(self, key: str, valid: Collection[str], default: str) -> str:
        return self._chosen[key] if self._chosen.get(key, "") in valid else default

    def _show(self, key: str, value: str) -> None:
        self._shown[key] = value
        if st.query_params.get(key) != value:
            st.query_params[key] = value

    def _bind(self, key: str, value: Any, store: Callable[[Any], None] | None = None) -> dict[str, Any]:
        widget = f"{self.scope}-{key}"
        st.session_state[widget] = value
        keep = store or (lambda choice: self.set(key, choice))
        return {"key": widget, "on_change": lambda: keep(st.session_state[widget])}

    def choose(self, label: str, key: str, options: Mapping[str, str], default: str, **style: Any) -> str:
        value = self.get(key, options, default)
        st.selectbox(
            label,
            list(options),
            format_func=text.distinct(options).__getitem__,
            **self._bind(key, value),
            **style,
        )
        return value

    def switch(
        self, label: str, key: str, options: Mapping[str, str], default: str | None = None, **style: Any
    ) -> str:
        value = self.get(key, options, default or next(iter(options)))
        st.segmented_control(
            label,
            list(options),
            required=True,
            format_func=text.distinct(options).__getitem__,
            **self._bind(key, value),
            **style,
        )
        return value

    def slide(self, label: str, key: str, options: Mapping[str, str], default: str) -> str:
        value = self.get(key, options, default)
        if len(options) > 1:
            st.select_slider(
                label, list(options), format_func=text.distinct(options).__getitem__, **self._bind(key, value)
            )
        return value

    def toggle(self, label: str, key: str, default: bool = False, **style: Any) -> bool:
        value = self.get(key, ("yes", "no"), "yes" if default else "no") == "yes"
        st.toggle(label, **self._bind(key, value, lambda on: self.set(key, "yes" if on else "no")), **style)
        return value

    def dataset(self, kind: Kind | None, default: str) -> DatasetInfo:
        infos = {info.name: info for info in list_datasets(kind)}
        return infos[self.choose("Dataset", "dataset", {name: name for name in infos}, default)]

    def pick(
        self,
        noun: str,
        key: str,
        ids: pd.Index,
        default: str | Callable[[], str],
        names: pd.Series | None = None,
    ) -> str:
        """One of any number of ids. A long list shows its start, and Enter searches the rest."""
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
            self._warnings.warning(
                text.markdown(str(unknown(noun, missed, ids))), icon=":material/search_off:"
            )
        found = matching(query) if (query := st.session_state.get(search)) else ids
        listed = found[:LISTED].tolist()
        listed = listed if value in listed else [value, *listed]
        labels = {id_: id_ for id_ in listed}
        if names is not None:
            labels |= {id_: f"{name} ({id_})" for id_, name in names.loc[listed].items() if name != id_}
        shown = text.distinct(labels)
        searchable = len(ids) > LISTED
        st.selectbox(
            text.markdown(text.sentence(noun)),
            listed,
            format_func=lambda id_: shown.get(id_, id_),
            accept_new_options=searchable,
            filter_mode="contains",
            help=f"The list shows {len(listed):,} of {len(ids):,}. Type and press Enter to search them all."
            if searchable
            else None,
            **self._bind(key, value, store),
        )
        return value
