"""A table of purchases as a matrix."""

import numpy as np
import pandas as pd
from scipy import sparse


def decayed_counts(
    purchases: pd.DataFrame, customers: pd.Index, items: pd.Index, half_life: float
) -> sparse.csr_matrix:
    """Count purchases as [customers, items], where one that is `half_life` days old counts half."""
    rows, columns = _places(customers, purchases["customer"]), _places(items, purchases["item"])
    ages = (np.datetime64(purchases.attrs["as_of"]) - purchases["date"].to_numpy()) / np.timedelta64(1, "D")
    known = columns >= 0
    weights = 0.5 ** (ages[known] / half_life)
    return sparse.csr_matrix((weights, (rows[known], columns[known])), (len(customers), len(items)))


def _places(ids: pd.Index, column: pd.Series) -> np.ndarray:
    """Return each value's position among `ids`. Each distinct one is looked up once, for speed."""
    codes, distinct = column.array.factorize()
    return ids.get_indexer(distinct)[codes]
