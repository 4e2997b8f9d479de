"""An item's score and rank as one thing varies."""

import pandas as pd
import plotly.graph_objects as go

from whyrec.render.charts.theme import GRID, UP, figure, plain

_SCORE = "#128577"


def sweep_chart(table: pd.DataFrame, title: str, axis: str) -> go.Figure:
    """Draw a table from `run.sweep`. A step carries the id of its rule, and hovering gives its words."""
    is_number = pd.api.types.is_numeric_dtype(table["value"])
    x = table["value"] if is_number else table["value"].map(lambda value: plain(value, 24))
    line = {"mode": "lines" if is_number else "markers", "line_shape": "hv", "showlegend": False, "x": x}
    caused, now = table["cause"] != "", table["now"]
    score_hover = "%{x}: score %{y}<extra></extra>"
    rank_hover = "%{x}: number %{y}<extra></extra>"
    traces = [
        go.Scatter(y=table["score"], line_color=_SCORE, hovertemplate=score_hover, **line),
        go.Scatter(y=table["rank"], yaxis="y2", line_color=UP, hovertemplate=rank_hover, **line),
        go.Scatter(
            x=x[caused],
            y=table["score"][caused],
            mode="markers+text",
            name="A rule turns on or off",
            text=table["cause"][caused].str.split().str[0],
            textposition="top center",
            textfont_size=11,
            cliponaxis=False,
            marker={"color": _SCORE, "size": 6},
            hovertext=table["cause"][caused].map(plain),
            hovertemplate="%{hovertext}<extra></extra>",
        ),
        go.Scatter(
            x=x[now],
            y=table["score"][now],
            mode="markers",
            name="As it stands",
            marker={"color": "#E69F00", "size": 12, "symbol": "diamond-open", "line_width": 2},
            hovertemplate="As it stands: %{x}<extra></extra>",
        ),
    ]
    worst = int(table["rank"].max())
    ranks: dict[str, object] = {
        "title": {"text": "Rank"},
        "domain": [0, 0.32],
        "range": [worst * 1.05 + 0.5, 0.5 - worst / 20],
    }
    ranks |= {"tickvals": sorted({1, (1 + worst) // 2, worst}), "gridcolor": GRID, "zeroline": False}
    chart = figure(traces, title, axis, "Score", 420, yaxis2=ranks)
    return chart.update_layout(yaxis_domain=[0.4, 1], xaxis_anchor="y2")
