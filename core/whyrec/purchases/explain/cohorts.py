"""Groups of customers to explain."""

import numpy as np
import pandas as pd

from whyrec.data.purchase_data import PurchaseData

_VALUES = 8


def sample_cohorts(data: PurchaseData, item: int, day: int, most: int, seed: int) -> dict[str, list[str]]:
    """Draw up to `most` ids from each named, non-empty group of the customers who bought before `day`."""
    count, before = max(1, data.customers_before(day)), data.day_of < day
    purchases = np.bincount(data.customer_of[before], minlength=count)
    buyers = np.bincount(data.customer_of[before & (data.item_of == item)], minlength=count) > 0
    groups = {
        "Everyone": np.ones(count, bool),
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
            groups[f"{name} up to {middle:g}"] = column <= middle
            groups[f"{name} over {middle:g}"] = column > middle

    def draw(is_member: np.ndarray) -> list[str]:
        # The background customers are drawn with the run's own seed, and the crowd should not be they.
        order = np.random.default_rng(seed + 1).permutation(np.flatnonzero(is_member))
        return data.customers.index[order[:most]].tolist()

    return {name: draw(is_member) for name, is_member in groups.items() if is_member.any()}
