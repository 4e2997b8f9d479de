"""The Tsetlin machine as a scikit-learn estimator."""

from typing import Any, Self

import numpy as np
from sklearn.utils import check_random_state

from whyrec.tsetlin.automata import Sampler
from whyrec.tsetlin.estimator import BitClassifier, as_dense
from whyrec.tsetlin.machine import Machine, multi_class_sampler
from whyrec.tsetlin.packing import Columns, pack_rows
from whyrec.tsetlin.shapley import shapley_values


class TsetlinClassifier(BitClassifier):
    """A weighted Tsetlin machine over 0/1 features, with one bank of clauses for each class or label.

    It is a scikit-learn estimator. The environment variable `NUMBA_NUM_THREADS` limits its threads.

    Args:
        clauses: The number of clauses for each class. Half vote for the class and half against.
        threshold: The vote sum at which a row stops giving feedback.
        specificity: Higher values give longer clauses.
        epochs: The number of passes over the rows.
        random_state: The seed, as in scikit-learn.
        max_literals: A limit on a clause's length. A clause with more literals only forgets.
        max_weight: A cap on clause weights. With very noisy labels, free weights chase the noise: try 1 to 3.
        boost: Whether to always reinforce a true literal of a clause that fired rightly.

    Examples:
        >>> from whyrec.tsetlin import TsetlinClassifier
        >>> X, y = [[0, 0], [0, 1], [1, 0], [1, 1]] * 50, [0, 1, 1, 0] * 50
        >>> classifier = TsetlinClassifier(clauses=20, threshold=10, random_state=0).fit(X, y)
        >>> classifier.predict([[0, 1], [1, 1]]).tolist()
        [1, 0]
    """

    def __init__(
        self,
        clauses: int = 200,
        threshold: int = 200,
        specificity: float = 5.0,
        epochs: int = 10,
        random_state: Any = None,
        max_literals: int | None = None,
        max_weight: int | None = None,
        boost: bool = False,
    ) -> None:
        self.clauses = clauses
        self.threshold = threshold
        self.specificity = specificity
        self.epochs = epochs
        self.random_state = random_state
        self.max_literals = max_literals
        self.max_weight = max_weight
        self.boost = boost

    def fit(self, X: Any, y: Any) -> Self:
        """Train the machine.

        Args:
            X: A 0/1 matrix [rows, features], dense or sparse.
            y: One label of any kind for each row, or a 0/1 matrix [rows, labels].

        Returns:
            The fitted classifier.
        """
        optional = {name: 1 for name in ("max_literals", "max_weight") if getattr(self, name) is not None}
        self._check_settings({"clauses": 2, "threshold": 1, "epochs": 1, "specificity": 1} | optional)
        bits, labels = self._start_fit(X, y)
        bits = as_dense(bits)
        if self.multi_label_:
            sampler = _multi_label_sampler(as_dense(labels))
        else:
            sampler = multi_class_sampler(np.arange(len(labels)), labels, len(self.classes_))
        machine = Machine(
            bits.shape[1],
            int(self.clauses),
            int(self.threshold),
            self.specificity,
            int(self.max_literals or 0),
            int(self.max_weight or Machine.max_weight),
            bool(self.boost),
            seed=int(check_random_state(self.random_state).randint(2**31 - 1)),
        )
        self.rules_ = machine.fit(pack_rows(bits), sampler, range(len(self.classes_)), self.epochs)
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        """Return each class's unclipped vote sum.

        Args:
            X: A 0/1 matrix [rows, features].

        Returns:
            The sums [rows, classes]. With two classes, [rows]: the second's sum minus the first's.
        """
        columns = Columns.from_bits(as_dense(self._checked_bits(X)))
        return self._difference_if_binary(self.rules_.scores(columns).astype(np.float64))

    def shap_values(self, X: Any, background: Any) -> np.ndarray:
        """Return the exact Shapley values of `decision_function`.

        Args:
            X: The 0/1 rows to explain.
            background: The 0/1 rows to compare them with.

        Returns:
            The values [rows, features, classes], or [rows, features] for two classes. A row's values add up
            to its vote sum minus the mean vote sum of `background`.
        """
        bits, others = (as_dense(self._checked_bits(one)) for one in (X, background))
        players = np.arange(bits.shape[1])
        banks = map(self.rules_.bank, range(len(self.classes_)))
        by_class = [shapley_values(bank, bits, others, players, len(players)) for bank in banks]
        return self._difference_if_binary(np.dstack(by_class))


def _multi_label_sampler(labels: np.ndarray) -> Sampler:
    """Return a sampler that shows each bank every row, with its column of a label matrix."""

    def sampler(bank: int, stream: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        order = stream.permutation(len(labels))
        return order, labels[order, bank]

    return sampler
