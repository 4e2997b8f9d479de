"""Many customers' lists, each item with its reasons."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from whyrec.purchases.explain import reasons
from whyrec.purchases.features.histories import Histories
from whyrec.purchases.models import ranking
from whyrec.purchases.models.base import PurchaseModel

_CUSTOMERS = 5000
_REASONS = 3


def with_reasons(
    model: PurchaseModel, customers: np.ndarray, top: int, day: int, exclude_bought: bool, seed: int
) -> Iterator[pd.DataFrame]:
    data, catalogue = model.features.data, model.features.catalogue
    for start in range(0, len(customers), _CUSTOMERS):
        batch = customers[start : start + _CUSTOMERS]
        best = ranking.best(model, Histories.of(data, batch, day), top, exclude_bought)
        owners, names = batch[best["row"]], data.items["name"].iloc[catalogue[best["place"]]]
        table = pd.DataFrame(
            {
                "customer": data.customers.index[owners],
                "rank": best.groupby("row").cumcount() + 1,
                "item": names.index,
                "name": names.array,
                "score": best["score"].astype(float),
            }
        )
        if model.exact_shapley:
            table["reasons"] = _reasons(model, owners, best["place"], day, seed)
        yield table


def _reasons(model: PurchaseModel, owners: np.ndarray, places: pd.Series, day: int, seed: int) -> list[str]:
    """An item at a time, because its customers share its rules, or one background."""
    sentences = [""] * len(owners)
    for place, rows in places.groupby(places).indices.items():
        histories = Histories.of(model.features.data, owners[rows], day)
        for row, found in zip(rows, reasons.of_item(model, histories, place, seed)):
            sentences[row] = "; ".join(reasons.in_favour(found)[:_REASONS])
    return sentences
