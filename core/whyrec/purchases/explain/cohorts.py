"""Groups of customers to explain."""

import numpy as np
import pandas as pd

from whyrec.data.purchase_data import PurchaseData

EVERYONE = "Everyone"
_VALUES = 8


def cohorts(data: PurchaseData, item: int, day: int) -> dict[str, np.ndarray]:
    """Return named groups, none of them empty, of the customers who bought something before `day`."""
    count, before = max(1, data.customers_before(day)), data.day_of < day
    purchases = np.bincount(data.customer_of[before], minlength=count)
    buyers = np.bincount(data.customer_of[before & (data.item_of == item)], minlength=count) > 0
    groups = {
        EVERYONE: np.ones(count, bool),
        "Bought it before": buyers,
        "Never bought it": ~buyers,
        "Top quarter by purchases": purchases > np.quantile(purchases, 0.75),
        "Bottom quarter by purchases": purchases <= np.quantile(purchases, 0.25),
    }
    for name, column in data.customers.iloc[:count].items():
        if isinstance(column.dtype, pd.CategoricalDtype):
            groups |= {f"{name}: {value}": column == value for value in column.value_counts().index[:_VALUES]}
        else:
            middle = column.median()
            groups |= {
                f"{name} up to {middle:g}": column <= middle,
                f"{name} over {middle:g}": column > middle,
            }
    return {name: np.flatnonzero(members) for name, members in groups.items() if members.any()}


def crowd(data: PurchaseData, members: np.ndarray, count: int, seed: int) -> list[str]:
    """Draw some members' ids in a fixed random order, so that a small sample starts a larger one."""
    # The background customers are drawn with the run's own seed, and the crowd should not be they.
    order = np.random.default_rng(seed + 1).permutation(members)
    return data.customers.index[order[:count]].tolist()
