"""What the two scikit-learn estimators share: checking 0/1 input and settings, and predicting."""

from numbers import Integral, Real
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from whyrec.errors import DataError, SettingError


def _as_bits(table: Any, name: str) -> Any:
    """Convert a 0/1 table to bool, as a CSR array if it is sparse, or raise an error that calls it `name`."""
    if sparse.issparse(table):
        table = sparse.csr_array(table, copy=True)
        table.sum_duplicates()
        table.eliminate_zeros()
        return sparse.csr_array((_as_bits(table.data, name), table.indices, table.indptr), table.shape)
    if table.dtype == bool:
        return table
    bits = table == 1
    if np.count_nonzero(table) != np.count_nonzero(bits):
        value = table[~bits & (table != 0)].tolist()[0]
        raise DataError(f"{name} must hold only 0 and 1, but holds {value!r}. Binarise it first.")
    return bits


def as_dense(table: Any) -> np.ndarray:
    return table.toarray() if sparse.issparse(table) else table


class BitClassifier(ClassifierMixin, BaseEstimator):
    """A classifier over 0/1 features, for one label a row or a matrix of labels."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        tags.input_tags.sparse = True
        return tags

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

    def _start_fit(self, X: Any, y: Any) -> tuple[Any, Any]:
        """Set `classes_`, and return the bits of `X` with each row's class number, or the label matrix."""
        X, y = validate_data(self, X, y, accept_sparse=True, multi_output=True)
        bits = _as_bits(X, "X")
        self.multi_label_ = y.ndim == 2 and y.shape[1] > 1
        if self.multi_label_:
            self.classes_ = np.arange(y.shape[1])
            return bits, _as_bits(y, "A label matrix")
        y = column_or_1d(as_dense(y), warn=True)
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        return bits, labels

    def _difference_if_binary(self, by_class: np.ndarray) -> np.ndarray:
        binary = len(self.classes_) == 2 and not self.multi_label_
        return by_class[..., 1] - by_class[..., 0] if binary else by_class

    def _checked_bits(self, X: Any) -> Any:
        check_is_fitted(self)
        return _as_bits(validate_data(self, X, accept_sparse=True, reset=False), "X")

    def _check_settings(self, floors: dict[str, int], most: int = 10**9) -> None:
        """Raise unless each of these settings lies between its floor and `most`."""
        for name, floor in floors.items():
            value = getattr(self, name)
            kind, noun = (Real, "number") if name == "specificity" else (Integral, "whole number")
            if not isinstance(value, kind) or not floor <= float(value) <= most:
                raise SettingError(f"{name} must be a {noun} from {floor} to {most:,}, not {value!r}.")
