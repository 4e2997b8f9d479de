"""The machine's examples: a basket, split at random into products that are shown and others to predict."""

import numpy as np
from numba import njit
from scipy import sparse

from whyrec.data.purchase_data import PurchaseData
from whyrec.purchases.features.product_links import HALF_LIFE
from whyrec.purchases.features.readable.basket_rules import as_lists
from whyrec.tsetlin.coalesced.machine import Batch

_MOST_SHOWN, _MOST_TARGETS = 12, 6


class BasketExamples:
    """Draws examples from the baskets before `day`, as far as they hold some `products`.

    `literals` is 0/1 [products, literals]. A basket is drawn more often the newer and larger it is.
    """

    def __init__(
        self, data: PurchaseData, day: int, products: np.ndarray, literals: sparse.csr_array
    ) -> None:
        number_of = np.full(len(data.items), -1, np.int32)
        number_of[products] = np.arange(len(products))
        rows = np.flatnonzero((data.day_of < day) & (number_of[data.item_of] >= 0))
        firsts = np.flatnonzero(data.opens_basket(rows))
        self._bounds, self._products = np.r_[firsts, len(rows)], number_of[data.item_of[rows]]
        sizes = np.diff(self._bounds)
        self._odds = (sizes > 1) * np.sqrt(sizes) * 0.5 ** ((day - data.day_of[rows[firsts]]) / HALF_LIFE)
        self._literals = *as_lists(literals), literals.shape[1], int(np.diff(literals.indptr).max())

    def __bool__(self) -> bool:
        """Return whether any basket holds two products."""
        return bool(self._odds.any())

    def draw(self, count: int, rng: np.random.Generator) -> Batch:
        times = rng.multinomial(count, self._odds / self._odds.sum())
        baskets = rng.permutation(np.arange(len(times)).repeat(times))
        return Batch(*_split_baskets(self._bounds, self._products, baskets, *self._literals, rng))

    @staticmethod
    def warm_up() -> None:
        bounds, products, rng = np.array([0, 2]), np.zeros(2, np.int32), np.random.default_rng(0)
        _split_baskets(bounds, products, bounds[:0], bounds, bounds, 1, 1, rng)


@njit(nogil=True, cache=True)
def _split_baskets(
    bounds: np.ndarray,
    products: np.ndarray,
    baskets: np.ndarray,
    literal_bounds: np.ndarray,
    literals: np.ndarray,
    literal_count: int,
    most_literals: int,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Return the arrays of a `Batch`, with an example for each of `baskets`. It shuffles their `products`.

    A third of a basket are targets. Each is followed by a negative from another of these baskets, so that
    selling well is of no help in telling the two apart. No product has more than `most_literals`.
    """
    count = len(baskets)
    row_bounds, target_bounds = np.zeros(count + 1, np.int64), np.zeros(count + 1, np.int64)
    features = np.empty(count * _MOST_SHOWN * most_literals, np.int32)
    outputs, last_row = np.empty(2 * count * _MOST_TARGETS, np.int32), np.full(literal_count, -1)
    shown = taught = 0
    for row, basket in enumerate(baskets):
        first, last = bounds[basket], bounds[basket + 1]
        targets = min(_MOST_TARGETS, max(1, (last - first) // 3))
        for index in range(first, min(last, first + targets + _MOST_SHOWN)):
            drawn = index + int(rng.random() * (last - index))
            product, products[drawn] = products[drawn], products[index]
            products[index] = product
            if index < first + targets:
                other = baskets[int(rng.random() * count)]
                negative = products[bounds[other] + int(rng.random() * (bounds[other + 1] - bounds[other]))]
                outputs[taught], outputs[taught + 1] = product, negative
                taught += 2
                continue
            for place in range(literal_bounds[product], literal_bounds[product + 1]):
                if last_row[literals[place]] != row:
                    last_row[literals[place]], features[shown] = row, literals[place]
                    shown += 1
        row_bounds[row + 1], target_bounds[row + 1] = shown, taught
    signs = np.ones(taught, np.int8)
    signs[1::2] = -1
    return row_bounds, features[:shown], target_bounds, outputs[:taught], signs
