"""The one owner of a visitor's view. It is read from the URL as a run begins, and written back as it ends.

An action adds one entry to the browser's history. Filling in a link's defaults adds none.
"""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from urllib.parse import urlencode

import streamlit as st


@dataclass(frozen=True)
class View:
    """A page and its choices, each by its name in the URL."""

    page: str = ""
    choices: Mapping[str, tuple[str, ...]] = field(default_factory=dict)

    def having(self, key: str, values: Iterable[str]) -> "View":
        """Return this view with one choice set to these values, or removed if there are none."""
        choices = {**self.choices, key: tuple(values)}
        return View(self.page, {name: chosen for name, chosen in choices.items() if chosen})

    @property
    def query(self) -> str:
        """The choices as a URL's query string."""
        return urlencode(self.choices, doseq=True)


@dataclass
class Visit:
    """One visitor's current view, kept in step with the URL.

    `linked` are the choices that the URL has just brought, and `changed` those that an action has changed.
    `carried` holds, for each scope, the choices that follow the visitor from page to page.

    Since the visitor arrived at this view, by a URL that `is_bare` or not, `actions` has gathered the choices
    that they changed, and `lists_read` how many of those there were when each list was last read.
    """

    view: View = View()
    linked: set[str] = field(default_factory=set)
    changed: set[str] = field(default_factory=set)
    is_bare: bool = False
    actions: list[str] = field(default_factory=list)
    lists_read: dict[str, int] = field(default_factory=dict)
    carried: dict[str, dict[str, tuple[str, ...]]] = field(default_factory=dict)
    # The URLs that stand for `view`. Streamlit goes on reporting a link as it was before it was filled in.
    _known: list[View] = field(default_factory=list)
    _fillings: int = 0
    # Each control's options, as the last whole run left them on the screen, and as this run gives them.
    _on_screen: dict[str, object] = field(default_factory=dict)
    _drawn: dict[str, object] = field(default_factory=dict)
    _is_whole: bool = False

    def begin(self, page: str) -> None:
        """Start drawing a page, and take the view from the URL if a link or Back has changed it."""
        self._on_screen, self._drawn, self._is_whole = self._drawn if self._is_whole else {}, {}, False
        reported = _view_in_url(page)
        # An action is on the view that was on the screen, even if its URL has not reached the browser yet.
        if reported in self._known or (self.changed and reported.page == self.view.page):
            return
        self.view, self._known = reported, [reported]
        self.linked, self.changed, self.is_bare = set(reported.choices), set(), not reported.choices
        self.actions, self.lists_read = [], {}

    def fill(self, key: str, *values: str) -> None:
        """Add a default to the view, without adding an entry to the browser's history."""
        self.view = self.view.having(key, values)

    def change(self, key: str, *values: str) -> None:
        """Record a choice that the visitor made, which will add an entry to the browser's history."""
        if self.view.choices.get(key, ()) != values:
            self.fill(key, *values)
            self.changed.add(key)
            self.actions.append(key)

    def show(self, widget: str, value: object, options: object = None) -> None:
        """Give a control its value, unless it shows that already: the browser would draw it afresh."""
        self._drawn[widget] = options
        if (widget, options) not in self._on_screen.items() or st.session_state.get(widget) != value:
            st.session_state[widget] = value

    def clear_screen(self) -> None:
        """Forget which controls are on the screen, because the whole page is being drawn afresh."""
        self._is_whole = False

    def end(self) -> None:
        """Finish drawing a page, and write the view to the URL."""
        reported = _view_in_url(self.view.page)
        if self.changed:
            st.query_params.from_dict(self.view.choices)
            self._known = [self.view]
        elif reported != self.view:
            self._known = [reported, self.view]
            self._replace_url()
        self.changed, self._is_whole = set(), True

    def _replace_url(self) -> None:
        """Rewrite the URL in place, with a script.

        st.query_params can only add to the history, so Back would first have to undo the defaults.
        """
        self._fillings += 1
        page, query = json.dumps(f"/{self.view.page}"), json.dumps(f"?{self.view.query}")
        script = f'if (location.pathname.endsWith({page})) history.replaceState({{}}, "", {query});'
        with st.container(key="url"):
            st.html(f"<script>/* {self._fillings} */ {script}</script>", unsafe_allow_javascript=True)


def _view_in_url(page: str) -> View:
    """Return the view that Streamlit says is in the URL."""
    return View(page, {key: tuple(st.query_params.get_all(key)) for key in st.query_params})


def visit() -> Visit:
    """Return this browser session's `Visit`."""
    return st.session_state.setdefault("visit", Visit())
