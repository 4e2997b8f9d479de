"""The coalesced machine as a scikit-learn estimator."""

from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.utils import check_random_state

from whyrec.tsetlin.coalesced.machine import Batch, CoalescedMachine, CoalescedSettings
from whyrec.tsetlin.estimator import BitClassifier, as_dense
from whyrec.tsetlin.rules import Rules
from whyrec.tsetlin.shapley import shapley_values

# Automata start so far from inclusion that a feature of no use rarely wanders in. Rare or weak features do
# not get there either. So if too small a share of the clauses form, training starts again from nearer.
_DEPTHS, _ENOUGH_CLAUSES = (56, 8), 0.25
_LEAST_ROWS, _LEAST_EPOCHS = 200_000, 5
# A row of a label matrix teaches all of so few labels. Of more, it teaches its own and so many others.
_FEW_LABELS = 16
_BATCH_ROWS = 50_000
# The most scores from which the labels' intercepts are found.
_INTERCEPT_SCORES = 10_000_000


class CoalescedTsetlinClassifier(BitClassifier):
    """A coalesced Tsetlin machine for sparse 0/1 features: one pool of clauses, shared by all outputs.

    A clause holds if a row has any of its few features, such as "bought any of these products". Each clause
    has a whole weight for each class or label. A row's cost follows its own features and labels, not the
    number of columns. To let a clause ask that a feature is absent, add its negation as a column.

    Args:
        clauses: The number of clauses in the pool.
        threshold: The vote sum at which a row stops giving feedback.
        max_literals: The most features in a clause.
        resistance: The feedback at which a clause's automata are sure to move. More gives steadier clauses,
            and needs more rows or epochs.
        epochs: The number of passes over the rows. The default sees 200,000 rows, in 5 passes or more.
        random_state: The seed, as in scikit-learn.

    Attributes:
        clauses_: Each clause's features, with the most firmly included first. A clause may have none.
        weights_: The weights [classes, clauses].
        intercept_: Each class's votes when no clause holds.

    Examples:
        >>> from whyrec.tsetlin import CoalescedTsetlinClassifier
        >>> X, y = [[1, 0, 0], [0, 1, 0], [0, 0, 1]] * 50, ["tea", "tea", "cake"] * 50
        >>> CoalescedTsetlinClassifier(clauses=20, random_state=0).fit(X, y).predict([[0, 1, 0]]).tolist()
        ['tea']
    """

    def __init__(
        self,
        clauses: int = 400,
        threshold: int = 1000,
        max_literals: int = 12,
        resistance: int = 100,
        epochs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.clauses = clauses
        self.threshold = threshold
        self.max_literals = max_literals
        self.resistance = resistance
        self.epochs = epochs
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Train the machine.

        Args:
            X: A 0/1 matrix [rows, features], sparse or dense.
            y: One label of any kind for each row, or a 0/1 matrix [rows, labels], sparse or dense.

        Returns:
            The fitted classifier.
        """
        self._check_settings({"clauses": 1, "max_literals": 1, "resistance": 1}, most=65_535)
        self._check_settings({"threshold": 1} | ({} if self.epochs is None else {"epochs": 1}))
        bits, labels = self._start_fit(X, y)
        bits, labels = sparse.csr_array(bits), sparse.csr_array(labels) if self.multi_label_ else labels
        seed = int(check_random_state(self.random_state).randint(2**31 - 1))
        limit = int(min(self.max_literals, bits.shape[1]))
        sizes = bits.shape[1], len(self.classes_), int(self.clauses), limit
        numbers = *sizes, int(self.threshold), int(self.resistance)
        rng, count = np.random.default_rng([seed, 1]), bits.shape[0]
        epochs = self.epochs or max(_LEAST_EPOCHS, _LEAST_ROWS // count)
        order = rng.permuted(np.tile(np.arange(count, dtype=np.int32), (epochs, 1)), axis=1).ravel()
        for depth in _DEPTHS:
            machine = CoalescedMachine(CoalescedSettings(*numbers, depth, True, seed))
            for rows in np.array_split(order, 1 + len(order) // _BATCH_ROWS):
                machine.learn(Batch.from_matrices(bits[rows], self._draw_targets(labels[rows], rng)))
            if np.mean(machine.members[:, 0] >= 0) >= _ENOUGH_CLAUSES:
                break

        clauses, features, _ = machine.included()
        self.clauses_ = np.split(features, np.searchsorted(clauses, np.arange(1, self.clauses)))
        self.weights_, self.intercept_ = machine.weights, machine.bias.astype(float)
        if self.multi_label_ and len(self.classes_) > _FEW_LABELS:
            rows = rng.permutation(count)[: 1 + _INTERCEPT_SCORES // len(self.classes_)]
            self._match_label_counts(bits[rows], labels[rows].sum(axis=0))
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        """Return each class's unclipped vote sum.

        Args:
            X: A 0/1 matrix [rows, features].

        Returns:
            The sums [rows, classes]. With two classes, [rows]: the second's sum minus the first's.
        """
        return self._difference_if_binary(self._votes(self._checked_bits(X)))

    def shap_values(self, X: Any, background: Any) -> np.ndarray:
        """Return the exact Shapley values of `decision_function`.

        Args:
            X: The 0/1 rows to explain.
            background: The 0/1 rows to compare them with.

        Returns:
            The values [rows, features, classes], or [rows, features] for two classes. A row's values add up
            to its vote sum minus the mean vote sum of `background`.
        """
        bits, others = self._checked_bits(X), self._checked_bits(background)
        values = np.zeros((*bits.shape, len(self.classes_)))
        for features, weights in zip(self.clauses_, self.weights_.T):
            if size := len(features):
                # "Any of them" is 1 minus "none of them", which is a conjunction.
                none = Rules.from_lists([{tuple(range(size, 2 * size)): -1}], size)
                own, theirs = as_dense(bits[:, features]), as_dense(others[:, features])
                values[:, features] += (
                    shapley_values(none, own, theirs, np.arange(size), size)[..., None] * weights
                )
        return self._difference_if_binary(values)

    def _votes(self, bits: Any) -> np.ndarray:
        """Return the vote sums [rows, classes]."""
        features, bounds = np.concatenate(self.clauses_), np.r_[0, np.cumsum(list(map(len, self.clauses_)))]
        includes = sparse.csc_array(
            (np.ones(len(features)), features, bounds), (bits.shape[1], len(bounds) - 1)
        )
        return (sparse.csr_array(bits) @ includes).sign() @ self.weights_.T + self.intercept_

    def _draw_targets(self, labels: Any, rng: np.random.Generator) -> sparse.csr_array:
        """Return what some rows teach, [rows, classes]: 1 for their own labels, and -1 for some others."""
        count, classes = labels.shape[0], len(self.classes_)
        if not self.multi_label_:
            other = (labels + rng.integers(1, max(2, classes), count)) % classes
            pairs = np.tile([1, -1], count), np.c_[labels, other].ravel(), 2 * np.arange(count + 1)
            return sparse.csr_array(pairs, (count, classes))
        if classes <= _FEW_LABELS:
            return sparse.csr_array(2 * labels.toarray() - 1)
        bounds = _FEW_LABELS * np.arange(count + 1) + labels.indptr
        drawn = np.ones(bounds[-1], bool), rng.integers(classes, size=bounds[-1]), bounds
        taught = sparse.csr_array(drawn, labels.shape) + labels
        return 2 * labels.astype(np.int8) - taught.astype(np.int8)

    def _match_label_counts(self, bits: sparse.csr_array, counts: np.ndarray) -> None:
        """Move the intercepts so that each label is predicted about as often as these rows have it.

        Training saw only a sample of the rows without a label, which overrates it.
        """
        votes = -np.sort(-self._votes(bits), axis=0)
        votes = np.vstack([votes[0] + 1, votes, votes[-1] - 1])
        columns = np.arange(len(counts))
        self.intercept_ -= (votes[counts, columns] + votes[counts + 1, columns]) / 2
