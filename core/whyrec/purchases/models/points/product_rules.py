"""Learning an item's own rules that name products: "they bought X", for the few that go with it most.

The products are those with the largest EASE weights toward the item, among the 1,000 with the most buyers. By
default an item has 5 rules about the last 90 days, and in `tsetlin` 10 more for a customer who is new to it.

A rule's weight is its strength, which comes from EASE, times a scale that all rules of its kind share. The
scales are fitted out of fold: each training pair is scored by rules that were learned before its window, and
from the other half of the customers.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from whyrec.purchases.features.examples import Examples
from whyrec.purchases.features.inputs import Features
from whyrec.purchases.features.readable.basket import THRESHOLDS
from whyrec.purchases.features.readable.threshold_features import NEVER
from whyrec.purchases.features.shop_sales import ShopSales
from whyrec.tsetlin.rules import Rules
from whyrec.tsetlin.selection.forward_selection import Weights

_FOLDS = 2
# Items beyond these have too few buyers to tell what goes with them.
_MOST_ITEMS = 5000


@dataclass(frozen=True)
class ProductRuleKind:
    """A kind of product rule: up to `count` for each item, about a purchase within `days` (or NEVER).

    Those that are `only_new` fire only for a customer who has never bought the item itself.
    """

    count: int
    days: int
    only_new: bool

    @property
    def shrinkage(self) -> float:
        """The share of their fitted scale that these rules keep.

        At full weight, many rules for a first purchase fire together and lift new items over repeats.
        """
        return 0.5 if self.only_new else 1.0


def _strengths(
    shop_sales: ShopSales,
    places: np.ndarray,
    kinds: Sequence[ProductRuleKind],
    ridge: float,
    customers: np.ndarray | slice,
) -> list[sparse.csr_array]:
    """Return, for each kind, a sparse [sources, catalogue] of the strengths of each place's best rules."""
    most = min(max(kind.count for kind in kinds), len(shop_sales.sources))
    sources = np.zeros((most, len(shop_sales.catalogue)), np.int64)
    weights = np.zeros(sources.shape)
    for some, found in shop_sales.ease(places, ridge, customers):
        best = np.argpartition(-found, most - 1, axis=0)[:most]
        order = np.argsort(-np.take_along_axis(found, best, 0), axis=0, kind="stable")
        sources[:, some] = np.take_along_axis(best, order, 0)
        weights[:, some] = np.take_along_axis(found, sources[:, some], 0).clip(0)

    rates = _buyer_shares(shop_sales)
    strengths, shape = [], (len(shop_sales.sources), len(shop_sales.catalogue))
    for kind in kinds:
        values = np.log1p(weights[: kind.count] / rates) if kind.only_new else weights[: kind.count]
        ranks, columns = values.nonzero()
        entries = values[ranks, columns], (sources[ranks, columns], columns)
        strengths.append(sparse.csr_array(entries, shape))
    return strengths


def _buyer_shares(shop_sales: ShopSales) -> np.ndarray:
    """Return the smoothed share of customers who have bought each catalogue item.

    A first purchase is rare, so its rules count by how far they multiply this share.
    """
    customers = shop_sales.data.customers_before(shop_sales.day)
    return 0.01 + shop_sales.buyers[shop_sales.catalogue] / max(1, customers)


def _sales_of_named_products(features: Features, day: int) -> ShopSales:
    """Return the shop's sales before `day`, with the products that the run's rules can name as sources."""
    shop_sales, products = features.shop_sales(day), features.basket.products
    same = np.array_equal(shop_sales.sources, products)
    return shop_sales if same else ShopSales(features.data, features.catalogue, day, products)


def refit_weights(
    features: Features,
    day: int,
    own: Rules,
    places: np.ndarray,
    kinds: Sequence[ProductRuleKind],
    scales: np.ndarray,
    ridge: float,
) -> np.ndarray:
    """Return the weight that each clause of `own`, the banks of `places`, gets from sales before `day`.

    It is NaN for a clause that names no product.
    """
    shop_sales, basket = _sales_of_named_products(features, day), features.basket
    first = 2 * len(features.profile_encoding) - len(THRESHOLDS) * basket.antecedent_count
    source, threshold = np.divmod(own.literals[own.starts[:-1]].astype(int) - first, len(THRESHOLDS))
    place, strength = places.repeat(np.diff(own.banks)), np.full(len(source), np.nan)
    for some, found in shop_sales.ease(places, ridge):
        column = np.full(len(features.catalogue), -1)
        column[some] = np.arange(len(some))
        named = (source >= 0) & (source < len(basket.products)) & (column[place] >= 0)
        strength[named] = found[source[named], column[place[named]]].clip(0)
    weights = 0 * strength
    for kind, scale in zip(kinds, scales):
        values = np.log1p(strength / _buyer_shares(shop_sales)[place]) if kind.only_new else strength
        weights += scale * values * (threshold == (kind.days == NEVER))
    return weights


def places_with_rules(examples: Examples) -> np.ndarray:
    """Return the catalogue places that get product rules: the best sellers, up to a limit."""
    return np.arange(min(len(examples.features.catalogue), _MOST_ITEMS))


def out_of_fold_signals(examples: Examples, kinds: Sequence[ProductRuleKind], ridge: float) -> np.ndarray:
    """Return the summed strength of the product rules that fire for each training pair, out of fold.

    The result is float32 [kinds, pairs].
    """
    features, pairs = examples.features, examples.pairs
    places = places_with_rules(examples)
    found, first = np.zeros((len(kinds), len(pairs.rows)), np.float32), 0
    if not kinds:
        return found
    for window in examples.windows:
        shop_sales, histories = features.shop_sales(window.start), examples.histories(window)
        in_window = np.arange(*np.searchsorted(pairs.rows, [first, first + len(histories)]))
        folds = np.arange(features.data.customers_before(window.start)) % _FOLDS
        item_count = len(features.data.items)
        bought = [histories.within(kind.days).matrix(item_count)[:, shop_sales.sources] for kind in kinds]
        for fold in range(_FOLDS):
            others = np.flatnonzero(folds != fold)
            strengths = _strengths(shop_sales, places, kinds, ridge * (1 - 1 / _FOLDS), others)
            scored = in_window[folds[window.customers[pairs.rows[in_window] - first]] == fold]
            rows = pairs.rows[scored] - first
            for signal, sources, strength in zip(found, bought, strengths):
                signal[scored] = _product_entries(sources, strength, rows, pairs.places[scored])
        first += len(histories)
    is_new = pairs.facts[features.facts.rows["bought"]] == 0
    for signal, kind in zip(found, kinds):
        if kind.only_new:
            signal *= is_new
    return found


def _product_entries(
    left: sparse.csr_array, right: sparse.csr_array, rows: np.ndarray, columns: np.ndarray
) -> np.ndarray:
    """Return (left @ right)[rows, columns], for a 0/1 `left` and a `right` with few entries in a column."""
    needed, row_of = np.unique(rows, return_inverse=True)
    terms = right.T.tocsr()[columns]
    pairs = np.arange(len(rows)).repeat(np.diff(terms.indptr))
    holds = left[needed].astype(bool).toarray()[row_of[pairs], terms.indices]
    return np.bincount(pairs[holds], terms.data[holds], len(rows))


def learn_rules(
    features: Features,
    day: int,
    places: np.ndarray,
    kinds: Sequence[ProductRuleKind],
    scales: np.ndarray,
    ridge: float,
) -> dict[int, Weights]:
    """Learn each place's product rules from all customers' purchases before `day`.

    A rule's weight is its strength times the scale of its kind.
    """
    banks: dict[int, Weights] = {int(place): {} for place in places}
    if not kinds:
        return banks
    shop_sales = _sales_of_named_products(features, day)
    basket, size = features.basket, len(features.profile_encoding)
    strengths = _strengths(shop_sales, places, kinds, ridge, slice(None))
    for kind, scale, strength in zip(kinds, scales, strengths):
        table = strength.tocoo()
        for source, place, value in zip(*table.coords, table.data):
            literals = [size + basket.feature(source, kind.days, size)]
            itself = shop_sales.source_of[features.catalogue[place]]
            if kind.only_new and itself >= 0:
                literals.append(basket.feature(itself, NEVER, size))
            bank = banks[place]
            bank[tuple(literals)] = bank.get(tuple(literals), 0) + scale * value
    return banks
