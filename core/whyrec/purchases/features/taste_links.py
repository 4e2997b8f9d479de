"""Which tastes lead to which items: the three kinds of `ProductLinks`, with tastes as the sources.

A taste's rule speaks only to someone who has never bought the item. So an item that is one of a taste's
products never counts toward its own link.
"""

from collections.abc import Callable

import numpy as np
from scipy import linalg, sparse

from whyrec.purchases.features.product_links import BASKET_SHRINKAGE, ProductLinks
from whyrec.purchases.features.readable.tastes import Tastes, as_strength


def _mapped(matrix: sparse.csr_array, function: Callable[[np.ndarray], np.ndarray]) -> sparse.csr_array:
    """Apply a function to a matrix's stored values."""
    return sparse.csr_array((function(matrix.data), matrix.indices, matrix.indptr), matrix.shape, np.float32)


class TasteLinks:
    """The links from `tastes` to some `items`, each [items, tastes], as of the day of `links`."""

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
