"""Checking the chances of `prospects` against a later window: over all pairs, and where people look."""

import numpy as np
import pandas as pd
from scipy.stats import binomtest

from whyrec.data.time_windows import PredictionTask
from whyrec.errors import DataError
from whyrec.intervals import ratio_interval
from whyrec.purchases.campaigns.prospects import PurchaseChanceModel

BEST_SELLERS, TOPS, FACTOR = 20, (1000, 100, 10), 1.5
# The sample that the tenths are cut from.
_CUSTOMERS, _ITEMS = 6000, 400


def check_chances(model: PurchaseChanceModel, task: PredictionTask) -> pd.DataFrame:
    """Compare the chances with `task`'s window, as the table of `PurchaseRun.calibration`."""
    data, catalogue, rng = task.data, model.model.features.catalogue, np.random.default_rng(0)
    everyone = np.arange(data.customers_before(task.start))
    window = task.window(task.start, catalogue, len(everyone))
    if not len(window.customers):
        raise DataError("No returning customer bought in the held-out window, so no chance can be measured.")

    def outcomes(customers: np.ndarray, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        bought, came = np.zeros((len(customers), len(places)), bool), np.isin(window.customers, customers)
        bought[np.isin(customers, window.customers)] = window.bought[came][:, places].toarray()
        return model.chances(customers, places, task.start), bought

    chances, bought = outcomes(
        np.sort(rng.permutation(everyone)[:_CUSTOMERS]), np.sort(rng.permutation(len(catalogue))[:_ITEMS])
    )
    tenths = 1 + np.searchsorted(np.quantile(chances, np.arange(1, 10) / 10), chances, side="right")
    rows = [{"tenth": tenth} | _compare(chances, bought, tenths == tenth) for tenth in np.unique(tenths)]

    sold = data.sales(task.start - task.settings.window, task.start)[catalogue]
    chances, bought = outcomes(everyone, np.argsort(-sold, kind="stable")[:BEST_SELLERS])
    ranks = np.argsort(-chances, axis=0, kind="stable").argsort(axis=0)
    rows += [_compare(chances, bought, ranks < top) | {"top": top} for top in TOPS]

    table = pd.DataFrame(rows).astype({"tenth": "Int64", "top": "Int64"})
    predicted, observed = table["predicted"], table["observed"]
    is_near = predicted.between(observed / FACTOR, observed * FACTOR)
    return table.assign(holds=is_near | predicted.between(table["low"], table["high"]))


def _compare(chances: np.ndarray, bought: np.ndarray, inside: np.ndarray) -> dict[str, float]:
    """Summarise the pairs in the mask `inside`. All three arrays are [customers, items]."""
    totals = np.column_stack([(inside & bought).sum(axis=1), inside.sum(axis=1)])
    hits, pairs = totals.sum(axis=0).tolist()
    low, high = ratio_interval(totals[totals[:, 1] > 0])
    # Resampling customers allows for those who buy many items, but says 0 to 0 if nobody bought.
    exact = binomtest(hits, pairs).proportion_ci()
    return {
        "pairs": pairs,
        "predicted": chances[inside].mean(),
        "observed": hits / pairs,
        "low": min(low, exact.low),
        "high": max(high, exact.high),
    }
