"""The loss, its derivatives and the search, against plain references."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, special

from whyrec.tsetlin.packing import Columns
from whyrec.tsetlin.rules import Rules
from whyrec.tsetlin.selection.forward_selection import Candidate, ClauseSelector
from whyrec.tsetlin.selection.softmax_loss import RankingLists

FEATURES, SIZE = 6, 8
TRUTH = {(0,): 1.5, (1, 2): 2.0, (3 + FEATURES,): -1.0}
CLAUSES = [(feature,) for feature in range(FEATURES)] + list(combinations(range(FEATURES), 2))
POOL = [Candidate(clause, 1, 5.0, 0.01) for clause in CLAUSES] + [Candidate((3 + FEATURES,), -1, 5.0, 0.01)]
del POOL[3]


def fired(bits, clauses):
    both = np.hstack([bits, ~bits])
    return np.column_stack([both[:, list(clause)].all(axis=1) for clause in clauses]).astype(float)


def contest(seed, count=2000):
    """Lists whose winners are drawn by the true clauses."""
    rng = np.random.default_rng(seed)
    bits, offsets = (
        rng.random((count * SIZE, FEATURES)) < 0.4,
        rng.normal(size=count * SIZE).astype(np.float32),
    )
    scores = fired(bits, TRUTH) @ list(TRUTH.values()) + offsets
    winners = (scores + rng.gumbel(size=len(scores))).reshape(count, SIZE).argmax(axis=1)
    targets = np.eye(SIZE, dtype=np.float32)[winners].ravel()
    return RankingLists(bits, Columns.from_bits(bits), SIZE * np.arange(count + 1), targets, offsets)


def loss(lists, clauses, weights):
    scores = (fired(lists.bits, clauses) @ weights + lists.offsets).reshape(-1, SIZE)
    return -special.log_softmax(scores, axis=1).ravel() @ lists.targets


@given(st.integers(0, 1000), st.integers(1, 90))
def test_the_loss_and_its_slopes(seed, count):
    lists, weights = contest(seed, count), np.random.default_rng(seed).normal(size=len(CLAUSES))
    rules = Rules.from_lists([dict(zip(CLAUSES, weights))], FEATURES)
    evaluation = lists.evaluate(lists.scores(rules))
    assert evaluation.loss == pytest.approx(loss(lists, CLAUSES, weights), rel=1e-4, abs=1e-4)
    slopes = -optimize.approx_fprime(weights, lambda weights: loss(lists, CLAUSES, weights))
    np.testing.assert_allclose(lists.negative_gradient(rules, evaluation), slopes, atol=2e-3)


def test_the_curvature_is_the_covariance_within_lists():
    lists, rules = contest(0), Rules.from_lists([dict.fromkeys(CLAUSES, 0.3)], FEATURES)
    evaluation = lists.evaluate(lists.scores(rules))
    values, chances = (
        fired(lists.bits, CLAUSES).reshape(-1, SIZE, len(CLAUSES)),
        evaluation.expected.reshape(-1, SIZE, 1),
    )
    centred = values - (chances * values).sum(axis=1, keepdims=True)
    exact = np.einsum("lri,lrj->ij", chances * centred, centred)
    found = lists.hessian(rules, evaluation, np.random.default_rng(0))
    np.testing.assert_allclose(found.columns(list(range(len(CLAUSES)))), exact, atol=0.03 * exact.max())
    np.testing.assert_allclose(found.diagonal, exact.diagonal(), rtol=0.03)


def test_it_finds_the_true_clauses_and_their_best_weights():
    lists, weights = contest(1), {}
    selector = ClauseSelector(lists, np.random.default_rng(0))
    for _ in range(3):
        weights = selector.select(POOL, weights, 10)
    best = optimize.minimize(lambda weights: loss(lists, TRUTH, weights), np.zeros(3)).x
    assert weights == pytest.approx(dict(zip(TRUTH, best)), abs=0.02)


@pytest.mark.parametrize("most", [1, 2, 3])
def test_swaps_reach_the_best_set_from_the_worst_start(most):
    model = ClauseSelector(contest(2), np.random.default_rng(0)).approximate(POOL, TRUTH)
    costs = [model.cost(model.weights(list(chosen))) for chosen in combinations(range(len(POOL)), most)]
    start = dict.fromkeys([(0, 4), (1, 5), (2, 4)][:most], 1.0)
    assert model.cost(model.select(start, most)) == pytest.approx(min(costs))


def test_a_weight_keeps_its_sign_and_a_limit_is_kept():
    selector = ClauseSelector(contest(3), np.random.default_rng(0))
    assert selector.select([Candidate((0,), -1, 0.0, 0.01)], {}, 1) == {}
    singles = np.array([len(candidate.literals) == 1 for candidate in POOL])
    chosen = selector.approximate(POOL, {}).select({}, 10, lambda chosen: singles)
    assert set(chosen) == {(0,), (1,), (2,), (3 + FEATURES,)}


def test_a_rare_clause_that_nearly_always_wins_does_not_run_away():
    bits, targets = np.zeros((200, 400, 1), bool), np.zeros((200, 400), np.float32)
    bits[:, 0], targets[:150, 0], targets[150:, 1] = True, 1, 1
    bits = bits.reshape(-1, 1)
    lists = RankingLists(
        bits, Columns.from_bits(bits), 400 * np.arange(201), targets.ravel(), np.zeros(len(bits), np.float32)
    )
    selector, pool = ClauseSelector(lists, np.random.default_rng(0)), [Candidate((0,), 1, 1.0, 0.01)]
    weights = selector.select(pool, selector.select(pool, {}, 1), 1)
    assert weights[0,] == pytest.approx(np.log(3 * 399), abs=0.1)
