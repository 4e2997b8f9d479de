"""Testing the items' own rules on customers' purchases, without building their profiles.

A literal has a default: its truth for someone who has bought nothing, and of whom nothing holds. A customer
is the few literals that they flip. Each rule is filed under a literal that is false by default, its trigger,
so a customer's purchases lead straight to the rules that can fire.
"""

from functools import cached_property

import numpy as np
from numba import njit
from scipy import sparse

from whyrec.purchases.features.encoding import Encoding
from whyrec.purchases.features.histories import Histories
from whyrec.purchases.features.readable.basket import RECENT_DAYS, THRESHOLDS, Basket
from whyrec.purchases.features.readable.tastes import LEVELS
from whyrec.tsetlin.rules import Rules


class BasketRules:
    """The banks `own` over a basket's `encoding`. `bank_of` has each catalogue place's bank, or -1."""

    def __init__(self, own: Rules, bank_of: np.ndarray, basket: Basket, encoding: Encoding) -> None:
        self.own, self.bank_of, self.basket = own, bank_of, basket
        self._size = size = len(encoding)
        self._first = basket.feature(0, RECENT_DAYS, size)
        self._first_taste = size - LEVELS * basket.taste_count
        self._attributes = encoding.only(np.arange(self._first))
        # Everyone flips the last literal, which triggers the rules that have no other trigger.
        self._defaults = np.zeros(2 * size + 1, bool)
        self._defaults[self._first : self._first_taste] = self._defaults[size + self._first_taste : -1] = True
        self._clauses = own.starts.astype(np.int64), own.literals.astype(np.int64)

    @cached_property
    def places(self) -> np.ndarray:
        """The catalogue place of the item that owns each rule."""
        owners = np.flatnonzero(self.bank_of >= 0)
        return owners[np.argsort(self.bank_of[owners])].repeat(np.diff(self.own.banks))

    @cached_property
    def _filed(self) -> tuple[np.ndarray, ...]:
        """Each trigger's first rule, then the rules' bounds, literals, places and weights, by trigger."""
        own, (starts, literals), always = self.own, self._clauses, 2 * self._size
        count, can_trigger = len(own.weights), ~self._defaults[literals]
        triggers = np.full(count, always)
        triggers[np.arange(count).repeat(np.diff(starts))[can_trigger]] = literals[can_trigger]
        order = np.argsort(triggers, kind="stable")
        clauses = sparse.csr_array((np.ones(len(literals), bool), literals, starts), (count, always))
        firsts = np.searchsorted(triggers[order], np.arange(always + 2))
        return firsts, *as_lists(clauses[order]), self.places[order], own.weights[order]

    def points(self, histories: Histories, wanted: np.ndarray) -> sparse.csr_array:
        """Return the points of fired rules, [customers, catalogue], for the places in the mask `wanted`."""
        bounds, flips = self._flips(histories)
        reach = np.diff(np.r_[0, np.diff(self._filed[0])[flips].cumsum()][bounds])
        room = int(reach.clip(None, np.count_nonzero(wanted & (self.bank_of >= 0))).sum())
        found = _add_up(bounds, flips, self._defaults.copy(), *self._filed, wanted, room)
        return sparse.csr_array(found, (len(histories), len(wanted)))

    def fired(
        self, histories: Histories, rows: np.ndarray, places: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the pair and the clause of each rule that fires. The pairs' `rows` ascend."""
        banks = self.bank_of[places]
        sizes = np.where(banks >= 0, np.diff(self.own.banks)[banks], 0)
        pairs = np.arange(len(rows)).repeat(sizes)
        clauses = np.arange(sizes.sum()) + (self.own.banks[banks] - sizes.cumsum() + sizes)[pairs]
        asked = np.r_[0, sizes.cumsum()][np.searchsorted(rows, np.arange(len(histories) + 1))]
        fires = _test(*self._flips(histories), self._defaults.copy(), *self._clauses, asked, clauses)
        return pairs[fires], clauses[fires]

    def _flips(self, histories: Histories) -> tuple[np.ndarray, np.ndarray]:
        """Return the bounds of each customer's flipped literals, and those literals."""
        rows, count, size = np.arange(len(histories)), len(histories), self._size
        bits = self._attributes.bits(histories.attributes.T)
        known = np.arange(self._first) + size * ~bits
        parts = [(rows, np.full(count, 2 * size)), (rows.repeat(self._first), known.ravel())]
        for offset, purchases in enumerate((histories.within(RECENT_DAYS), histories)):
            customers, antecedents = self.basket.bought(purchases).tocoo().coords
            features = self._first + len(THRESHOLDS) * antecedents + offset
            parts += [(customers, features), (customers, features + size)]
        counts = self.basket.tastes.counts(histories).tocoo()
        for level in range(LEVELS):
            customers, tastes = (part[counts.data > level] for part in counts.coords)
            features = self._first_taste + LEVELS * tastes + level
            parts += [(customers, features), (customers, features + size)]
        customers, literals = map(np.concatenate, zip(*parts))
        order = np.argsort(customers, kind="stable")
        return np.searchsorted(customers[order], np.arange(count + 1)), literals[order]

    @staticmethod
    def warm_up() -> None:
        bounds, none, mask = np.zeros(1, np.int64), np.zeros(0, np.int64), np.zeros(0, bool)
        _add_up(bounds, none, mask, bounds, bounds, none, none, np.zeros(0, np.float32), mask, 0)
        _test(bounds, none, mask, bounds, none, bounds, none)


def as_lists(matrix: sparse.csr_array) -> tuple[np.ndarray, np.ndarray]:
    """Return the bounds of a matrix's rows and its entries' columns, in the type that kernels take."""
    return matrix.indptr.astype(np.int64, copy=False), matrix.indices.astype(np.int64, copy=False)


@njit(inline="always")
def _flip(holds: np.ndarray, literals: np.ndarray) -> None:
    for literal in literals:
        holds[literal] = not holds[literal]


@njit(nogil=True, cache=True)
def _add_up(
    bounds: np.ndarray,
    flips: np.ndarray,
    holds: np.ndarray,
    filed_from: np.ndarray,
    starts: np.ndarray,
    literals: np.ndarray,
    places: np.ndarray,
    weights: np.ndarray,
    wanted: np.ndarray,
    room: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Sum the weights of the fired rules by customer and place, as the three arrays of a CSR matrix."""
    points, reached, ends = np.zeros(room, np.float32), np.empty(room, np.int64), np.zeros_like(bounds)
    entry_of, filled = np.full(len(wanted), -1), 0
    for customer in range(len(bounds) - 1):
        flipped, first = flips[bounds[customer] : bounds[customer + 1]], filled
        _flip(holds, flipped)
        for trigger in flipped:
            for rule in range(filed_from[trigger], filed_from[trigger + 1]):
                place = places[rule]
                fires = wanted[place]
                for index in range(starts[rule], starts[rule + 1]):
                    fires &= holds[literals[index]]
                if fires:
                    if entry_of[place] < first:
                        entry_of[place], reached[filled] = filled, place
                        filled += 1
                    points[entry_of[place]] += weights[rule]
        _flip(holds, flipped)
        ends[customer + 1] = filled
    return points[:filled], reached[:filled], ends


@njit(nogil=True, cache=True)
def _test(
    bounds: np.ndarray,
    flips: np.ndarray,
    holds: np.ndarray,
    starts: np.ndarray,
    literals: np.ndarray,
    asked: np.ndarray,
    clauses: np.ndarray,
) -> np.ndarray:
    """Return a mask of the `clauses` that fire. Customer i is asked clauses[asked[i]:asked[i + 1]]."""
    fires = np.ones(len(clauses), np.bool_)
    for customer in range(len(bounds) - 1):
        flipped = flips[bounds[customer] : bounds[customer + 1]]
        _flip(holds, flipped)
        for test in range(asked[customer], asked[customer + 1]):
            for index in range(starts[clauses[test]], starts[clauses[test] + 1]):
                fires[test] &= holds[literals[index]]
        _flip(holds, flipped)
    return fires
