"""A card as a table: each line's bands with their points."""

from itertools import groupby

import numpy as np
import pandas as pd

from whyrec.purchases.explain.scorer import ClauseScorer
from whyrec.purchases.features.histories import Histories
from whyrec.purchases.features.readable.bands import Band

CONVENTIONS = (
    "Add one row from each box, and every row of the last box that applies. The item with the most points "
    "comes first. A visit is a day on which the customer bought something, and one item on one visit is one "
    "purchase. Days count back from yesterday. An item’s place is 1 more than the number that sold more."
)
# How a line's name ends in each context, and its band for the items to which it does not apply.
CONTEXTS = {
    "": ("", ""),
    "repeat": (", if bought before", "new to them"),
    "new": (", if new to them", "bought before"),
}


def card_table(
    model: ClauseScorer, bands: list[Band], history: Histories | None = None, place: int = 0
) -> pd.DataFrame:
    """Tabulate a card as [line, band, points, meaning], by context, with the weightiest and best first.

    For one customer and item there are also `lit`, which marks their band of each line, and their `value`.
    """
    features, shared = model.features, model.shared
    assert shared is not None
    weights = [int(weight) if weight.is_integer() else weight for weight in map(float, shared.weights)]
    points = {tuple(shared.clause(index)): weight for index, weight in enumerate(weights)}
    values = None if history is None else features.inputs(history, np.array([place])).pair_facts[:, 0]
    rows = []
    for (fact, context), line in groupby(bands, lambda band: band.line):
        about, (ending, otherwise) = features.threshold_features[fact], CONTEXTS[context]
        box = {"line": about.name + ending, "meaning": about.meaning, "part": list(CONTEXTS).index(context)}
        applies, value = False, 0.0
        if values is not None:
            applies = context in ("", "repeat" if values[features.facts.rows["bought"]] else "new")
            # A missing value is below every threshold.
            value = np.nan_to_num(values[fact], nan=-1)
            box["value"] = about.show(values[fact])
        for band in line:
            order = -band.low if about.better == "more" else band.low
            row = {
                "band": about.band(band.low, band.high),
                "points": points.get(band.literals, 0),
                "order": order,
            }
            rows.append(box | row | {"lit": applies and band.low <= value < band.high})
        if context:
            rows.append(box | {"band": otherwise, "points": 0, "order": np.nan, "lit": not applies})
    columns = ["line", "band", "points", "meaning", *(() if values is None else ("lit", "value"))]
    table = pd.DataFrame(rows, columns=[*columns, "order", "part"])
    by_line = table.groupby("line")["points"]
    table["reach"] = by_line.transform("min") - by_line.transform("max")
    return table.sort_values(["part", "reach", "line", "order"], ignore_index=True)[columns]
