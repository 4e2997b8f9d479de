"""Putting a figure on the page."""

from collections.abc import Callable

import plotly.graph_objects as go
import streamlit as st

from app.common.url_state import visit

CONFIG = {"displaylogo": False, "modeBarButtonsToRemove": ["select2d", "lasso2d"], "showSendToCloud": False}


def show(figure: go.Figure, key: str, alt: str, on_click: Callable[[str], None] | None = None) -> None:
    """Show a figure. `on_click` gets the `customdata` of a point that the reader clicks."""
    if on_click is None:
        st.plotly_chart(figure, key=key, alt=alt, config=CONFIG)
        return

    clicks = st.session_state.setdefault(f"clicks:{key}", {"view": None, "redraws": 0})

    def clicked() -> None:
        for point in st.session_state[key].selection.points[:1]:
            if value := point.get("customdata"):
                on_click(value if isinstance(value, str) else value[0])
        clicks["view"] = visit().view

    # A point that is still selected ignores a click. Once the view has moved on, as after Back, a change
    # to the figure makes Streamlit draw it afresh, with no selection.
    if clicks["view"] not in (None, visit().view):
        clicks.update(view=None, redraws=clicks["redraws"] + 1)
    figure.update_layout(meta=clicks["redraws"])
    # Plotly would dim every other point.
    figure.update_traces(unselected_marker_opacity=1, selector=lambda trace: trace.type in ("scatter", "bar"))
    st.plotly_chart(figure, key=key, alt=alt, config=CONFIG, on_select=clicked, selection_mode="points")
