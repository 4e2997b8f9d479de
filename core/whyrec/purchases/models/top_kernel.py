"""The kernel of `shared_order.py`: it keeps a heap of a customer's best items, and stops at a bound."""

import heapq
from typing import NamedTuple

import numpy as np
from numba import njit

from whyrec.tsetlin.kernels.lanes import popcount

# Customer i has entries bounds[i]:bounds[i + 1] of the arrays that follow the bounds.
Lists = tuple[np.ndarray, np.ndarray]
ScoredLists = tuple[np.ndarray, np.ndarray, np.ndarray]


class PersonalRules(NamedTuple):
    """The shared rules whose firing, for an item that was never bought, depends on the customer.

    A set of them is a row of uint64 words. `by_item` [catalogue, words] has those that an item allows, and
    `by_count` [traits, counts, words] those that so many purchases in its category allow. `by_trait`
    [traits + 1, words] files each under one trait that it reads, or last. `codes` [catalogue, traits] has the
    items' categories, which are below `most_values`, or -1.
    """

    weights: np.ndarray
    by_item: np.ndarray
    by_count: np.ndarray
    by_trait: np.ndarray
    codes: np.ndarray
    most_values: int


@njit(nogil=True, cache=True)
def _total(weights: np.ndarray, word: int, bits: np.uint64) -> float:
    """Sum the weights of the rules in one word of a set."""
    total = 0.0
    while bits:
        rest = bits & (bits - np.uint64(1))
        total += weights[64 * word + np.int64(popcount((bits ^ rest) - np.uint64(1)))]
        bits = rest
    return total


@njit(nogil=True, cache=True)
def find_top(
    k: int,
    base: np.ndarray,
    order: np.ndarray,
    rules: PersonalRules,
    by_customer: np.ndarray,
    categories: Lists,
    owned: ScoredLists,
    reached: ScoredLists,
    barred: Lists,
    allowed: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the places and scores [customers, k] of each customer's best items. A tie goes to the first.

    `order` has the `allowed` places by falling `base`. `by_customer` has the personal rules that each
    customer allows, and `categories` the codes [traits, purchases] of what they bought. `owned` has their own
    places with the shared rules' scores, and `reached` has places with the points of their own rules.
    """
    weights, by_item, by_count, by_trait, codes, most_values = rules
    traits, levels, words = by_count.shape
    places, scores = np.zeros((len(by_customer), k), np.int64), np.full((len(by_customer), k), -np.inf)
    gains, points, seen_by = np.maximum(weights, 0.0), np.zeros(len(base)), np.full(len(base), -1)
    # The last column is for the code -1, and stays 0.
    counts = np.zeros((traits, most_values + 1), np.int64)
    for customer in range(len(by_customer)):
        bought = categories[1][:, categories[0][customer] : categories[0][customer + 1]]
        # The most that personal rules can add to any item's base.
        slack = 0.0
        for trait in range(traits + 1):
            highest = 0
            if trait < traits:
                for code in bought[trait]:
                    if code >= 0:
                        counts[trait, code] = min(counts[trait, code] + 1, levels - 1)
                        highest = max(highest, counts[trait, code])
            most = 0.0
            for count in range(highest + 1):
                gain = 0.0
                for word in range(words):
                    bits = by_customer[customer, word] & by_trait[trait, word]
                    gain += _total(
                        gains, word, bits & by_count[trait, count, word] if trait < traits else bits
                    )
                most = max(most, gain)
            slack += most

        for entry in range(barred[0][customer], barred[0][customer + 1]):
            seen_by[barred[1][entry]] = customer
        first_owned, first_reached = owned[0][customer], reached[0][customer]
        owned_count = owned[0][customer + 1] - first_owned
        listed = owned_count + reached[0][customer + 1] - first_reached
        for entry in range(first_reached, reached[0][customer + 1]):
            points[reached[1][entry]] = reached[2][entry]

        # The worst of the best so far is first, as (score, -place).
        heap = [(-np.inf, 0)] * k
        for step in range(listed + len(order)):
            if step < owned_count:
                place = owned[1][first_owned + step]
            elif step < listed:
                place = reached[1][first_reached + step - owned_count]
            else:
                place = order[step - listed]
                if (base[place] + slack, -place) < heap[0]:
                    break
            if seen_by[place] == customer or not allowed[place]:
                continue
            seen_by[place] = customer
            if step < owned_count:
                score = owned[2][first_owned + step] + points[place]
            else:
                score = base[place] + points[place]
                if score + slack < heap[0][0]:
                    continue
                for word in range(words):
                    bits = by_customer[customer, word] & by_item[place, word]
                    for trait in range(traits):
                        bits &= by_count[trait, counts[trait, codes[place, trait]], word]
                    score += _total(weights, word, bits)
            if (score, -place) > heap[0]:
                heapq.heapreplace(heap, (score, -place))
        for rank in range(k - 1, -1, -1):
            scores[customer, rank], negated = heapq.heappop(heap)
            places[customer, rank] = -negated

        for entry in range(first_reached, reached[0][customer + 1]):
            points[reached[1][entry]] = 0
        for trait in range(traits):
            for code in bought[trait]:
                counts[trait, code] = 0
    return places, scores
