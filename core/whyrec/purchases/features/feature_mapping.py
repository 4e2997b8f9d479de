"""A plain run's features on another version of its dataset, so that its rules mean what they did."""

import numpy as np
import pandas as pd

from whyrec.data.purchase_data import PurchaseData
from whyrec.errors import DataError
from whyrec.purchases.features.attributes import categories_of
from whyrec.purchases.features.inputs import Features
from whyrec.purchases.features.readable.traits import Traits


def _gone(what: str) -> DataError:
    return DataError(f"The run's rules cannot be kept, since {what}. Train a new run.")


def _shape(table: pd.DataFrame) -> list[tuple[str, bool]]:
    return [(name, bool(categories_of(column))) for name, column in table.items()]


def items_in(data: PurchaseData, old: PurchaseData, items: np.ndarray) -> np.ndarray:
    """Where some of `old`'s items stand in `data`."""
    ids = old.items.index[items]
    if ((found := data.items.index.get_indexer(ids)) < 0).any():
        raise _gone(f"the dataset no longer has item {ids[found.argmin()]!r}")
    return found


def carried(features: Features, data: PurchaseData, catalogue: np.ndarray) -> Features:
    """Every literal keeps its number. Items and categories are found again by name."""
    old, arrays = features.data, dict(features.arrays)
    if (_shape(old.item_attributes), _shape(old.customers)) != (
        _shape(data.item_attributes),
        _shape(data.customers),
    ):
        raise _gone("the dataset now has other attributes")
    arrays |= {"catalogue": catalogue, "basket.products": items_in(data, old, arrays["basket.products"])}

    before, after = (list(Traits(one.item_attributes).values.values()) for one in (old, data))
    kinds = arrays["basket.kinds"].copy()
    kinds[:, 1] = [_code(before[trait][code], after[trait]) for trait, code in kinds]
    codes = arrays["basket.low"].copy()
    for feature in np.flatnonzero(np.isfinite(arrays["basket.high"])):
        name = old.customers.columns[arrays["basket.source"][feature]]
        value = old.customers[name].cat.categories[int(codes[feature])]
        codes[feature] = _code(value, tuple(data.customers[name].cat.categories))
    high = np.where(np.isfinite(arrays["basket.high"]), codes, arrays["basket.high"])
    return Features(
        data, features.slots, arrays | {"basket.kinds": kinds, "basket.low": codes, "basket.high": high}
    )


def _code(value: str, values: tuple[str, ...]) -> int:
    if value not in values:
        raise _gone(f"nothing in the dataset has the value {value!r} any more")
    return values.index(value)
