"""scikit-learn's own checks of an estimator."""

import numpy as np
from scipy import sparse
from sklearn.utils.estimator_checks import parametrize_with_checks

from whyrec.tsetlin import CoalescedTsetlinClassifier, TsetlinClassifier
from whyrec.tsetlin import estimator as base

MACHINES = [
    TsetlinClassifier(clauses=20, threshold=15, epochs=15, random_state=0),
    CoalescedTsetlinClassifier(clauses=20, threshold=50, resistance=1, epochs=60, random_state=0),
]
NOT_BITS = "It fits on real numbers, which are refused on purpose. The next test runs it on bits."
REFUSED = """
    classifier_data_not_an_array classifiers_classes
    classifiers_multilabel_output_format_decision_function classifiers_multilabel_output_format_predict
    classifiers_multilabel_output_format_predict_proba classifiers_multilabel_representation_invariance
    classifiers_one_label classifiers_regression_target classifiers_train dict_unchanged
    dont_overwrite_parameters dtype_object estimator_sparse_array estimator_sparse_matrix
    estimator_sparse_tag estimators_dtypes estimators_fit_returns_self estimators_nan_inf
    estimators_overwrite_params estimators_pickle f_contiguous_array_estimator fit2d_1feature
    fit2d_1sample fit2d_predict1d fit_check_is_fitted fit_idempotent fit_score_takes_y
    methods_sample_order_invariance methods_subset_invariance n_features_in n_features_in_after_fitting
    pipeline_consistency positive_only_tag_during_fit readonly_memmap_input supervised_y_2d
"""


@parametrize_with_checks(
    MACHINES, expected_failed_checks=lambda _: {f"check_{name}": NOT_BITS for name in REFUSED.split()}
)
def test_the_classifier_as_it_is(estimator, check):
    check(estimator)


@parametrize_with_checks(MACHINES)
def test_the_classifier_when_the_checks_numbers_are_read_as_bits(estimator, check, monkeypatch):
    as_bits = base._as_bits

    def thresholded(table, name):
        dense = table.toarray() if sparse.issparse(table) else np.asarray(table)
        return as_bits(dense > 0 if name == "X" else table, name)

    monkeypatch.setattr(base, "_as_bits", thresholded)
    check(estimator)
