"""The inclusion heatmap (the Tsetlin paper's Figure 3)."""

import pandas as pd
import plotly.graph_objects as go

from whyrec.render.charts.axis_labels import fitted
from whyrec.render.charts.theme import BOTH, DOWN, GRID, UP, figure, plain
from whyrec.render.markup import signed

_KINDS = {
    "required": ("Has it, or enough of it", UP, "square"),
    "forbidden": ("Lacks it, or has little", DOWN, "circle-open"),
    "both": ("In a range, or both", BOTH, "diamond"),
}
_FIRED = "#128577"

_SHORTER = {
    " to under ": "–",
    " or more": "+",
    "under ": "< ",
    "over ": "> ",
    "not in the top": "not top",
    " days, or never": " d",
    " days": " d",
    " to ": "–",
}


def _shortened(brief: str) -> str:
    for words, sign in _SHORTER.items():
        brief = brief.replace(words, sign)
    return brief


def inclusion(clauses: pd.DataFrame, cells: pd.DataFrame, chosen: str) -> go.Figure:
    """Draw the heatmap of which clause asks for what, with the `chosen` clause outlined.

    `clauses` is [clause, weight, fires], and `cells` is from `ItemClauses.grid`. Clauses for the item
    stand above those against it.
    """
    clauses = clauses.sort_values("weight", key=lambda weights: weights < 0, kind="stable", ignore_index=True)
    columns = cells.sort_values("order")["column"].unique().tolist()
    row_of, column_of = (pd.Series(range(len(names)), names) for names in (clauses["clause"], columns))
    crowded, pitch = len(columns) > 32, 18 if len(clauses) <= 60 else 12
    # Plain conditions are written in their cells, where the columns are wide enough.
    worded = len(columns) <= 16 and (cells["brief"] != "").any()
    if worded:
        pitch = 24
    ticks = column_of
    if crowded:
        # There is no room to name each column, so the group or attribute that holds it is named once.
        ticks = cells["column"].map(column_of).groupby(cells["parent"]).median()
    traces = [
        go.Scatter(
            x=part["column"].map(column_of),
            y=part["clause"].map(row_of),
            mode="markers+text" if worded else "markers",
            text=[plain(_shortened(brief), 14) for brief in part["brief"]],
            textposition="middle right",
            textfont_size=11,
            cliponaxis=False,
            name=label,
            marker={"color": colour, "symbol": symbol, "size": 6 if crowded or worded else pitch * 0.68},
            customdata=part["clause"].tolist(),
            hovertext=[
                f"<b>{name}</b><br>{'<br>'.join(map(plain, lines))}"
                for name, lines in zip(part["clause"], part["text"])
            ],
            hovertemplate="%{hovertext}<extra></extra>",
        )
        for kind, (label, colour, symbol) in _KINDS.items()
        if len(part := cells[cells["kind"] == kind])
    ]
    weights = go.Bar(
        x=clauses["weight"],
        y=clauses.index,
        xaxis="x2",
        orientation="h",
        showlegend=False,
        text=[signed(weight) if worded else "" for weight in clauses["weight"]],
        textangle=0,
        cliponaxis=False,
        constraintext="none",
        textfont_size=11,
        marker_color=[_FIRED if fires else "rgba(128,128,128,0.4)" for fires in clauses["fires"]],
        customdata=clauses["clause"].tolist(),
        hovertemplate="<b>%{customdata}</b><br>weight %{x:+.3g}<extra></extra>",
    )
    split = int((clauses["weight"] > 0).sum())
    across = {"xref": "paper", "x0": 0, "x1": 1}

    def band(row: int, **style: object) -> dict[str, object]:
        return {"type": "rect", **across, "y0": row - 0.5, "y1": row + 0.5, "layer": "below", **style}

    fired = clauses.index[clauses["fires"]]
    shapes = [band(row, fillcolor="rgba(18,133,119,0.13)", line_width=0) for row in fired]
    shapes += [band(row_of[chosen], line={"color": "#E69F00", "width": 2})] if chosen in row_of else []
    shapes.append({"type": "line", **across, "y0": split - 0.5, "y1": split - 0.5, "line_color": "gray"})
    at_right = {"xref": "paper", "x": 1, "xanchor": "left", "textangle": 90, "showarrow": False}
    sides = [
        {"text": f"<b>{words}</b>", "y": (first + last - 1) / 2, **at_right}
        for words, first, last in (("For", 0, split), ("Against", split, len(clauses)))
        if last > first
    ]
    names = [f"✓ {name}" if fires else name for name, fires in zip(clauses["clause"], clauses["fires"])]
    height = 260 + pitch * max(len(clauses), 6)
    chart = figure(
        [*traces, weights], "What each clause asks for", "", "Clause (✓ and shaded if it fires)", height
    )
    return chart.update_layout(
        margin={"t": 170, "r": 30},
        shapes=shapes,
        annotations=sides,
        xaxis={
            "domain": [0, 0.86],
            "side": "top",
            "tickvals": ticks.tolist(),
            "ticktext": fitted(ticks.index, 36, 1),
            "tickangle": -40,
            "tickfont_size": 11,
            "showgrid": not crowded,
            "zeroline": False,
            "range": [-0.2, len(columns)] if worded else [-0.6, len(columns) - 0.4],
        },
        xaxis2={
            "domain": [0.89, 1],
            "title": "Weight",
            "zeroline": True,
            "zerolinecolor": "gray",
            "nticks": 3,
        },
        yaxis={
            "tickvals": clauses.index,
            "ticktext": names,
            "tickfont_size": 11 if pitch > 12 else 9,
            "range": [len(clauses) - 0.5, -0.5],
            "gridcolor": GRID,
            "zeroline": False,
        },
    )
