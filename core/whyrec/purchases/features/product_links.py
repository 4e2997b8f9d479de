"""Which products, and which tastes, lead to which items, from the purchases before a day.

A *source* is one of the products with the most recent buyers, and a *target* is an item that may get rules of
its own. Three kinds of link join them: EASE weights, shared baskets, and likeness of name and attributes.

Likeness is the cosine of TF-IDF vectors. A *new arrival* is one of the last unsold rows of the items table.
"""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from scipy import linalg, sparse

from whyrec.data.purchase_data import PurchaseData
from whyrec.purchases.features.item_similarity import text_vectors
from whyrec.purchases.features.readable.tastes import Tastes, as_strength
from whyrec.purchases.features.shop_sales import ease_weights

_SOURCES = 1500
_TARGETS = 5000
_ARRIVALS = 1000
HALF_LIFE = 180
_BASKET_DAYS, BASKET_SHRINKAGE = 120, 10
_LOOK_ALIKES = 5


class ProductLinks:
    """The links among a dataset's items as they stood before `day`. Items are positions in the dataset."""

    def __init__(self, data: PurchaseData, day: int) -> None:
        self.data, self.day = data, day

    @cached_property
    def bought(self) -> sparse.csc_array:
        """Whether each customer bought each item, [customers, items], fading as the purchases age."""
        data, before = self.data, self.data.day_of < self.day
        weights = 0.5 ** ((self.day - data.day_of[before]).astype(np.float32) / HALF_LIFE)
        where = data.customer_of[before], data.item_of[before]
        bought = sparse.csc_array((weights, where), (data.customers_before(self.day), len(data.items)))
        bought.data = bought.data.clip(max=1)
        return bought

    @cached_property
    def _by_buyers(self) -> np.ndarray:
        """The items that have sold, with the most recent buyers first."""
        buyers = self.bought.sum(axis=0)
        return np.argsort(-buyers, kind="stable")[: np.count_nonzero(buyers)]

    @property
    def sources(self) -> np.ndarray:
        return self._by_buyers[:_SOURCES]

    @property
    def best_known(self) -> np.ndarray:
        """The items with enough buyers to tell what goes with them."""
        return self._by_buyers[:_TARGETS]

    @cached_property
    def arrivals(self) -> np.ndarray:
        """The new arrivals: the last so many rows of the items table that have never sold."""
        return np.setdiff1d(np.arange(self.data.listed), self._by_buyers)[-_ARRIVALS:]

    def targets(self, catalogue: np.ndarray) -> np.ndarray:
        """Return the places in a catalogue that get rules of their own: best sellers and new arrivals."""
        return np.flatnonzero(np.isin(catalogue, np.r_[self.best_known, self.arrivals]))

    def products(self, catalogue: np.ndarray) -> np.ndarray:
        """Return every item that the own rules of a catalogue may name: the sources, and then the targets."""
        return np.r_[self.sources, np.setdiff1d(catalogue[self.targets(catalogue)], self.sources)]

    def same_buyers(self, items: np.ndarray, ridge: float) -> np.ndarray:
        """Return the EASE weight from each source to each of `items`, [items, sources]."""
        return ease_weights(self.bought, self.sources, items, max(ridge, 1e-6))

    @cached_property
    def baskets(self) -> sparse.csc_array:
        """The recent baskets, 0/1 [baskets, items]."""
        data = self.data
        recent = (data.day_of < self.day) & (data.day_of >= self.day - _BASKET_DAYS)
        opens = data.opens_basket(recent)
        where = opens.cumsum() - 1, data.item_of[recent]
        return sparse.csc_array((np.ones(len(opens), np.float32), where), (opens.sum(), len(data.items)))

    def same_basket(self, items: np.ndarray) -> np.ndarray:
        """Return the shrunk cosine of `items` with the sources over recent baskets, [items, sources]."""
        baskets = self.baskets
        sizes = np.sqrt(baskets.sum(axis=0))
        together = (baskets[:, items].T @ baskets[:, self.sources]).toarray()
        return self._without_self(
            together / (np.outer(sizes[items], sizes[self.sources]) + BASKET_SHRINKAGE), items
        )

    def vectors(self, items: np.ndarray) -> sparse.csr_array:
        """Return the text vectors of the items known so far, and of any more up to the last of `items`."""
        return text_vectors(self.data, max(self.data.items_known_before(self.day), items.max(initial=0) + 1))

    def likeness(self, items: np.ndarray) -> np.ndarray:
        """Return how like each source each of `items` is, [items, sources], from 0 to 1."""
        vectors = self.vectors(items)
        return self._without_self((vectors[items] @ vectors[self.sources].T).toarray(), items)

    def sales_of_look_alikes(self, items: np.ndarray) -> np.ndarray:
        """Return, for each of `items`, the log of 14 days' sales of the sources most like it, by likeness."""
        alike, likeness = strongest_links(self.likeness(items), _LOOK_ALIKES)
        sold = np.log1p(self.data.sales(self.day - 14, self.day)[self.sources])
        return (likeness * sold[alike]).sum(axis=1) / _LOOK_ALIKES

    @cached_property
    def _source_of(self) -> np.ndarray:
        """Each item's position among the sources, or -1."""
        positions = np.full(len(self.data.items), -1)
        positions[self.sources] = np.arange(len(self.sources))
        return positions

    def _without_self(self, links: np.ndarray, items: np.ndarray) -> np.ndarray:
        """Zero each item's link to itself."""
        rows = np.flatnonzero(self._source_of[items] >= 0)
        links[rows, self._source_of[items[rows]]] = 0
        return links


def strongest_links(links: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the columns of each row's `count` largest values, and those values, none below 0.

    Of equal links, that to the source with more buyers is taken.
    """
    count = min(count, links.shape[1])
    keys = np.arange(links.shape[1], dtype=np.float32) * np.float32(1e-7) - links
    best = np.argpartition(keys, count - 1, axis=1)[:, :count] if count else np.zeros((len(links), 0), int)
    return best, np.take_along_axis(links, best, 1).clip(0)


def _mapped(matrix: sparse.csr_array, function: Callable[[np.ndarray], np.ndarray]) -> sparse.csr_array:
    """Apply a function to a matrix's stored values."""
    return sparse.csr_array((function(matrix.data), matrix.indices, matrix.indptr), matrix.shape, np.float32)


class TasteLinks:
    """The links from `tastes` to some `items`, each [items, tastes], as of the day of `links`.

    A taste's rule speaks only to someone who has never bought the item. So an item that is one of a taste's
    products never counts toward its own link.
    """

    def __init__(self, links: ProductLinks, tastes: Tastes, items: np.ndarray) -> None:
        self._links, self._products, self._items = links, tastes.products, items
        self._is_member = tastes.products[items].toarray() > 0

    def same_buyers(self, ridge: float) -> np.ndarray:
        """Return the weights of a ridge regression from each customer's tastes to their buying an item."""
        bought = self._links.bought
        counts = sparse.csr_array(bought.sign() @ self._products)
        strengths = _mapped(counts, as_strength)
        gram = (strengths.T @ strengths).toarray() + max(ridge, 1e-6) * np.eye(counts.shape[1])
        together = self._without_self(bought, counts, as_strength)
        return together @ linalg.inv(gram, assume_a="pos").astype(np.float32)

    def same_basket(self) -> np.ndarray:
        """Return the shrunk cosine of each item with each taste, over recent baskets."""
        baskets = self._links.baskets
        counts = sparse.csr_array(baskets @ self._products)
        sizes = np.outer(baskets.sum(axis=0)[self._items], counts.sign().sum(axis=0))
        return self._without_self(baskets, counts, np.sign) / (np.sqrt(sizes) + BASKET_SHRINKAGE)

    def likeness(self, same_buyers: np.ndarray) -> np.ndarray:
        """Return each item's mean likeness to each taste's other products.

        It is 0 unless the item is one of them, or `same_buyers` bears out that the taste leads to it.
        """
        vectors = self._links.vectors(self._items)
        products, own = self._products[: vectors.shape[0]], vectors[self._items]
        totals = (own @ (vectors.T @ products)).toarray() - self._is_member * own.power(2).sum(axis=1)[
            :, None
        ]
        means = totals / (products.sum(axis=0) - self._is_member).clip(1)
        return means * (self._is_member | (same_buyers > 0))

    def _without_self(
        self, rows: sparse.csc_array, counts: sparse.csr_array, function: Callable[[np.ndarray], np.ndarray]
    ) -> np.ndarray:
        """Sum a function of each taste's count over the `rows` that hold an item, leaving that item out."""
        holding = rows[:, self._items].T
        whole = (holding @ _mapped(counts, function)).toarray()
        members = np.flatnonzero(self._is_member.any(axis=1))
        own_part = holding[members] @ _mapped(counts, lambda count: function(count) - function(count - 1))
        whole[members] -= own_part.toarray() * self._is_member[members]
        return whole
