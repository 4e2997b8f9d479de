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
from whyrec.tsetlin.automata import Lesson
from whyrec.tsetlin.machine import Machine, multi_class_lesson
from whyrec.tsetlin.packing import Columns, pack_rows
from whyrec.tsetlin.shapley import shapley_values


def _as_bits(table: Any, name: str) -> np.ndarray:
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

    clauses: clauses for each class; half vote for it and half against.
    threshold: the vote sum at which a row stops teaching.
    specificity: higher values give longer clauses.
    max_literals: a clause with more literals than this only forgets.
    max_weight: a cap on clause weights. With noisy labels, free weights chase the noise: try 1 to 3.
    boost: always reinforce a true literal of a clause that fired rightly.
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
        """`y` holds one label of any kind for each row, or is a 0/1 matrix [rows, labels]."""
        self._check_settings()
        X, y = validate_data(self, X, y, accept_sparse=True, multi_output=True)
        bits = _as_bits(X, "X")
        self.multi_label_ = y.ndim == 2 and y.shape[1] > 1
        lesson = self._multi_label(_as_bits(y, "A label matrix")) if self.multi_label_ else self._classes(y)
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
        self.rules_ = machine.fit(pack_rows(bits), lesson, range(len(self.classes_)), self.epochs)
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        """Unclipped vote sums [rows, classes]. With two classes, [rows]: the second's minus the first's."""
        columns = Columns.of(self._read(X))
        return self._contrast(self.rules_.scores(columns).astype(np.float64))

    def predict(self, X: Any) -> np.ndarray:
        sums = self.decision_function(X)
        if self.multi_label_:
            return (sums > 0).astype(int)
        return self.classes_[(sums > 0).astype(int) if sums.ndim == 1 else sums.argmax(axis=1)]

    def shap_values(self, X: Any, background: Any) -> np.ndarray:
        """Exact values for `decision_function`: [rows, features, classes], or [rows, features] for two.

        For each row they add up to its sum minus the mean sum of the `background` rows.
        """
        bits, others = self._read(X), self._read(background)
        players = np.arange(bits.shape[1])
        banks = map(self.rules_.bank, range(len(self.classes_)))
        return self._contrast(
            np.dstack([shapley_values(b, bits, others, players, len(players)) for b in banks])
        )

    def _contrast(self, by_class: np.ndarray) -> np.ndarray:
        binary = len(self.classes_) == 2 and not self.multi_label_
        return by_class[..., 1] - by_class[..., 0] if binary else by_class

    def _read(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return _as_bits(validate_data(self, X, accept_sparse=True, reset=False), "X")

    def _classes(self, y: np.ndarray) -> Lesson:
        y = column_or_1d(y, warn=True)
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        return multi_class_lesson(np.arange(len(labels)), labels, len(self.classes_))

    def _multi_label(self, labels: np.ndarray) -> Lesson:
        self.classes_ = np.arange(labels.shape[1])

        def lesson(bank: int, stream: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
            order = stream.permutation(len(labels))
            return order, labels[order, bank]

        return lesson

    def _check_settings(self) -> None:
        floors = {"clauses": 2, "threshold": 1, "epochs": 1, "specificity": 1}
        floors |= {name: 1 for name in ("max_literals", "max_weight") if getattr(self, name) is not None}
        for name, floor in floors.items():
            value = getattr(self, name)
            kind, noun = (Real, "number") if name == "specificity" else (Integral, "whole number")
            if not isinstance(value, kind) or not floor <= float(value) <= 1e9:
                raise SettingError(f"{name} must be a {noun} from {floor} to a billion, not {value!r}.")
