"""The top of every page: its title and tabs in one row, above one row of pickers."""

from collections.abc import Collection, Mapping

import streamlit as st

from app.common import text
from app.common.selection import Kind, Selection
from whyrec import DatasetInfo
from whyrec.render import markup

# So many pickers fit in the row.
COLUMNS = 6


class Header:
    """A page's heading, with the `selection` of its choices and the row of `controls` for its pickers.

    `scope` and `following` are the selection's. The page's first `text.lead` stands right below.
    """

    def __init__(self, title: str, scope: str, following: Collection[str] = ()) -> None:
        with st.container(key="header", gap="xxsmall"):
            self._row = st.container(horizontal=True, vertical_alignment="center")
            self._row.title(title, anchor=False, width="content")
            self.controls = st.grid(COLUMNS, min_column_width=150, gap="xsmall", vertical_alignment="bottom")
        self.selection = Selection(scope, following=following)
        self._info: DatasetInfo | None = None
        text.keep_room_for_answer()

    def redirect(self, views: Mapping[str, Mapping[str, str]]) -> None:
        """If the link's `view` is one of these, open the nearest one, by the choices that it maps to."""
        if (choices := views.get(self.selection.peek("view"))) is not None:
            self.selection.imply("view")
            for key, value in choices.items():
                self.selection.imply(key, value)

    def tabs(self, views: Mapping[str, str]) -> str:
        """Show the page's tabs beside its title, and return the chosen one."""
        with self._row, st.container(key="tabs", width="stretch", horizontal_alignment="right"):
            return self.selection.switch("View", "view", views, label_visibility="collapsed", wrap=True)

    def dataset(self, kind: Kind | None, default: str) -> DatasetInfo:
        """Show the dataset picker, and return the choice. Simulated people are flagged beside the title."""
        with self.controls:
            self._info = info = self.selection.dataset(kind, default)
        if info.simulated:
            self._row.html(
                text.fill('<span class="wr-hit">The {}s are simulated</span>', info.user_word),
                width="content",
            )
        return info

    def show_footer(self) -> None:
        """Show the chosen dataset's size, caveat and credit, if the page has a dataset."""
        if self._info:
            st.html(text.fill('<div class="wr-footer">{}</div>', markup.about_html(self._info)))
