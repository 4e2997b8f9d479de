"""The tastes' inclusion heatmap: clauses by literals, coloured by how firmly each automaton includes."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from scipy.cluster import hierarchy

from whyrec.render.charts.theme import figure, plain
from whyrec.tsetlin.coalesced.kernel import DEEPEST

_FIRMNESS = [[0, "#B7D7EE"], [0.5, "#2A7FC1"], [1, "#173F8A"]]
_LIT, _CHOSEN = "rgba(18,133,119,0.16)", "#E69F00"
_PITCH = 17


def _block_order(tastes: pd.DataFrame, cells: pd.DataFrame) -> pd.DataFrame:
    """Order tastes so that those with products or literals in common stand together."""
    if len(tastes) < 3:
        return tastes
    parts = pd.concat([tastes.set_index("taste")["products"].explode(), cells.set_index("taste")["literal"]])
    has = pd.crosstab(parts.index, parts.fillna("").to_numpy()).loc[tastes["taste"]] > 0
    return tastes.iloc[hierarchy.leaves_list(hierarchy.linkage(has, "average", "jaccard"))]


def heatmap(tastes: pd.DataFrame, literals: pd.DataFrame, examples: int | None, chosen: str) -> go.Figure:
    """Draw some tastes' clauses as the model has them, or at the snapshot after so many `examples`.

    `tastes` has rows of `run.tastes()`, with `lit` for one customer's. `literals` is `run.taste_literals`.
    The columns stay those of the model's clauses, and a snapshot's other literals are counted at the right.
    """
    literals = literals[literals["taste"].isin(tastes["taste"])]
    final = literals[literals["examples"].isna()]
    tastes = _block_order(tastes, final).reset_index(drop=True)
    row_of = pd.Series(tastes.index, tastes["taste"])
    columns = (
        final["taste"]
        .map(row_of)
        .groupby(final["literal"], sort=False)
        .mean()
        .sort_values(kind="stable")
        .index
    )
    cells = final if examples is None else literals[literals["examples"].eq(examples).fillna(False)]
    strays, cells = cells[~cells["literal"].isin(columns)], cells[cells["literal"].isin(columns)]
    labels = tastes.set_index("taste")["label"]
    # A bar for each cell, because a heatmap's cells cannot be clicked.
    included = go.Bar(
        x=np.full(len(cells), 0.92),
        base=columns.get_indexer(cells["literal"]) - 0.46,
        y=cells["taste"].map(row_of),
        orientation="h",
        width=0.88,
        marker={
            "color": cells["depth"],
            "colorscale": _FIRMNESS,
            "cmin": 0,
            "cmax": DEEPEST,
            "colorbar": {
                "title": {"text": "How firmly included (steps)", "side": "right", "font": {"size": 11}},
                "thickness": 9,
                "tickvals": [1, DEEPEST],
                "outlinewidth": 0,
            },
        },
        customdata=cells["taste"].tolist(),
        hovertext=[
            f"<b>{plain(labels[cell.taste])}</b><br>{plain(cell.literal)}<br>"
            + (f"{cell.depth} steps into inclusion" if cell.depth else "added by an edit")
            for cell in cells.itertuples()
        ],
        hovertemplate="%{hovertext}<extra></extra>",
    )
    by_taste = strays.groupby("taste")["literal"].agg(list)
    others = go.Scatter(
        x=np.full(len(by_taste), len(columns) + 0.7),
        y=row_of[by_taste.index],
        mode="text",
        text=[f"+{len(names)}" for names in by_taste],
        textfont_size=11,
        customdata=by_taste.index.tolist(),
        hovertext=["<br>".join(["Also included then:", *map(plain, names)]) for names in by_taste],
        hovertemplate="%{hovertext}<extra></extra>",
    )
    band = {"type": "rect", "xref": "paper", "x0": 0, "x1": 1, "layer": "below"}
    shapes = [
        band | {"y0": row - 0.5, "y1": row + 0.5, "fillcolor": _LIT, "line_width": 0}
        for row in tastes.index[tastes["lit"]]
    ]
    if chosen in row_of:
        shapes.append(
            band
            | {"y0": row_of[chosen] - 0.5, "y1": row_of[chosen] + 0.5, "line": {"color": _CHOSEN, "width": 2}}
        )
    names = [f"{plain(row.label, 26)} {'✓' if row.lit else ' '}" for row in tastes.itertuples()]
    title = "What each clause includes: a customer has the taste if they bought any of these"
    chart = figure([included, others], title, "", "", 185 + _PITCH * max(len(tastes), 6), showlegend=False)
    return chart.update_layout(
        barmode="overlay",
        shapes=shapes,
        margin={"t": 34},
        xaxis={
            "tickvals": list(range(len(columns))),
            "ticktext": [plain(name, 28) for name in columns],
            "tickangle": -60,
            "tickfont_size": 10 if len(columns) <= 50 else 8,
            "range": [-0.6, len(columns) + 1.6],
            "showgrid": False,
            "zeroline": False,
            "fixedrange": True,
        },
        yaxis={
            "tickvals": tastes.index,
            "ticktext": names,
            "tickfont_size": 11,
            "range": [max(len(tastes), 6) - 0.5, -0.5],
            "showgrid": False,
            "zeroline": False,
            "fixedrange": True,
        },
    )
