"""An item's own rules that name traits: who its buyers are, and what kinds of thing they have bought.

They are found in what the other rules get wrong. A rule is kept only if each half of the customers bears it
out on its own.
"""

import numpy as np
from scipy import sparse

from whyrec.purchases.features.examples import Examples
from whyrec.purchases.features.readable.basket import THRESHOLDS
from whyrec.purchases.features.readable.threshold_features import NEVER
from whyrec.tsetlin.selection.forward_selection import Weights

# Imagined purchases that went as expected, which shrink a rule that rests on few.
_PRIOR = 20.0


def rules(
    examples: Examples, wins: np.ndarray, expected: np.ndarray, deviations: float
) -> dict[int, Weights]:
    """For each place, at most one rule about the customer and one about their purchases.

    `wins` and `expected` are [pairs]. In each half a rule's buyers must be so many `deviations` too many.
    """
    pairs, shape = examples.pairs, examples.bought.shape
    halves = np.concatenate([window.customers for window in examples.windows])[pairs.rows] % 2
    banks: dict[int, Weights] = {}
    for literals, holds in (_about_customers(examples), _about_purchases(examples)):
        if not len(literals):
            continue
        counted, due = np.zeros((2, 2, len(literals), shape[1]), np.float32)
        for half in range(2):
            where = pairs.rows[halves == half], pairs.places[halves == half]
            won, hoped = (
                sparse.csr_array((values[halves == half], where), shape) for values in (wins, expected)
            )
            counted[half] = (holds.T @ won).toarray()
            # An item that sells more than expected to everyone has no audience of its own.
            due[half] = (holds.T @ hoped).toarray() * (won.sum(axis=0) + 1) / (hoped.sum(axis=0) + 1)
        surest = ((counted - due) / np.sqrt(due + 1)).min(axis=0)
        weights = np.log((counted.sum(axis=0) + _PRIOR) / (due.sum(axis=0) + _PRIOR))
        for place in np.flatnonzero(surest.max(axis=0) > deviations).tolist():
            best = surest[:, place].argmax()
            banks.setdefault(place, {})[int(literals[best]),] = float(weights[best, place])
    return banks


def _about_customers(examples: Examples) -> tuple[np.ndarray, sparse.csr_array]:
    """Some literals, and 0/1 [rows, literals] for where each holds."""
    features = examples.features
    size = len(features.profile_encoding)
    own = features.profile_encoding.only(np.arange(size - len(THRESHOLDS) * features.basket.things))
    bits = np.vstack([own.bits(examples.histories(window).attributes.T) for window in examples.windows])
    is_number = np.isinf(own.high)
    literals = np.r_[np.arange(len(own)), size + np.flatnonzero(is_number)]
    return literals, sparse.csr_array(np.hstack([bits, ~bits[:, is_number]])).astype(np.float32)


def _about_purchases(examples: Examples) -> tuple[np.ndarray, sparse.csr_array]:
    basket, size = examples.features.basket, len(examples.features.profile_encoding)
    kinds = np.arange(len(basket.products), basket.things)
    bought = [basket.bought(examples.histories(window))[:, kinds] for window in examples.windows]
    return np.array([size + basket.feature(kind, NEVER, size) for kind in kinds.tolist()]), sparse.vstack(
        bought, "csr"
    )
