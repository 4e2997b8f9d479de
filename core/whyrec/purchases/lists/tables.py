"""Many customers' lists, each item with its reasons."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from whyrec.purchases.explain.attribution import attribute
from whyrec.purchases.explain.reasons import average_score, plain_reasons
from whyrec.purchases.features.histories import Histories
from whyrec.purchases.models.recommender import Recommender
from whyrec.purchases.models.rules.clause_model import ClauseModel

_CUSTOMERS = 5000
_REASONS = 3


def with_reasons(
    recommender: Recommender, customers: np.ndarray, top: int, day: int, exclude_bought: bool, seed: int
) -> Iterator[pd.DataFrame]:
    data, catalogue = recommender.features.data, recommender.features.catalogue
    for start in range(0, len(customers), _CUSTOMERS):
        batch = customers[start : start + _CUSTOMERS]
        best = recommender.top(Histories.of(data, batch, day), top, exclude_bought)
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
        if isinstance(recommender.model, ClauseModel):
            table["reasons"] = _reasons(recommender, owners, best["place"], day, seed)
        yield table


def _reasons(
    recommender: Recommender, owners: np.ndarray, places: pd.Series, day: int, seed: int
) -> list[str]:
    """An item at a time, because its customers share one background."""
    average, sentences = average_score(recommender, day, seed), [""] * len(owners)
    for place, rows in places.groupby(places).indices.items():
        histories = Histories.of(recommender.features.data, owners[rows], day)
        result = attribute(recommender, histories, np.array([place]), seed)[0]
        for index, row in enumerate(rows):
            one = replace(result, table=result.table[index, None], values=result.values[index, None])
            reasons = plain_reasons(recommender, histories.slice(index, index + 1), place, one, average)
            sentences[row] = "; ".join(reason for reason, lift in reasons[:_REASONS] if lift > 0)
    return sentences
