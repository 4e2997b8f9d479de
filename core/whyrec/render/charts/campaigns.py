"""Figures about lists: how true the chances are, who is served well, and what moved."""

import pandas as pd
import plotly.graph_objects as go

from whyrec.purchases.evaluation import group_audit
from whyrec.render.charts.axis_labels import fitted
from whyrec.render.charts.theme import DOWN, GUIDE_LINE, UP, figure, model_colour, plain, row_axis

# A group of fewer customers is marked as small, and one of fewer than the second is not drawn.
SMALL_GROUP, SMALLEST_DRAWN_GROUP = group_audit.SMALL, group_audit.TOO_FEW


def _error_bars(value: pd.Series, low: pd.Series, high: pd.Series, color: str) -> dict[str, object]:
    return {"array": (high - value).tolist(), "arrayminus": (value - low).tolist(), "color": color}


def calibration(tenths: pd.DataFrame) -> go.Figure:
    """Plot predicted against observed chances, from `run.calibration`.

    The axes are logarithmic, in purchases for each 1,000 pairs. A tenth with no purchase has no point.
    """
    predicted, observed = 1000 * tenths["predicted"], 1000 * tenths["observed"]
    ends = [0.7 * predicted.min(), 1.4 * predicted.max()]
    ideal = go.Scatter(
        x=ends, y=ends, mode="lines", name="A perfect forecast", line=GUIDE_LINE, hoverinfo="skip"
    )
    points = go.Scatter(
        x=predicted.tolist(),
        y=observed.tolist(),
        mode="markers",
        name="A tenth of the predictions",
        marker={"color": UP, "size": 9},
        error_y=_error_bars(observed, 1000 * tenths["low"], 1000 * tenths["high"], color=UP),
        hovertemplate="Predicted %{x:.3~r} in 1,000<br>Bought %{y:.3~r} in 1,000<extra></extra>",
    )
    title = "Did the chances come true?"
    chart = figure([ideal, points], title, "Predicted, in 1,000", "Bought, in 1,000", 400)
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
