"""Learning an item's own rules about attributes: who its buyers are, and which categories they bought.

They are found in the residuals of the other rules. A rule is kept only if each half of the customers confirms
it separately.
"""

import numpy as np
from scipy import sparse

from whyrec.purchases.features.examples import Examples
from whyrec.purchases.features.readable.basket import THRESHOLDS
from whyrec.purchases.features.readable.threshold_features import NEVER
from whyrec.purchases.models.points.training_lists import TrainingPairs
from whyrec.tsetlin.selection.forward_selection import Weights

# Pseudo-counts added to actual and expected purchases, which shrink a rule that rests on few.
_PRIOR = 20.0


def learn_rules(
    examples: Examples, pairs: TrainingPairs, expected: np.ndarray, deviations: float
) -> dict[int, Weights]:
    """Learn at most two rules for each place: one about the customer, and one about their purchases.

    `expected` is the purchases expected of each pair. In each half of the customers, those who meet a rule
    must buy the item so many standard `deviations` more than expected. Its weight is the log of actual over
    expected purchases.
    """
    # An item that was never bought has no audience to find.
    places = np.unique(pairs.places[pairs.labels])
    kept = np.isin(pairs.places, places)
    rows, columns = pairs.rows[kept], np.searchsorted(places, pairs.places[kept])
    actual, expected = pairs.labels[kept].astype(float), expected[kept]
    shape = examples.bought.shape[0], len(places)
    halves = np.concatenate([window.customers for window in examples.windows])[rows] % 2
    banks: dict[int, Weights] = {}
    for literals, holds in (_customer_literals(examples), _category_literals(examples)):
        if not len(literals):
            continue
        observed, due = np.zeros((2, 2, len(literals), shape[1]), np.float32)
        for half in range(2):
            where = rows[halves == half], columns[halves == half]
            bought = sparse.csr_array((actual[halves == half], where), shape)
            predicted = sparse.csr_array((expected[halves == half], where), shape)
            observed[half] = (holds.T @ bought).toarray()
            # An item that sells more than expected to everyone has no audience of its own.
            among_holders = (holds.T @ predicted).toarray()
            due[half] = among_holders * (bought.sum(axis=0) + 1) / (predicted.sum(axis=0) + 1)
        z_scores = ((observed - due) / np.sqrt(due + 1)).min(axis=0)
        weights = np.log((observed.sum(axis=0) + _PRIOR) / (due.sum(axis=0) + _PRIOR))
        for column in np.flatnonzero(z_scores.max(axis=0) > deviations).tolist():
            best = z_scores[:, column].argmax()
            banks.setdefault(int(places[column]), {})[int(literals[best]),] = float(weights[best, column])
    return banks


def _customer_literals(examples: Examples) -> tuple[np.ndarray, sparse.csr_array]:
    """Return the literals about a customer's attributes, and 0/1 [rows, literals] for where they hold."""
    features = examples.features
    size = len(features.profile_encoding)
    own = features.profile_encoding.only(np.arange(size - len(THRESHOLDS) * features.basket.antecedent_count))
    bits = np.vstack([own.bits(examples.histories(window).attributes.T) for window in examples.windows])
    is_number = np.isinf(own.high)
    literals = np.r_[np.arange(len(own)), size + np.flatnonzero(is_number)]
    return literals, sparse.csr_array(np.hstack([bits, ~bits[:, is_number]])).astype(np.float32)


def _category_literals(examples: Examples) -> tuple[np.ndarray, sparse.csr_array]:
    """Return the literals "has bought this category", and 0/1 [rows, literals] for where they hold."""
    basket, size = examples.features.basket, len(examples.features.profile_encoding)
    categories = np.arange(len(basket.products), basket.antecedent_count)
    bought = [basket.bought(examples.histories(window))[:, categories] for window in examples.windows]
    literals = [size + basket.feature(category, NEVER, size) for category in categories.tolist()]
    return np.array(literals), sparse.vstack(bought, "csr")
