"""A run's tastes. A taste is a clause of the form "bought any of these products", with a label."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from whyrec.data.purchase_data import PurchaseData
from whyrec.errors import unknown
from whyrec.model import Arrays
from whyrec.purchases.features.histories import Histories
from whyrec.purchases.features.item_similarity import Term, item_terms
from whyrec.purchases.features.readable.threshold_features import Count

# A rule asks how many of a taste's products a customer has bought: 1, 2, or this many or more.
LEVELS = 3


@dataclass(frozen=True)
class Taste:
    """One taste. `literals` has each automaton's depth, from 1 to 127, or 0 if a user added the literal."""

    id: str
    label: str
    literals: dict[Term, int]


@dataclass(frozen=True, kw_only=True)
class TasteCount(Count):
    """How many different products of one taste a customer has bought."""

    taste: Taste


@dataclass(frozen=True)
class Tastes:
    """Some tastes, with their `products` as 0/1 [dataset items, tastes]."""

    listed: Sequence[Taste]
    products: sparse.csr_array

    @classmethod
    def from_literals(cls, data: PurchaseData, listed: Sequence[Taste]) -> "Tastes":
        """Find each taste's products in a dataset, which may have gained or lost some since training."""
        literals = [literal for taste in listed for literal in taste.literals]
        bounds = np.cumsum([0, *(len(taste.literals) for taste in listed)])
        includes = np.ones(len(literals), np.float32), np.arange(len(literals)), bounds
        found = matching_items(data, literals) @ sparse.csc_array(includes, (len(literals), len(listed)))
        return cls(listed, sparse.csr_array(found.sign()))

    @classmethod
    def from_arrays(cls, arrays: Arrays, items: int) -> "Tastes":
        """Read a run's tastes, of which it may have none. Its dataset has so many `items`."""
        if "tastes.listed" not in arrays:
            return cls([], sparse.csr_array((items, 0), dtype=np.float32))
        listed = [
            Taste(name, label, {Term(*term): depth for term, depth in literals})
            for name, label, literals in json.loads(arrays["tastes.listed"].tobytes())
        ]
        where = arrays["tastes.items"], arrays["tastes.owners"]
        return cls(
            listed, sparse.csr_array((np.ones(len(where[0]), np.float32), where), (items, len(listed)))
        )

    def to_arrays(self) -> Arrays:
        listed = json.dumps([(one.id, one.label, list(one.literals.items())) for one in self.listed])
        items, owners = (part.astype(np.int32) for part in self.products.nonzero())
        return {
            "tastes.listed": np.frombuffer(listed.encode(), np.uint8),
            "tastes.items": items,
            "tastes.owners": owners,
        }

    def __len__(self) -> int:
        return len(self.listed)

    def position(self, name: str) -> int:
        """Return the position of the taste with this id."""
        if name not in self._positions:
            raise unknown("taste", name, self._positions)
        return self._positions[name]

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {taste.id: position for position, taste in enumerate(self.listed)}

    def of_item(self, item: int) -> np.ndarray:
        """Return the positions of the tastes that have an item among their products."""
        return self.products.indices[self.products.indptr[item] : self.products.indptr[item + 1]]

    def counts(self, histories: Histories) -> sparse.csr_array:
        """Return how many of each taste's products each customer has bought, [customers, tastes]."""
        return histories.matrix(self.products.shape[0]) @ self.products

    def with_product(self, taste: int, item: int, name: str, included: bool) -> "Tastes":
        """Return the same tastes, with the item of this position and id put into one of them or taken out."""
        listed, literal = list(self.listed), Term("product", name)
        literals = {
            term: depth for term, depth in listed[taste].literals.items() if included or term != literal
        }
        listed[taste] = replace(listed[taste], literals={literal: 0} | literals if included else literals)
        change = np.array([included - self.products[item, taste]], np.float32)
        return Tastes(
            listed, self.products + sparse.csr_array((change, ([item], [taste])), self.products.shape)
        )

    @cached_property
    def attributes(self) -> list[TasteCount]:
        return [_count_attribute(taste) for taste in self.listed]


def _count_attribute(taste: Taste) -> TasteCount:
    what = f"of the “{taste.label}” products"
    return TasteCount(
        f"Taste: {taste.label}",
        "taste",
        f"they bought {{}} {what}",
        unit=" products",
        none=f"they bought none {what}",
        some=f"they bought some {what}",
        key=taste.id,
        topic="taste",
        thresholds=tuple(range(1, LEVELS + 1)),
        better="more",
        taste=taste,
    )


def matching_items(data: PurchaseData, literals: Sequence[Term]) -> sparse.csr_array:
    """Return the items that each literal picks out, 0/1 [dataset items, literals]."""
    (has, terms), items = item_terms(data), len(data.items)
    places = {term: items + place for place, term in enumerate(terms)}
    as_products = data.items.index.get_indexer([literal.value for literal in literals])
    columns = [
        product if literal.kind == "product" else places.get(literal, -1)
        for literal, product in zip(literals, as_products)
    ]
    # The last column is for a literal that the dataset does not have.
    every = sparse.hstack([sparse.eye_array(items), has, sparse.csr_array((items, 1))], "csc", np.float32)
    return every[:, np.array(columns, int)].tocsr()


def as_strength(counts: np.ndarray) -> np.ndarray:
    """Turn counts of a taste's products into how strongly it speaks. A further product adds less."""
    return np.sqrt(counts.clip(0, LEVELS))
