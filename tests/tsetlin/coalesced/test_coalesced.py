import numpy as np
import pytest
import shap
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.datasets import load_digits
from sklearn.metrics import f1_score

from tests.support.twins import assert_coalesced_matches_twin
from whyrec import DataError, SettingError
from whyrec.tsetlin import CoalescedTsetlinClassifier


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.integers(1, 70), st.integers(1, 4), st.integers(1, 40), st.booleans(), st.integers(0, 99))
def test_the_kernel_gives_the_bits_of_its_numpy_twin(clauses, literals, threshold, signed, seed):
    assert_coalesced_matches_twin(clauses, literals, threshold, signed, seed)


def planted(rows, seed):
    """Twelve tastes of five products among 2,000. Each leads to three of 60 labels."""
    rng = np.random.default_rng(seed)
    tastes = np.random.default_rng(0).permutation(2000)[:60].reshape(12, 5)
    has = rng.random((rows, 12)) < 0.15
    X = rng.random((rows, 2000)) < 0.003
    X[:, tastes.ravel()] = False
    row, taste = has.nonzero()
    X[row, tastes[taste, rng.integers(5, size=len(row))]] = True
    Y = np.c_[has.repeat(3, axis=1), np.zeros((rows, 24), bool)] ^ (rng.random((rows, 60)) < 0.002)
    return sparse.csr_array(X), sparse.csr_array(Y), tastes


def test_planted_tastes_are_recovered():
    X, Y, tastes = planted(4000, 1)
    model = CoalescedTsetlinClassifier(clauses=100, random_state=0).fit(X, Y)
    for number, taste in enumerate(tastes):
        assert set(model.clauses_[model.weights_[3 * number].argmax()][:5]) == set(taste)
    X, Y, _ = planted(1000, 2)
    assert f1_score(Y.toarray()[:, :36], model.predict(X)[:, :36], average="micro") > 0.95


def test_it_learns_from_features_that_are_each_seen_too_rarely_for_deep_automata():
    rng = np.random.default_rng(0)
    y = rng.integers(4, size=3000)
    X = sparse.csr_array((np.ones(3000), (np.arange(3000), 25 * y + rng.integers(25, size=3000))))
    model = CoalescedTsetlinClassifier(epochs=20, random_state=0).fit(X[:2500], y[:2500])
    assert model.score(X[2500:], y[2500:]) > 0.9


def test_it_reads_digits_and_gives_the_same_model_for_sparse_and_dense_rows():
    X, y = load_digits(return_X_y=True)
    order = np.random.default_rng(0).permutation(len(y))
    X, y = X[order] > 7, y[order]
    dense = CoalescedTsetlinClassifier(random_state=0).fit(X[:1200], y[:1200])
    same = CoalescedTsetlinClassifier(random_state=0).fit(sparse.coo_matrix(X[:1200]), y[:1200])
    assert dense.score(X[1200:], y[1200:]) > 0.92
    assert np.array_equal(dense.decision_function(X), same.decision_function(sparse.csc_array(X)))
    assert max(map(len, dense.clauses_)) <= 12


def test_shapley_values_are_those_of_shaps_exact_explainer():
    rng = np.random.default_rng(0)
    X = rng.random((300, 7)) < 0.3
    y = X[:, :3].any(axis=1).astype(int) + X[:, 3:5].any(axis=1)
    model = CoalescedTsetlinClassifier(clauses=12, random_state=0).fit(X, y)
    background, rows = X[:20].astype(float), X[20:24].astype(float)
    exact = shap.explainers.Exact(model.decision_function, background)(rows, silent=True).values
    assert np.abs(exact).max() > 1
    assert np.allclose(model.shap_values(sparse.csr_array(rows), background), exact)


def test_counts_and_bad_settings_are_refused():
    with pytest.raises(DataError, match="holds 2"):
        CoalescedTsetlinClassifier().fit(sparse.coo_array(([1, 1], ([0, 0], [1, 1])), (2, 2)), [0, 1])
    with pytest.raises(SettingError, match="resistance"):
        CoalescedTsetlinClassifier(resistance=0).fit([[0], [1]], [0, 1])
