"""Shapley values as a beeswarm, as importance bars and as a waterfall."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from whyrec.purchases.explain.attribution import Attribution
from whyrec.purchases.explain.faithfulness import FEWEST_ITEMS, NAMED, RANDOM, RECENT
from whyrec.render.charts.axis_labels import fitted
from whyrec.render.charts.theme import (
    DOWN,
    GUIDE_LINE,
    UP,
    figure,
    model_marks,
    plain,
    row_axis,
)

# The faithfulness test takes only customers who had bought this many different items.
FEWEST_ITEMS_TESTED = FEWEST_ITEMS
_HEIGHT = 520
# Green to purple, since blue and orange mean up and down in the waterfall beside it.
_SCALE = ((0, "#5AAE61"), (0.5, "#B9B3C2"), (1, "#8E3FA8"))


def _swarm_offsets(values: np.ndarray, span: float) -> np.ndarray:
    """Return vertical offsets that stack dots of like value to either side of their row."""
    bins = np.round(values / span * 90)
    place = pd.Series(bins).groupby(bins).cumcount().to_numpy()
    offsets = (place + 1) // 2 * np.where(place % 2, 1, -1)
    return offsets * min(0.05, 0.4 / max(np.abs(offsets).max(), 1))


def beeswarm(
    result: Attribution,
    customers: list[str],
    shown: np.ndarray,
    title: str,
    colour: str = "Attribute's value",
    axis: str = "Shapley value",
) -> go.Figure:
    """Draw a beeswarm, with a row for each attribute in `shown` and a dot for each customer."""
    span = float(np.ptp(result.values[:, shown])) or 1.0
    parts = []
    for row, index in enumerate(shown):
        attribute, raw, values = result.attributes[index], result.table[:, index], result.values[:, index]
        words = {value: plain(attribute.show(value)) for value in np.unique(raw[~np.isnan(raw)])}
        degree = attribute.degree(raw)
        low, high = np.nanpercentile(degree, [5, 95]) if words else (0, 0)
        if low == high and words:
            low, high = np.nanmin(degree), np.nanmax(degree)
        level = np.clip((degree - low) / (high - low or 1), 0, 1)
        hover = [
            f"<b>{plain(name)}</b><br>{plain(attribute.name)}: {words.get(value, 'missing')}"
            for name, value in zip(customers, raw)
        ]
        part = pd.DataFrame({"x": values, "y": row + _swarm_offsets(values, span), "customer": customers})
        parts.append(part.assign(level=level if attribute.categories is None else np.nan, hover=hover))
    dots = pd.concat(parts)

    def trace(rows: pd.DataFrame, **style: object) -> go.Scatter:
        return go.Scatter(
            x=rows["x"],
            y=rows["y"],
            hovertext=rows["hover"].to_numpy(),
            hovertemplate="%{hovertext}<br>moves the score by %{x:+.3f}<extra></extra>",
            customdata=rows["customer"].to_numpy(),
            mode="markers",
            **style,
        )

    numeric = dots.dropna(subset="level")
    bar = {
        "title": {"text": colour, "side": "right"},
        "tickvals": [0, 1],
        "ticktext": ["low", "high"],
        "thickness": 10,
        "len": 0.6,
        "outlinewidth": 0,
    }
    scale = {"colorscale": _SCALE, "cmin": 0, "cmax": 1, "colorbar": bar}
    grey = {"color": "rgba(128,128,128,0.55)", "size": 5, "symbol": "diamond"}
    traces = [
        trace(dots[dots["level"].isna()], name="A category, or missing", showlegend=True, marker=grey),
        trace(
            numeric, showlegend=False, marker={"color": numeric["level"], "size": 5, "opacity": 0.85, **scale}
        ),
    ]
    names = fitted(result.attributes[index].name for index in shown)
    chart = figure(traces, title, f"{axis} (score points)", "", 150 + 38 * len(shown))
    chart.update_xaxes(zeroline=True, zerolinecolor="gray")
    return chart.update_yaxes(
        tickvals=list(range(len(shown))), ticktext=names, range=[len(shown) - 0.4, -0.6], zeroline=False
    )


def importance(result: Attribution, shown: np.ndarray) -> go.Figure:
    """Draw a bar for the mean size of each `shown` attribute's Shapley value."""
    names = [result.attributes[index].name for index in shown]
    bars = go.Bar(
        y=list(range(len(shown))),
        hovertext=[plain(name) for name in names],
        x=result.importance[shown],
        orientation="h",
        marker_color="gray",
        hovertemplate="%{hovertext}<br>moves the score by %{x:.3f} on average<extra></extra>",
    )
    chart = figure([bars], "Importance", "Mean size of the Shapley<br>value (score points)", "", _HEIGHT)
    return chart.update_yaxes(row_axis(fitted(names), showgrid=False))


def waterfall(result: Attribution, title: str, rows: int = 9, start: str = "average") -> go.Figure:
    """Draw the steps from the background's mean score to the first customer's score."""
    values, order = result.values[0], result.ranking
    shown, rest = order[:rows], order[rows:]
    names = [
        f"{name} = {plain(result.attributes[index].show(result.table[0, index]), 16)}"
        for index, name in zip(shown, fitted(result.attributes[index].name for index in shown))
    ]
    hover = [plain(result.attributes[index].statement(result.table[0, index])) for index in shown]
    steps = values[shown].tolist()
    if len(rest):
        names.append(f"{len(rest)} more")
        hover.append("all the others")
        steps.append(values[rest].sum())
    trace = go.Waterfall(
        orientation="h",
        y=list(range(len(steps))),
        x=steps,
        base=result.base,
        text=[f"{step:+.2f}" for step in steps],
        textangle=0,
        constraintext="none",
        hovertext=hover,
        hovertemplate="%{hovertext}<br>%{delta:+.3f}<extra></extra>",
        increasing_marker_color=UP,
        decreasing_marker_color=DOWN,
        connector_line={"color": "gray", "width": 1},
        cliponaxis=False,
    )
    chart = figure([trace], title, "Score", "", _HEIGHT, yaxis=row_axis(names, zeroline=False), margin_t=60)
    path = result.base + np.cumsum([0, *steps])
    margin = 0.2 * (np.ptp(path) or 1)
    for score, words in ((path[0], start), (path[-1], "their score")):
        chart.add_vline(score, line=GUIDE_LINE)
        chart.add_annotation(
            text=f"{words} {score:.2f}", x=score, y=1, yref="paper", yanchor="bottom", showarrow=False
        )
    return chart.update_xaxes(range=[path.min() - margin, path.max() + margin])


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
