from concurrent.futures import ThreadPoolExecutor

import numpy as np
import shap
from hypothesis import given
from hypothesis import strategies as st

from tests.support.twins import assert_matches_twin, task
from whyrec.tsetlin import automata
from whyrec.tsetlin.kernels import reference, threads
from whyrec.tsetlin.machine import Machine
from whyrec.tsetlin.packing import Columns, pack_bits, pack_rows
from whyrec.tsetlin.rules import Rules
from whyrec.tsetlin.shapley import shapley_values

seeds = st.integers(0, 2**31 - 1)


def random_rules(rng, clauses, features, literals=3):
    included = rng.random((clauses, 2 * features)) < literals / (2 * features)
    weights = rng.integers(-9, 10, clauses)
    return included, weights, Rules.from_masks(pack_bits(included)[None], weights[None], features)


@given(
    seeds,
    st.sampled_from([1, 7, 32, 128, 129, 256, 257, 600]),
    st.integers(2, 13),
    st.sampled_from([0, 3]),
    st.sampled_from([1, 4, 999]),
    st.booleans(),
    st.sampled_from([1, 5, 128]),
)
def test_training_matches_the_numpy_twin_bit_for_bit(seed, features, clauses, budget, heaviest, boost, depth):
    machine = Machine(features, clauses, 8, 3.0, budget, heaviest, boost, depth, seed)
    assert_matches_twin(machine, rows=90, epochs=3)


def test_counters_stop_at_both_ends_like_the_twins():
    bits, sampler = task(0, 600, 4)
    machine, rows = Machine(4, 6, 500, 2.0, max_weight=1), pack_rows(bits)
    counters, weights = reference.train(machine, bits, sampler, 0, 8)
    assert (counters.min(), counters.max()) == (0, 255)
    scores = machine.fit(rows, sampler, [0], 8).scores(Columns.from_bits(bits))[:, 0]
    np.testing.assert_array_equal(scores, reference.scores(counters >= 128, weights, bits))


@given(seeds, st.sampled_from([1, 63, 64, 65, 512, 513, 1300]), st.integers(1, 300), st.integers(1, 20))
def test_scores_match_the_twin(seed, rows, features, literals):
    rng = np.random.default_rng(seed)
    included, weights, rules = random_rules(rng, 25, features, literals)
    bits = rng.random((rows, features)) < 0.5
    expected = reference.scores(included, weights, bits)
    np.testing.assert_array_equal(rules.scores(Columns.from_bits(bits))[:, 0], expected)
    np.testing.assert_array_equal(rules.weights @ rules.fired(Columns.from_bits(bits)), expected)


def test_a_bank_depends_on_neither_threads_nor_other_banks_nor_memory(monkeypatch):
    bits, sampler = task(1, 300, 20)
    machine, rows, columns = Machine(20, 10, 15, 4.0), pack_rows(bits), Columns.from_bits(bits)
    results = []
    for count, budget in ((1, 1 << 29), (5, 1 << 29), (2, 1)):
        monkeypatch.setattr(threads, "thread_count", lambda count=count: count)
        monkeypatch.setattr(automata, "STATE_BUDGET", budget)
        results.append(machine.fit(rows, sampler, range(3), 4).scores(columns))
    assert results[0].any()
    np.testing.assert_array_equal(results[0], results[1])
    np.testing.assert_array_equal(results[0], results[2])
    np.testing.assert_array_equal(results[0][:, 2:], machine.fit(rows, sampler, [2], 4).scores(columns))


def test_kernels_are_safe_from_many_threads():
    rng = np.random.default_rng(0)
    rules, bits = random_rules(rng, 200, 40)[2], rng.random((600, 40)) < 0.5

    def work(_):
        return np.c_[
            rules.scores(Columns.from_bits(bits)), shapley_values(rules, bits, bits[:20], np.arange(40), 40)
        ]

    with ThreadPoolExecutor(8) as pool:
        for result in pool.map(work, range(16)):
            np.testing.assert_array_equal(result, work(0))


@given(seeds, st.integers(1, 6), st.integers(1, 3))
def test_shapley_values_equal_shaps_exact_explainer(seed, count, width):
    rng = np.random.default_rng(seed)
    features = count * width
    included, weights, rules = random_rules(rng, 12, features)
    bits, players = rng.random((9, features)) < 0.5, np.arange(features) // width

    # shap masks whole columns, so each player's bits travel as one number.
    def score(codes):
        unpacked = (codes.astype(int)[:, players] >> (np.arange(features) % width)) & 1
        return reference.scores(included, weights, unpacked == 1).astype(float)

    codes = (bits.reshape(9, count, width) @ 2 ** np.arange(width)).astype(float)
    expected = shap.explainers.Exact(score, codes[3:])(codes[:3], silent=True).values
    np.testing.assert_allclose(shapley_values(rules, bits[:3], bits[3:], players, count), expected, atol=1e-9)


def test_shapley_values_of_a_clause_with_more_players_than_a_word_has_bits():
    rules = Rules.from_lists([{tuple(range(150)): 3.0}], 150)
    ones, zeros = np.ones((1, 150), bool), np.zeros((1, 150), bool)
    np.testing.assert_allclose(shapley_values(rules, ones, zeros, np.arange(150), 150), 3 / 150)
    np.testing.assert_allclose(shapley_values(rules, zeros, ones, np.arange(150), 150), -3 / 150)
