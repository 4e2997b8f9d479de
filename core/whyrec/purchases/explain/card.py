"""A card as a table: each line's bands with their points."""

import numpy as np
import pandas as pd

from whyrec.purchases.explain.scorer import ClauseScorer
from whyrec.purchases.features.encoding import Band
from whyrec.purchases.features.histories import Histories

CONVENTIONS = (
    "Add one row from each box, and every row of the last box that applies. The item with the most points "
    "comes first. A visit is a day on which the customer bought something, and one item on one visit is one "
    "purchase. Days count back from yesterday. An item’s place is 1 more than the number that sold more."
)


def card_table(
    model: ClauseScorer, bands: list[Band], history: Histories | None = None, place: int = 0
) -> pd.DataFrame:
    """Tabulate a card as [line, band, points, meaning], with the weightiest line and its best band first.

    For one customer and item there are also `lit`, which marks their band of each line, and their `value`.
    """
    features, shared = model.features, model.shared
    assert shared is not None
    weights = [int(weight) if weight.is_integer() else weight for weight in map(float, shared.weights)]
    points = {tuple(shared.clause(index)): weight for index, weight in enumerate(weights)}
    values = None if history is None else features.inputs(history, np.array([place])).pair_facts[:, 0]
    rows = []
    for band in bands:
        about = features.threshold_features[band.fact]
        row = {
            "line": about.name,
            "band": about.band(band.low, band.high),
            "points": points.get(band.literals, 0),
        }
        row |= {"meaning": about.meaning, "order": -band.low if about.better == "more" else band.low}
        if values is not None:
            value = values[band.fact]
            # A missing value is below every threshold.
            row |= {"lit": band.low <= np.nan_to_num(value, nan=-1) < band.high, "value": about.show(value)}
        rows.append(row)
    columns = ["line", "band", "points", "meaning", *(() if values is None else ("lit", "value"))]
    table = pd.DataFrame(rows, columns=[*columns, "order"])
    by_line = table.groupby("line")["points"]
    table["reach"] = by_line.transform("min") - by_line.transform("max")
    return table.sort_values(["reach", "line", "order"], ignore_index=True)[columns]
