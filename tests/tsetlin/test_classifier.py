import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.datasets import load_digits
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Binarizer

from whyrec import DataError, SettingError
from whyrec.tsetlin import TsetlinClassifier

BITS = np.random.default_rng(0).integers(2, size=(400, 8))


def small(**settings):
    return TsetlinClassifier(**{"clauses": 20, "threshold": 15, "epochs": 15, "random_state": 0} | settings)


def test_learns_xor_when_two_labels_in_five_are_flipped():
    accuracies = []
    for seed in range(5):
        rng = np.random.default_rng(seed)
        bits = rng.integers(2, size=(10_000, 12))
        labels = bits[:, 0] ^ bits[:, 1]
        noisy = labels[:5000] ^ (rng.random(5000) < 0.4)
        machine = TsetlinClassifier(400, 300, 3.3, epochs=100, random_state=seed, max_weight=1)
        accuracies.append(machine.fit(bits[:5000], noisy).score(bits[5000:], labels[5000:]))
    assert np.mean(accuracies) >= 0.99


def test_works_in_a_pipeline_and_a_search():
    digits = load_digits()
    pipeline = make_pipeline(
        Binarizer(threshold=7), TsetlinClassifier(clauses=100, threshold=100, random_state=0)
    )
    search = GridSearchCV(pipeline, {"tsetlinclassifier__specificity": [3, 6]}, cv=3).fit(
        digits.data, digits.target
    )
    assert search.best_score_ > 0.85
    assert np.abs(search.best_estimator_[-1].rules_.weights).max() > 1


@pytest.mark.parametrize("names", [["no", "yes"], [-4, 7, 90], ["a", "b", "c"], [False, True]])
def test_takes_any_labels(names):
    labels = np.array(names)[BITS[:, : len(names) - 1].sum(axis=1)]
    machine = small(clauses=40).fit(BITS, labels)
    assert machine.score(BITS, labels) > 0.97
    assert machine.decision_function(BITS).shape == ((400,) if len(names) == 2 else (400, 3))


def test_takes_a_label_matrix():
    labels = np.c_[BITS[:, 0] & BITS[:, 1], BITS[:, 2] | BITS[:, 3]]
    assert (small().fit(BITS, labels).predict(BITS) == labels).mean() > 0.97


@pytest.mark.parametrize(
    "convert",
    [np.uint8, np.bool_, np.float32, pd.DataFrame, sparse.csr_array, np.asfortranarray, np.ndarray.tolist],
)
def test_every_kind_of_zero_and_one_gives_one_result(convert):
    expected = small().fit(BITS, BITS[:, 0]).decision_function(BITS)
    np.testing.assert_array_equal(
        small().fit(convert(BITS), BITS[:, 0]).decision_function(convert(BITS)), expected
    )


@pytest.mark.parametrize("value", [2, -1, 0.5])
def test_other_values_are_refused(value):
    with pytest.raises(DataError, match="only 0 and 1"):
        small().fit(np.where(BITS, value, 0), BITS[:, 0])


@pytest.mark.parametrize("setting", [{"clauses": 1}, {"threshold": 0}, {"specificity": 0.5}, {"epochs": 1.5}])
def test_bad_settings_are_named(setting):
    with pytest.raises(SettingError, match=next(iter(setting))):
        clone(small(**setting)).fit(BITS, BITS[:, 0])


@pytest.mark.parametrize(("columns", "shape"), [(1, (5, 8)), (2, (5, 8, 3))])
def test_shap_values_add_up_to_unclipped_votes(columns, shape):
    machine = small(threshold=2).fit(BITS, BITS[:, :columns].sum(axis=1))
    values, votes = machine.shap_values(BITS[:5], BITS[5:60]), machine.decision_function(BITS)
    assert values.shape == shape and np.abs(votes).max() > 2 * (3 - columns)
    np.testing.assert_allclose(values.sum(axis=1), votes[:5] - votes[5:60].mean(axis=0), atol=1e-9)
