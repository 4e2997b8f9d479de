"""Putting a figure on the page."""

from collections.abc import Callable

import plotly.graph_objects as go
import streamlit as st

CONFIG = {"displaylogo": False, "modeBarButtonsToRemove": ["select2d", "lasso2d"], "showSendToCloud": False}


def show(figure: go.Figure, key: str, alt: str, on_click: Callable[[str], None] | None = None) -> None:
    """Show a figure. `on_click` gets the `customdata` of a point that the reader clicks."""
    if on_click is None:
        st.plotly_chart(figure, key=key, alt=alt, config=CONFIG)
        return

    def clicked() -> None:
        for point in st.session_state[key].selection.points[:1]:
            if value := point.get("customdata"):
                on_click(value if isinstance(value, str) else value[0])

    # Plotly would dim every other point.
    figure.update_traces(unselected_marker_opacity=1, selector=lambda trace: trace.type in ("scatter", "bar"))
    st.plotly_chart(figure, key=key, alt=alt, config=CONFIG, on_select=clicked, selection_mode="points")
