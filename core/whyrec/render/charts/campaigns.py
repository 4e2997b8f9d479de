"""Figures about lists: how true the chances are, who is served well, and what moved."""

import pandas as pd
import plotly.graph_objects as go

from whyrec.purchases.campaigns.calibration import FACTOR
from whyrec.purchases.evaluation import group_audit
from whyrec.render.charts.axis_labels import fitted
from whyrec.render.charts.theme import DOWN, GRID, UP, figure, model_colour, plain, row_axis

# A group of fewer customers is marked as small, and one of fewer than the second is not drawn.
SMALL_GROUP, SMALLEST_DRAWN_GROUP = group_audit.SMALL, group_audit.TOO_FEW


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


def groups(audit: pd.DataFrame, model: str) -> go.Figure:
    """Plot each group's MAP@12 with its interval, from `run.audit`."""
    colour = model_colour(model)
    symbols = ["circle-open" if small else "circle" for small in audit["small"]]
    points = go.Scatter(
        x=audit["map@12"].tolist(),
        y=list(range(len(audit))),
        mode="markers",
        marker={"color": colour, "size": 10, "symbol": symbols},
        error_x=_error_bars(audit["map@12"], audit["low"], audit["high"], color=colour),
        customdata=audit["customers"].tolist(),
        hovertemplate="MAP@12 %{x:.3f}, for %{customdata:,} customers<extra></extra>",
    )
    names = fitted(audit["group"], lines=1)
    labels = [name + " (small)" * small for name, small in zip(names, audit["small"])]
    height = 150 + 26 * len(audit)
    chart = figure([points], "Quality by group", "Test MAP@12,<br>with 95% interval", "", height)
    return chart.update_yaxes(row_axis(labels, zeroline=False)).update_xaxes(rangemode="tozero")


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
