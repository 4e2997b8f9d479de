"""The Tsetlin machine as a scikit-learn estimator."""

from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from whyrec.errors import DataError, SettingError
from whyrec.tsetlin.automata import Sampler
from whyrec.tsetlin.machine import Machine, multi_class_sampler
from whyrec.tsetlin.packing import Columns, pack_rows
from whyrec.tsetlin.shapley import shapley_values


def _as_bits(table: Any, name: str) -> np.ndarray:
    """Convert a 0/1 table to a dense bool array, or raise an error that calls it `name`."""
    table = table.toarray() if sparse.issparse(table) else np.asarray(table)
    if table.dtype == bool:
        return table
    bits = table == 1
    if np.count_nonzero(table) != np.count_nonzero(bits):
        value = table[~bits & (table != 0)].tolist()[0]
        raise DataError(f"{name} must hold only 0 and 1, but holds {value!r}. Binarise it first.")
    return bits


class TsetlinClassifier(ClassifierMixin, BaseEstimator):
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

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        tags.input_tags.sparse = True
        return tags

    def fit(self, X: Any, y: Any) -> Self:
        """Train the machine.

        Args:
            X: A 0/1 matrix [rows, features], dense or sparse.
            y: One label of any kind for each row, or a 0/1 matrix [rows, labels].

        Returns:
            The fitted classifier.
        """
        self._check_settings()
        X, y = validate_data(self, X, y, accept_sparse=True, multi_output=True)
        bits = _as_bits(X, "X")
        self.multi_label_ = y.ndim == 2 and y.shape[1] > 1
        if self.multi_label_:
            sampler = self._multi_label_sampler(_as_bits(y, "A label matrix"))
        else:
            sampler = self._multi_class_sampler(y)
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
        columns = Columns.from_bits(self._checked_bits(X))
        return self._difference_if_binary(self.rules_.scores(columns).astype(np.float64))

    def predict(self, X: Any) -> np.ndarray:
        """Return the class with the most votes for each row.

        Args:
            X: A 0/1 matrix [rows, features].

        Returns:
            A label for each row, or a 0/1 matrix [rows, labels] if it was fitted on one.
        """
        sums = self.decision_function(X)
        if self.multi_label_:
            return (sums > 0).astype(int)
        return self.classes_[(sums > 0).astype(int) if sums.ndim == 1 else sums.argmax(axis=1)]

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
        players = np.arange(bits.shape[1])
        banks = map(self.rules_.bank, range(len(self.classes_)))
        by_class = [shapley_values(bank, bits, others, players, len(players)) for bank in banks]
        return self._difference_if_binary(np.dstack(by_class))

    def _difference_if_binary(self, by_class: np.ndarray) -> np.ndarray:
        binary = len(self.classes_) == 2 and not self.multi_label_
        return by_class[..., 1] - by_class[..., 0] if binary else by_class

    def _checked_bits(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return _as_bits(validate_data(self, X, accept_sparse=True, reset=False), "X")

    def _multi_class_sampler(self, y: np.ndarray) -> Sampler:
        """Set `classes_` from one label for each row, and return the sampler to train with."""
        y = column_or_1d(y, warn=True)
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        return multi_class_sampler(np.arange(len(labels)), labels, len(self.classes_))

    def _multi_label_sampler(self, labels: np.ndarray) -> Sampler:
        """Set `classes_` from a label matrix, and return a sampler that shows each bank every row."""
        self.classes_ = np.arange(labels.shape[1])

        def sampler(bank: int, stream: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
            order = stream.permutation(len(labels))
            return order, labels[order, bank]

        return sampler

    def _check_settings(self) -> None:
        floors = {"clauses": 2, "threshold": 1, "epochs": 1, "specificity": 1}
        floors |= {name: 1 for name in ("max_literals", "max_weight") if getattr(self, name) is not None}
        for name, floor in floors.items():
            value = getattr(self, name)
            kind, noun = (Real, "number") if name == "specificity" else (Integral, "whole number")
            if not isinstance(value, kind) or not floor <= float(value) <= 1e9:
                raise SettingError(f"{name} must be a {noun} from {floor} to a billion, not {value!r}.")
