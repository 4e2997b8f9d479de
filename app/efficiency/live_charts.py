"""A grid of figures that update in place.

st.plotly_chart builds a chart anew whenever its data changes, which flickers and loses the reader's zoom.
"""

from collections.abc import Mapping
from functools import cache
from pathlib import Path

import plotly.graph_objects as go
import streamlit as st
from plotly.offline import get_plotlyjs

from app.common.plots import CONFIG

_SCRIPT = Path(__file__).with_suffix(".js").read_text("utf-8")


@cache
def _plotly_script() -> str:
    """Return plotly.js as a component script that announces when it has loaded."""
    return f"""{get_plotlyjs()}
        window.whyrecPlotly = window.Plotly;
        window.dispatchEvent(new Event("whyrec-plotly"));
        export default () => {{}};"""


def load() -> None:
    """Send plotly.js to the browser, once on a page.

    It is large, so call this outside any fragment that repeats.
    """
    st.components.v2.component("whyrec_plotly", js=_plotly_script())(key="plotly-library")


def show(figures: Mapping[str, go.Figure], key: str, width: int, revision: str) -> None:
    """Show figures in a grid whose cells are at least `width` pixels wide.

    A zoom lasts for as long as `revision` stays the same.
    """
    specs = {name: figure.to_json(validate=False) for name, figure in figures.items()}
    data = {"figures": specs, "width": width, "revision": revision, "config": CONFIG}
    st.components.v2.component("whyrec_charts", js=_SCRIPT, isolate_styles=False)(key=key, data=data)
