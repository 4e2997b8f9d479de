"""Training the coalesced machine on baskets, and reading its clauses as tastes.

The machine meets the shop's history in order of time, so its clauses at each training window's start know
nothing of that window.

A literal is one of the 5,000 products with most buyers, a word of the name, or an attribute's value. Each
product to predict is set against one from another basket. The weights learn which products a clause leads to.
An automaton of a shown product then steps toward including its literal, if that would have helped, or away
from it. A full clause takes a new literal only by pushing its weakest one out.

A clause is pruned to its firm literals that share one theme. Its label is its products' shared words or
attribute, or else its best-known product. An update keeps the tastes and their ids, and a new product joins
those that include one of its words or attributes.
"""

import json
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from whyrec.model import Arrays
from whyrec.purchases.features.item_similarity import Term
from whyrec.purchases.features.product_links import ProductLinks
from whyrec.purchases.features.readable.tastes import Taste, Tastes, matching_items
from whyrec.purchases.models.tastes.basket_examples import BasketExamples
from whyrec.purchases.models.tastes.themes import Themes
from whyrec.tsetlin.coalesced.machine import CoalescedMachine, CoalescedSettings

_RESISTANCE, _DEPTH = 100, 16
_BATCH = 50_000
# A clause starts with a random product so deep. A literal stays in its taste only if it ends this deep.
_FIRST, _FIRM = 8, 10
_LEAST_PRODUCTS = 2
# Of two tastes that overlap so much, by Jaccard's index over their products' buyers, the firmer stays.
_OVERLAP = 0.6
# Random tastes swap products within so many places in the order of popularity.
_LIKE_POPULARITY = 50


@dataclass(frozen=True)
class TasteLimits:
    """The machine's size and threshold. With `at_random`, the tastes' products are swapped for others."""

    clauses: int
    max_literals: int
    threshold: int
    at_random: bool


class TasteLearner:
    """A coalesced machine over the products of `links`, and the words and attributes that they share."""

    def __init__(self, links: ProductLinks, limits: TasteLimits, seed: int, device: str) -> None:
        self._data, self._limits, self._rng = links.data, limits, np.random.default_rng([seed, 1])
        self.products = links.best_known
        self._literals = [Term("product", item) for item in self._data.items.index[self.products]]
        self._literals += Themes(links).literals()
        self._matches = matching_items(self._data, self._literals)
        clauses = min(limits.clauses, 2 * len(self.products))
        sizes = len(self._literals), len(self.products), clauses, limits.max_literals
        settings = CoalescedSettings(*sizes, limits.threshold, _RESISTANCE, _DEPTH, False, seed)
        self._machine = CoalescedMachine(settings, device)
        odds = np.sqrt(links.bought.sum(axis=0)[self.products], dtype=float)
        self._machine.start_with(
            self._rng.choice(len(odds), clauses, clauses > len(odds), odds / odds.sum()), _FIRST
        )
        self._seen, self._snapshots = [0], list[tuple[np.ndarray, ...]]()
        self._clause_of = np.zeros(0, int)

    def learn(self, day: int, counts: list[int]) -> None:
        """Learn from each of so many examples from before `day` in turn, and keep a snapshot after each."""
        examples = BasketExamples(self._data, day, self.products, self._matches[self.products])
        for count in counts if examples else ():
            for done in range(0, count, _BATCH):
                self._machine.learn(examples.draw(min(_BATCH, count - done), self._rng))
            self._seen.append(self._seen[-1] + count)
            self._snapshots.append(self._machine.included())

    def tastes(self, links: ProductLinks, labelled: bool) -> Tastes:
        """Return the clauses as they stand, pruned, with the most widely held first."""
        themes, included = Themes(links), np.array(self._machine.included())
        clauses, literals, depths = firm = included[:, included[2] >= _FIRM]
        clauses, literals, depths = firm[:, themes.on_theme(self._matches[:, literals], clauses, depths)]
        shape = len(self._literals), self._machine.settings.clauses
        includes = sparse.csc_array((depths.astype(np.float32), (literals, clauses)), shape)
        products, buyers = sparse.csc_array((self._matches @ includes).sign()), links.bought.sum(axis=0)
        kept = _distinct(products, buyers, np.argsort(-includes.sum(axis=0), kind="stable"))
        customers = (links.bought @ products[:, kept]).sign().sum(axis=0)
        self._clause_of = kept = kept[np.argsort(-customers, kind="stable")]
        own = [
            {self._literals[literal]: int(depth) for literal, depth in zip(literals[mine], depths[mine])}
            for mine in clauses == kept[:, None]
        ]
        products = products[:, kept].tocsr()
        if self._limits.at_random:
            products, own = self._at_random(products, buyers)
        labels = themes.labels(products) if labelled else map(str, kept)
        return Tastes([Taste(f"T{place + 1}", *one) for place, one in enumerate(zip(labels, own))], products)

    def snapshot_arrays(self) -> Arrays:
        """Return how the clauses of the latest `tastes` formed, as `explain/clauses/tastes.py` reads it."""
        if self._limits.at_random or not len(self._clause_of):
            return {}
        taste_of = np.full(self._machine.settings.clauses, -1)
        taste_of[self._clause_of] = np.arange(len(self._clause_of))
        cells = np.vstack(
            [
                np.c_[np.full(len(depths), number), taste_of[clauses], literals, depths][
                    taste_of[clauses] >= 0
                ]
                for number, (clauses, literals, depths) in enumerate(self._snapshots)
            ]
        )
        used, cells[:, 2] = np.unique(cells[:, 2], return_inverse=True)
        literals = json.dumps([self._literals[literal] for literal in used])
        return {
            "snapshots.examples": np.array(self._seen[1:]),
            "snapshots.cells": cells.astype(np.int16),
            "snapshots.literals": np.frombuffer(literals.encode(), np.uint8),
        }

    def _at_random(
        self, products: sparse.csr_array, buyers: np.ndarray
    ) -> tuple[sparse.csr_array, list[dict[Term, int]]]:
        """Swap each product for one of like popularity, and return the new products and literals."""
        order, ids = np.argsort(-buyers, kind="stable"), self._data.items.index
        swapped = np.empty(len(order), int)
        swapped[order] = order[
            np.argsort(np.arange(len(order)) // _LIKE_POPULARITY + self._rng.random(len(order)))
        ]
        products = products[swapped]
        by_taste = products.T.tolil().rows
        return products, [{Term("product", ids[item]): 1 for item in items} for items in by_taste]


def _distinct(products: sparse.csc_array, buyers: np.ndarray, order: np.ndarray) -> np.ndarray:
    """Return the clauses of `order` that have enough products, and overlap little with any kept before."""
    shared = (products.T @ (products * buyers[:, None])).toarray()
    sizes = shared.diagonal()
    overlaps = shared >= _OVERLAP * (sizes + sizes[:, None] - shared)
    kept: list[int] = []
    for clause in order[products.sum(axis=0)[order] >= _LEAST_PRODUCTS].tolist():
        if not overlaps[clause, kept].any():
            kept.append(clause)
    return np.array(kept, int)
