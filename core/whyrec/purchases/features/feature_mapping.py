"""Mapping a points model's features to another version of its dataset, so that its rules keep their sense."""

import numpy as np

from whyrec.data.purchase_data import PurchaseData
from whyrec.errors import DataError
from whyrec.purchases.features.attributes import categories_of
from whyrec.purchases.features.encoding import Encoding
from whyrec.purchases.features.inputs import Features
from whyrec.purchases.features.readable.basket import THRESHOLDS
from whyrec.purchases.features.readable.category_facts import Traits
from whyrec.purchases.features.readable.tastes import Tastes


def _cannot_keep_error(what: str) -> DataError:
    return DataError(f"The run's rules cannot be kept, since {what}. Train a new run.")


def _column_types(data: PurchaseData) -> list[list[tuple[str, bool]]]:
    tables = data.item_attributes, data.customers
    return [[(name, bool(categories_of(column))) for name, column in table.items()] for table in tables]


def _find_items(data: PurchaseData, old: PurchaseData, items: np.ndarray) -> np.ndarray:
    """Return the positions in `data` of some of `old`'s items, or raise if one is gone."""
    ids = old.items.index[items]
    if ((found := data.items.index.get_indexer(ids)) < 0).any():
        raise _cannot_keep_error(f"the dataset no longer has item {ids[found.argmin()]!r}")
    return found


def map_features(features: Features, data: PurchaseData, catalogue: np.ndarray) -> Features:
    """Return the same features over `data` and `catalogue`, with every literal keeping its number.

    Items and categories are found again by name.
    """
    old, arrays = features.data, dict(features.arrays)
    if _column_types(old) != _column_types(data):
        raise _cannot_keep_error("the dataset now has other attributes")
    arrays |= {"catalogue": catalogue, "basket.products": _find_items(data, old, arrays["basket.products"])}

    before, after = (list(Traits(one.item_attributes).values.values()) for one in (old, data))
    kinds = arrays["basket.kinds"].copy()
    kinds[:, 1] = [_find_category(before[trait][code], after[trait]) for trait, code in kinds]
    codes = arrays["basket.low"].copy()
    for feature in np.flatnonzero(np.isfinite(arrays["basket.high"])):
        name = old.customers.columns[arrays["basket.source"][feature]]
        value = old.customers[name].cat.categories[int(codes[feature])]
        codes[feature] = _find_category(value, tuple(data.customers[name].cat.categories))
    high = np.where(np.isfinite(arrays["basket.high"]), codes, arrays["basket.high"])
    arrays |= {"basket.kinds": kinds, "basket.low": codes, "basket.high": high}
    if features.has_tastes:
        # A new product joins the tastes that include one of its words or attributes.
        arrays |= Tastes.from_literals(data, features.basket.tastes.listed).to_arrays()
    return Features(data, features.slots, arrays)


def add_products(features: Features, items: np.ndarray) -> tuple[Features, np.ndarray]:
    """Return features whose own rules may also name `items`, and each earlier literal's new number."""
    basket, old = features.basket, features.profile_encoding
    added, first = np.setdiff1d(items, basket.products), basket.first_antecedent + len(basket.products)
    at = basket.feature(len(basket.products), THRESHOLDS[0], len(old))
    sources = (first + np.arange(len(added))).repeat(len(THRESHOLDS))
    new = Encoding(
        np.insert(old.source + len(added) * (old.source >= first), at, sources),
        np.insert(old.low, at, np.tile(THRESHOLDS, len(added))),
        np.insert(old.high, at, np.full(len(sources), np.inf)),
    )
    moved = np.arange(len(old)) + len(sources) * (np.arange(len(old)) >= at)
    arrays = features.arrays | new.to_arrays("basket") | {"basket.products": np.r_[basket.products, added]}
    return Features(features.data, features.slots, arrays), np.r_[moved, moved + len(new)]


def _find_category(value: str, values: tuple[str, ...]) -> int:
    if value not in values:
        raise _cannot_keep_error(f"nothing in the dataset has the value {value!r} any more")
    return values.index(value)
