"""The test of whether explanations are true, as a chart."""

import pandas as pd
import plotly.graph_objects as go

from whyrec.purchases.explain.faithfulness import FEWEST_ITEMS, NAMED, RANDOM, RECENT
from whyrec.render.charts.theme import (
    figure,
    model_marks,
)

# The faithfulness test takes only customers who had bought this many different items.
FEWEST_ITEMS_TESTED = FEWEST_ITEMS


def faithfulness_chart(table: pd.DataFrame, title: str, model: str) -> go.Figure:
    """Plot how far an item falls as purchases are removed, from one target's rows of `run.faithfulness`."""
    looks = {
        NAMED: ("Those that the explanation names", model_marks(model)),
        RECENT: ("The most recent", _grey_marks("dash", "square-open")),
        RANDOM: ("At random", _grey_marks("dot", "x-open")),
    }
    traces = []
    for removed, (name, marks) in looks.items():
        rows = table[table["removed"] == removed]
        spread = {"array": rows["high"] - rows["fall"], "arrayminus": rows["fall"] - rows["low"]}
        traces.append(
            go.Scatter(
                x=rows["k"],
                y=rows["fall"],
                error_y=spread | {"color": marks["line"]["color"], "thickness": 1},
                name=name,
                mode="lines+markers",
                hovertemplate="%{y:.1f} places",
                **marks,
            )
        )
    chart = figure(traces, title, "Products removed from their history", "Mean fall (places)", 380)
    return chart.update_layout(
        xaxis_tickvals=table["k"].unique(), yaxis_rangemode="tozero", hovermode="x unified"
    )


def _grey_marks(dash: str, symbol: str) -> dict[str, dict[str, str]]:
    return {"line": {"color": "gray", "dash": dash}, "marker": {"color": "gray", "symbol": symbol}}
