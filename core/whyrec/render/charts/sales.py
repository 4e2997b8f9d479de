"""Charts of a purchase dataset at a glance, in which a misread column shows at once."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from whyrec.data.purchase_data import PurchaseData
from whyrec.render.charts.axis_labels import fitted
from whyrec.render.charts.theme import UP, figure, plain, row_axis

_HEIGHT = 320


def sales_by_week(data: PurchaseData) -> go.Figure:
    # Day 4 was a Monday.
    monday = data.first_day - (data.first_day - 4) % 7
    counts = np.bincount((data.day_of - monday) // 7)
    weeks = pd.to_datetime(monday + 7 * np.arange(len(counts)), unit="D").strftime("%Y-%m-%d")
    bars = go.Bar(
        x=weeks.tolist(),
        y=counts.tolist(),
        marker_color=UP,
        hovertemplate="Week of %{x|%-d %b %Y}<br>%{y:,} purchases<extra></extra>",
    )
    return figure([bars], "Sales by week", "Week", "Purchases", _HEIGHT, bargap=0.1)


def best_sellers(data: PurchaseData, top: int = 8) -> go.Figure:
    counts = np.bincount(data.item_of, minlength=len(data.items))
    best = np.argsort(-counts, kind="stable")[: min(top, np.count_nonzero(counts))]
    names, prices = data.items["name"].iloc[best], data.prices.iloc[best]
    about = [
        f"{plain(name)} ({plain(item)})" + ("" if np.isnan(price) else f"<br>Usual price {price:,.2f}")
        for (item, name), price in zip(names.items(), prices)
    ]
    bars = go.Bar(
        x=counts[best].tolist(),
        y=list(range(len(best))),
        orientation="h",
        marker_color=UP,
        customdata=about,
        hovertemplate="%{customdata}<br>%{x:,} purchases<extra></extra>",
    )
    return figure(
        [bars], "Best sellers", "Purchases", "", _HEIGHT, yaxis=row_axis(fitted(names, 28, 1), showgrid=False)
    )
