"""Figures about lists: how true the chances are, who is served well, what moved, and what they earned."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from whyrec.purchases.campaigns.prospects import FACTOR
from whyrec.render.campaigns import LIFT_LABELS
from whyrec.render.charts.axis_labels import fitted
from whyrec.render.charts.theme import BOTH, DOWN, GRID, GUIDE_LINE, UP, figure, plain, row_axis


def _error_bars(value: pd.Series, low: pd.Series, high: pd.Series, color: str) -> dict[str, object]:
    return {"array": (high - value).tolist(), "arrayminus": (value - low).tolist(), "color": color}


def calibration(checks: pd.DataFrame) -> go.Figure:
    """Plot predicted against observed chances, from `run.calibration`.

    The axes are logarithmic, in purchases for each 1,000 pairs. A row with no purchase has no point.
    """
    rates = 1000 * checks[["predicted", "observed", "low", "high"]]
    low, high = 0.5 * rates["predicted"].min(), 2.5 * rates["predicted"].max()
    band = go.Scatter(
        x=[low, high, high, low],
        y=[low * FACTOR, high * FACTOR, high / FACTOR, low / FACTOR],
        mode="none",
        fill="toself",
        fillcolor=GRID,
        name=f"Within a factor of {FACTOR}",
        hoverinfo="skip",
    )

    def points(rows: pd.DataFrame, name: str, colour: str, symbol: str) -> go.Scatter:
        return go.Scatter(
            x=rows["predicted"].tolist(),
            y=rows["observed"].tolist(),
            mode="markers",
            name=name,
            marker={"color": colour, "size": 9, "symbol": symbol},
            error_y=_error_bars(rows["observed"], rows["low"], rows["high"], color=colour),
            hovertemplate="Predicted %{x:.3~r} in 1,000<br>Bought %{y:.3~r} in 1,000<extra></extra>",
        )

    is_top = checks["top"].notna()
    tenths = points(rates[~is_top], "A tenth of all chances", UP, "circle")
    tops = points(rates[is_top], "Best sellers’ top prospects", DOWN, "diamond")
    labels = [f"Top {top:,}  " for top in checks["top"][is_top]]
    tops.update(mode="markers+text", text=labels, textposition="top left")
    title = "Did the chances come true?"
    chart = figure([band, tenths, tops], title, "Predicted, in 1,000", "Bought, in 1,000", 320)
    scale = {"type": "log", "dtick": 1, "tickformat": "~r"}
    return chart.update_xaxes(**scale).update_yaxes(**scale)


def item_changes(items: pd.DataFrame, each: int = 5) -> go.Figure:
    """Draw bars for the items that rose and fell most, `each` of either, from `Changes.items`."""
    rows = pd.concat([items[items["change"] > 0][:each], items[items["change"] < 0][:each][::-1]])
    bars = go.Bar(
        x=(100 * rows["change"]).tolist(),
        y=list(range(len(rows))),
        orientation="h",
        marker_color=[UP if change > 0 else DOWN for change in rows["change"]],
        customdata=[
            f"{plain(row.name)}<br>In {row.before:.0%} of lists, now {row.after:.0%}"
            for row in rows.itertuples()
        ],
        hovertemplate="%{customdata}<extra></extra>",
    )
    chart = figure([bars], "The items that rose and fell most", "Change, in 100 lists", "", 440)
    return chart.update_yaxes(row_axis(fitted(rows["name"]), showgrid=False))


def lift(table: pd.DataFrame) -> go.Figure:
    """Plot each difference and its interval as a percentage of the control group's, from `whyrec.lift`."""
    table = table[table["control"] > 0]
    shares = 100 * table[["difference", "low", "high"]].div(table["control"], axis=0)
    points = go.Scatter(
        x=shares["difference"].tolist(),
        y=list(range(len(table))),
        mode="markers",
        marker={"color": UP, "size": 11},
        error_x=_error_bars(shares["difference"], shares["low"], shares["high"], color=UP),
        customdata=shares[["low", "high"]].to_numpy().tolist(),
        hovertemplate="%{x:+.1f}% (%{customdata[0]:+.1f}% to %{customdata[1]:+.1f}%)<extra></extra>",
    )
    chart = figure([points], "What the emails added", "% of the held-out group’s, with 95% interval", "", 300)
    chart.add_vline(0, line=GUIDE_LINE).update_xaxes(rangemode="tozero", ticksuffix="%")
    return chart.update_yaxes(row_axis([LIFT_LABELS[one] for one in table["measure"]], zeroline=False))


def detectable(table: pd.DataFrame, shares: Sequence[float]) -> go.Figure:
    """Plot the smallest lift that would show against the share held out, from `whyrec.detectable_lift`."""
    held, given = np.array(shares), table.attrs["control"]
    scale = np.sqrt(given * (1 - given) / (held * (1 - held)))
    lines = [
        go.Scatter(
            x=(100 * held).tolist(),
            y=(100 * row.share * scale).tolist(),
            name=LIFT_LABELS[row.measure],
            line={"color": colour},
            marker={"symbol": symbol, "size": 8},
            hovertemplate="With %{x:.0f}% held out, a lift of %{y:.0f}%<extra></extra>",
        )
        for row, colour, symbol in zip(table.itertuples(), (UP, DOWN, BOTH), ("circle", "square", "diamond"))
    ]
    chart = figure(lines, "The smallest lift that would show", "Customers held out", "Lift", 340)
    return chart.update_xaxes(ticksuffix="%").update_yaxes(ticksuffix="%", rangemode="tozero")
