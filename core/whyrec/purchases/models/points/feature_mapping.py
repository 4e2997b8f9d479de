"""Mapping a points model's features to another version of its dataset, so that its rules keep their sense."""

from dataclasses import replace

import numpy as np
import pandas as pd

from whyrec.data.purchase_data import PurchaseData
from whyrec.errors import DataError
from whyrec.model import Arrays
from whyrec.purchases.features.attributes import categories_of
from whyrec.purchases.features.encoding import Encoding
from whyrec.purchases.features.inputs import Features
from whyrec.purchases.features.item_similarity import Term
from whyrec.purchases.features.readable.basket import THRESHOLDS
from whyrec.purchases.features.readable.category_facts import Traits
from whyrec.purchases.features.readable.tastes import Taste, Tastes
from whyrec.tsetlin.rules import Rules


def _column_types(data: PurchaseData) -> list[list[tuple[str, bool]]]:
    tables = data.item_attributes, data.customers
    return [[(name, bool(categories_of(column))) for name, column in table.items()] for table in tables]


def _renamed(before: pd.Series, after: pd.Series) -> dict[str, str]:
    """Map each value of an attribute to itself, or to the new value that all who had it now have.

    A value that has merged with another, or that nothing has any more, is left out.
    """
    pairs = pd.DataFrame({"before": before, "after": after.reindex(before.index)}).dropna().astype("str")
    pairs = pairs.drop_duplicates().drop_duplicates("before", keep=False).drop_duplicates("after", keep=False)
    pairs = pairs[~pairs["after"].isin(before.cat.categories)]
    return dict(pairs.to_numpy()) | {value: value for value in after.cat.categories}


def _new_codes(before: pd.Series, after: pd.Series) -> np.ndarray:
    """Return the later code of each earlier category of an attribute, or -1 where it has none."""
    return after.cat.categories.get_indexer(before.cat.categories.map(_renamed(before, after).get))


def _find_again(features: Features, data: PurchaseData) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return what the basket names as it stands in `data`, with -1 for whatever has vanished.

    These are its products' positions, its kinds' codes, and the `low` of each feature of its encoding.
    """
    old, arrays = features.data, features.arrays
    if _column_types(old) != _column_types(data):
        raise DataError(
            "The run's rules cannot be kept, since the dataset now has other attributes. Train a new run."
        )
    products = data.items.index.get_indexer(old.items.index[arrays["basket.products"]])
    traits = [_new_codes(old.items[name], data.items[name]) for name in Traits(old.item_attributes).values]
    kinds = np.array([traits[trait][code] for trait, code in arrays["basket.kinds"]], np.int64)
    low = arrays["basket.low"].copy()
    for source, name in enumerate(old.customers):
        if len(
            own := np.flatnonzero(np.isfinite(arrays["basket.high"]) & (arrays["basket.source"] == source))
        ):
            low[own] = _new_codes(old.customers[name], data.customers[name])[low[own].astype(int)]
    return products, kinds, low


def without_vanished(features: Features, model: Arrays, data: PurchaseData) -> tuple[Features, Arrays]:
    """Drop the products and values that `data` lacks from features, and the own rules that name them.

    `model` has the arrays of the model that reads the features.
    """
    old, basket = features.profile_encoding, features.basket
    products, kinds, low = _find_again(features, data)
    gone = basket.first_antecedent + np.flatnonzero(np.r_[products, kinds] < 0)
    kept = ~np.isin(old.source, gone) & ~(np.isfinite(old.high) & (low < 0))
    if kept.all():
        return features, model
    sources = old.source - np.searchsorted(gone, old.source).astype(old.source.dtype)
    arrays = features.arrays | Encoding(sources[kept], old.low[kept], old.high[kept]).to_arrays("basket")
    arrays["basket.products"] = arrays["basket.products"][products >= 0]
    arrays["basket.kinds"] = arrays["basket.kinds"][kinds >= 0]
    if "own.weights" in model:
        own, numbers = Rules.from_arrays(model, "own").with_fixed_numbers(), kept.cumsum() - kept
        is_lost = np.logical_or.reduceat(~np.tile(kept, 2)[own.literals], own.starts[:-1])
        own = own.reweighted(own.weights * ~is_lost).renumbered(np.r_[numbers, numbers + kept.sum()])
        model = model | own.to_arrays("own")
    return Features(features.data, features.slots, arrays), model


def map_features(features: Features, data: PurchaseData, catalogue: np.ndarray) -> Features:
    """Return the same features over `data` and `catalogue`, with every literal keeping its number.

    Items are found again by id, and values by name or through a renaming. None may have vanished.
    """
    products, codes, low = _find_again(features, data)
    is_value, kinds = np.isfinite(features.arrays["basket.high"]), features.arrays["basket.kinds"].copy()
    assert min(np.r_[products, codes, low[is_value], 0]) == 0
    kinds[:, 1] = codes
    high = np.where(is_value, low, features.arrays["basket.high"])
    basket = {"basket.products": products, "basket.kinds": kinds, "basket.low": low, "basket.high": high}
    if features.has_tastes:
        # A new product joins the tastes that include one of its words or attributes.
        basket |= Tastes.from_literals(data, _renamed_tastes(features, data)).to_arrays()
    return Features(data, features.slots, features.arrays | basket | {"catalogue": catalogue})


def _renamed_tastes(features: Features, data: PurchaseData) -> list[Taste]:
    """Return the features' tastes, with each attribute's value under the name that it has in `data`."""
    old = features.data
    renamed = {
        Term("attribute", before, name): Term("attribute", after, name)
        for name in Traits(old.item_attributes).values
        for before, after in _renamed(old.items[name], data.items[name]).items()
    }
    return [
        replace(taste, literals={renamed.get(term, term): depth for term, depth in taste.literals.items()})
        for taste in features.basket.tastes.listed
    ]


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
