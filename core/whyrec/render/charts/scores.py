"""Charts that compare models by a metric."""

from collections.abc import Mapping

import pandas as pd
import plotly.graph_objects as go

from whyrec.purchases.features.attributes import spoken
from whyrec.render.charts.axis_labels import fitted
from whyrec.render.charts.theme import GUIDE_LINE, figure, model_colour, model_marks, plain


def intervals(table: pd.DataFrame, title: str, metric: str, chance: float | None = None) -> go.Figure:
    """Draw each model's score with its 95% interval, best at the top.

    `table` is [model, label, value, low, high]. `chance` adds a line at the score of a random ranking.
    """
    table = table.sort_values("value")
    traces = [
        go.Scatter(
            x=[row.value],
            y=[plain(row.label)],
            error_x={
                "array": [row.high - row.value],
                "arrayminus": [row.value - row.low],
                "color": model_colour(row.model),
            },
            mode="markers",
            marker=model_marks(row.model)["marker"] | {"size": 11},
            hovertemplate=f"{plain(row.label)}<br>{metric} {row.value:.3f} "
            f"({row.low:.3f} to {row.high:.3f})<extra></extra>",
        )
        for row in table.itertuples()
    ]
    axis = f"{metric}, with 95% interval<br>(higher is better)"
    result = figure(traces, title, axis, "", max(340, 130 + 26 * len(table)), showlegend=False)
    if chance is not None:
        result.add_vline(chance, line=GUIDE_LINE, annotation_text="chance")
    return result


def gaps(
    overall: Mapping[str, float], groups: pd.DataFrame, labels: tuple[str, str], models: tuple[str, str]
) -> go.Figure:
    """Draw the change in MAP@12 from switching models, for everyone and then for each group of customers.

    `overall` and `groups` are the `gap` and `groups` of a `Comparison`. A clear gap has its winner's marker.
    """
    winner = "candidate" if overall["low"] > 0 else "current" if overall["high"] < 0 else "neither"
    everyone = {"gap": overall["value"], "customers": overall["cases"], "winner": winner, **overall}
    table = pd.DataFrame([everyone, *groups.to_dict("records")])
    names = ["<b>Everyone</b>"]
    names += fitted(f"{spoken(row.attribute).capitalize()}: {row.group}" for row in groups.itertuples())
    looks = {
        "current": (f"{plain(labels[0])} is better", model_marks(models[0])["marker"]),
        "neither": ("No clear difference", {"color": "gray", "symbol": "circle-open"}),
        "candidate": (f"{plain(labels[1])} is better", model_marks(models[1])["marker"]),
    }
    traces = [
        go.Scatter(
            x=rows["gap"],
            y=rows.index,
            error_x={
                "array": rows["high"] - rows["gap"],
                "arrayminus": rows["gap"] - rows["low"],
                "color": marker["color"],
            },
            name=name,
            mode="markers",
            marker=marker | {"size": 11},
            customdata=rows[["low", "high", "customers"]],
            hovertemplate="%{x:+.3f} (%{customdata[0]:+.3f} to %{customdata[1]:+.3f})<br>"
            "%{customdata[2]:,} customers<extra></extra>",
        )
        for side, (name, marker) in looks.items()
        if len(rows := table[table["winner"] == side])
    ]
    title = "Who gains and who loses by the switch"
    chart = figure(traces, title, "Change in MAP@12,<br>with 95% interval", "", 185 + 34 * len(table))
    chart.update_layout(showlegend=True, xaxis_rangemode="tozero")
    chart.update_yaxes(tickvals=table.index, ticktext=names, range=[len(table) - 0.5, -0.5], zeroline=False)
    return chart.add_vline(0, line=GUIDE_LINE)


def by_activity(tables: Mapping[tuple[str, str], pd.DataFrame], user_word: str) -> go.Figure:
    """Draw photo ranking quality against the user's number of photos, as in the BRIE paper's Figure 4.

    `tables` has [minimum, median_percentile, cases] for each (model, label).
    """
    counts = next(iter(tables.values()))
    bars = go.Bar(
        x=counts["minimum"],
        y=counts["cases"],
        yaxis="y2",
        name="Test cases",
        marker_color="rgba(128,128,128,0.16)",
        hovertemplate="%{y:,} cases<extra></extra>",
    )
    lines = [
        go.Scatter(
            x=table["minimum"],
            y=table["median_percentile"],
            name=label,
            mode="lines+markers",
            hovertemplate="%{y:.1f}%",
            **model_marks(model),
        ).update(marker_maxdisplayed=10)
        for (model, label), table in tables.items()
    ]
    axes = f"Fewest training photos by the {user_word}", "Median percentile (lower is better)"
    cases = {"title": "Test cases", "overlaying": "y", "side": "right", "showgrid": False, "tickmode": "auto"}
    chart = figure([bars, *lines], "Does knowing more photos help?", *axes, 400)
    return chart.update_layout(hovermode="x unified", yaxis_rangemode="tozero", yaxis2=cases)
