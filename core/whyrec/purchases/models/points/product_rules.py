"""An item's own rules that name products: "they bought X", for the few that go with it most.

The products come from EASE. What such a rule is worth is measured out of fold: each training pair is scored
by rules that were learned before its window, and from the other half of the customers.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from whyrec.purchases.features.examples import Examples
from whyrec.purchases.features.inputs import Features
from whyrec.purchases.features.readable.basket import LATELY, THRESHOLDS
from whyrec.purchases.features.readable.threshold_features import NEVER
from whyrec.purchases.features.shop_sales import ShopSales
from whyrec.tsetlin.rules import Rules
from whyrec.tsetlin.selection.forward_selection import Weights

_FOLDS = 2
# Items beyond these have too few buyers to tell what goes with them.
_MOST_OWNERS = 5000


@dataclass(frozen=True)
class Form:
    """Up to `count` rules about a purchase within `days`. `only_new` ones are for a first purchase."""

    count: int
    days: int
    only_new: bool

    @property
    def trust(self) -> float:
        """The share of their fitted weight that they keep.

        At full weight, many rules for a first purchase fire together and lift new items over repeats.
        """
        return 0.5 if self.only_new else 1.0


def _strengths(
    shop_sales: ShopSales,
    places: np.ndarray,
    forms: Sequence[Form],
    ridge: float,
    customers: np.ndarray | slice,
) -> list[sparse.csr_array]:
    """For each form, [sources, catalogue]: how strongly each of a place's rules should count."""
    most = min(max(form.count for form in forms), len(shop_sales.sources))
    sources = np.zeros((most, len(shop_sales.catalogue)), np.int64)
    weights = np.zeros(sources.shape)
    for some, found in shop_sales.ease(places, ridge, customers):
        best = np.argpartition(-found, most - 1, axis=0)[:most]
        order = np.argsort(-np.take_along_axis(found, best, 0), axis=0, kind="stable")
        sources[:, some] = np.take_along_axis(best, order, 0)
        weights[:, some] = np.take_along_axis(found, sources[:, some], 0).clip(0)

    rates = _rates(shop_sales)
    strengths, shape = [], (len(shop_sales.sources), len(shop_sales.catalogue))
    for form in forms:
        values = np.log1p(weights[: form.count] / rates) if form.only_new else weights[: form.count]
        rules, owners = values.nonzero()
        strengths.append(sparse.csr_array((values[rules, owners], (sources[rules, owners], owners)), shape))
    return strengths


def _rates(shop_sales: ShopSales) -> np.ndarray:
    """A first purchase is rare, so its rules count by how far they multiply the share who buy the item."""
    return 0.01 + shop_sales.buyers[shop_sales.catalogue] / max(
        1, shop_sales.data.customers_before(shop_sales.day)
    )


def _market(features: Features, day: int) -> ShopSales:
    """Its sources are the products that the run's rules can name."""
    shop_sales, products = features.shop_sales(day), features.basket.products
    same = np.array_equal(shop_sales.sources, products)
    return shop_sales if same else ShopSales(features.data, features.catalogue, day, products)


def weights_again(
    features: Features,
    day: int,
    own: Rules,
    places: np.ndarray,
    forms: Sequence[Form],
    scales: np.ndarray,
    ridge: float,
) -> np.ndarray:
    """What each clause of the banks for `places` would now weigh. It is NaN for one that names no product."""
    shop_sales, basket = _market(features, day), features.basket
    first = 2 * len(features.profile_encoding) - len(THRESHOLDS) * basket.things
    source, threshold = np.divmod(own.literals[own.starts[:-1]].astype(int) - first, len(THRESHOLDS))
    place, strength = places.repeat(np.diff(own.banks)), np.full(len(source), np.nan)
    for some, found in shop_sales.ease(places, ridge):
        column = np.full(len(features.catalogue), -1)
        column[some] = np.arange(len(some))
        named = (source >= 0) & (source < len(basket.products)) & (column[place] >= 0)
        strength[named] = found[source[named], column[place[named]]].clip(0)
    weights = 0 * strength
    for form, scale in zip(forms, scales):
        values = np.log1p(strength / _rates(shop_sales)[place]) if form.only_new else strength
        weights += scale * values * (threshold == (form.days == NEVER))
    return weights


def owners(examples: Examples) -> np.ndarray:
    return np.arange(min(len(examples.features.catalogue), _MOST_OWNERS))


def signals(examples: Examples, forms: Sequence[Form], ridge: float) -> np.ndarray:
    """float32 [forms, pairs]: the summed strength of each pair's rules that fire."""
    features, pairs = examples.features, examples.pairs
    found, first = np.zeros((len(forms), len(pairs.rows)), np.float32), 0
    if not forms:
        return found
    for window in examples.windows:
        shop_sales, histories = features.shop_sales(window.start), examples.histories(window)
        in_window = np.arange(*np.searchsorted(pairs.rows, [first, first + len(histories)]))
        folds = np.arange(features.data.customers_before(window.start)) % _FOLDS
        bought = [
            histories.within(form.days).matrix(len(features.data.items))[:, shop_sales.sources]
            for form in forms
        ]
        for fold in range(_FOLDS):
            others = np.flatnonzero(folds != fold)
            strengths = _strengths(shop_sales, owners(examples), forms, ridge * (1 - 1 / _FOLDS), others)
            scored = in_window[folds[window.customers[pairs.rows[in_window] - first]] == fold]
            for signal, sources, strength in zip(found, bought, strengths):
                signal[scored] = _entries(sources, strength, pairs.rows[scored] - first, pairs.places[scored])
        first += len(histories)
    is_new = pairs.facts[features.facts.rows["bought"]] == 0
    for signal, form in zip(found, forms):
        if form.only_new:
            signal *= is_new
    return found


def _entries(
    left: sparse.csr_array, right: sparse.csr_array, rows: np.ndarray, columns: np.ndarray
) -> np.ndarray:
    """Some entries of left @ right, where `left` is 0/1 and a column of `right` has few entries."""
    needed, row_of = np.unique(rows, return_inverse=True)
    terms = right.T.tocsr()[columns]
    pairs = np.arange(len(rows)).repeat(np.diff(terms.indptr))
    holds = left[needed].astype(bool).toarray()[row_of[pairs], terms.indices]
    return np.bincount(pairs[holds], terms.data[holds], len(rows))


def rules(
    features: Features, day: int, places: np.ndarray, forms: Sequence[Form], scales: np.ndarray, ridge: float
) -> dict[int, Weights]:
    """Each place's rules, learned from all customers before `day`. A weight is a strength times its scale."""
    banks: dict[int, Weights] = {int(place): {} for place in places}
    if not forms:
        return banks
    shop_sales, basket, size = _market(features, day), features.basket, len(features.profile_encoding)
    strengths = _strengths(shop_sales, places, forms, ridge, slice(None))
    for form, scale, strength in zip(forms, scales, strengths):
        table = strength.tocoo()
        for source, place, value in zip(*table.coords, table.data):
            literals = [size + basket.feature(source, form.days, size)]
            itself = shop_sales.source_of[features.catalogue[place]]
            if form.only_new and itself >= 0:
                literals.append(basket.feature(itself, NEVER, size))
            bank = banks[place]
            bank[tuple(literals)] = bank.get(tuple(literals), 0) + scale * value
    return banks


def lately(count: int) -> Form:
    return Form(count, LATELY, only_new=False)


def ever(count: int, only_new: bool) -> Form:
    return Form(count, NEVER, only_new)
