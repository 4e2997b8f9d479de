"""Top lists from the shared order, against scoring every item from the customers' whole profiles."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import whyrec
from tests.support import samples
from whyrec import Policy
from whyrec.purchases.campaigns.policy_filter import PolicyFilter
from whyrec.purchases.campaigns.rule_lines import RuleLines
from whyrec.purchases.explain.analyst_sentences import list_line
from whyrec.purchases.features.histories import Histories
from whyrec.purchases.models import ranking
from whyrec.purchases.models.shared_order import has_shared_order
from whyrec.tsetlin.rules import Rules

SEEDS = st.integers(0, 10**6)


@pytest.fixture(scope="module")
def card():
    """A card for a shop with three traits, of which one is missing for some items."""
    sales, items, customers = samples.shop_tables(customers=90, items=120)
    rng = np.random.default_rng(0)
    items["colour"] = rng.choice(["red", "blue", "green", "other"], len(items))
    items["brand"] = rng.choice([f"brand {letter}" for letter in "abcdefghijkl"], len(items))
    whyrec.import_purchases("wide-shop", sales, items, customers)
    return whyrec.train("wide-shop", "card", catalogue=100, validation=False)


def with_random_rules(model, rng):
    """Replace a model's rules by any conjunctions, with weights of either sign and many ties."""

    def bank(count, literals):
        clauses = (rng.choice(literals, rng.integers(1, 4), replace=False) for _ in range(count))
        return {tuple(clause.tolist()): rng.choice([-3, -1, -0.25, 0.5, 1, 2, 5]) for clause in clauses}

    facts, profile = len(model.features.fact_encoding), len(model.features.profile_encoding)
    shared = Rules.from_lists([bank(rng.choice([0, 3, 12, 40, 250]), 2 * facts)], facts)
    owners = rng.permutation(len(model.features.catalogue))[: rng.integers(1, 60)]
    own = Rules.from_lists([bank(rng.integers(6), 2 * profile) for _ in owners], profile)
    arrays = shared.to_arrays("shared") | own.to_arrays("own") | {"owners": owners}
    return type(model)(model.settings, arrays, model.features)


def some_histories(data, rng):
    """Draw customers on a day, early enough at times for some to have bought nothing."""
    day = data.last_day + 1 - rng.choice([0, 40, 165])
    return Histories.before(data, rng.integers(len(data.customers), size=25), day)


def all_scores(model, histories):
    return model.score(replace(model.features.inputs(histories), histories=None))


def assert_best_is_by_all_scores(model, rng, k, only_new):
    histories = some_histories(model.features.data, rng)
    scores = all_scores(model, histories)
    np.testing.assert_array_equal(model.score(model.features.inputs(histories)), scores)
    allowed, barred = rng.random(scores.shape[1]) < rng.choice([0.1, 0.9, 1]), rng.random(scores.shape) < 0.1
    offered = allowed & ~barred & ~(only_new & (model.features.bought_before(histories).toarray() > 0))
    expected = [
        (row, place, scores[row, place])
        for row in range(len(scores))
        for place in sorted(np.flatnonzero(offered[row]), key=lambda place: -scores[row, place])[:k]
    ]
    assert has_shared_order(model)
    found = ranking.best(model, histories, k, only_new, sparse.csr_array(barred), allowed)
    assert list(found.itertuples(index=False, name=None)) == expected


@given(SEEDS, st.sampled_from([1, 3, 12, 500]), st.booleans())
def test_any_rules_give_the_list_that_scoring_everything_does(card, seed, k, only_new):
    rng = np.random.default_rng(seed)
    assert_best_is_by_all_scores(with_random_rules(card.recommender.model, rng), rng, k, only_new)


@pytest.mark.parametrize("name", ["card", "tsetlin", "popularity", "buy-again", "edited"])
def test_trained_models_give_the_list_that_scoring_everything_does(card, name):
    if name == "edited":
        run = whyrec.edit_clauses(card, [whyrec.ClauseEdit("S1", -7.3), whyrec.ClauseEdit("S2", 0)])
    else:
        run = whyrec.train("wide-shop", name, catalogue=100, validation=False)
    for seed, k in enumerate([1, 5, 12, 12, 40, 500]):
        assert_best_is_by_all_scores(run.recommender.model, np.random.default_rng(seed), k, seed % 2 == 1)


@given(SEEDS, st.integers(2, 8), st.integers(0, 2), st.sampled_from([0, 30]), st.booleans())
def test_a_policy_takes_from_shortlists_what_it_takes_from_all_scores(card, seed, top, new, days, only_new):
    rng, data = np.random.default_rng(seed), card.data
    model, histories = with_random_rules(card.recommender.model, rng), some_histories(data, rng)
    caps = {name: int(rng.integers(1, 4)) for name in ("department", "colour", "brand") if rng.random() < 0.5}
    policy = Policy({"brand": "brand a"}, caps, new, days)
    unwanted = rng.random((len(data.customers), len(data.items))) < rng.choice([0, 0.2, 0.97])
    catalogue = model.features.catalogue
    plain = PolicyFilter(policy, data, catalogue, top, only_new)
    scores, before = plain.mask_scores(histories, all_scores(model, histories))
    scores[unwanted[histories.numbers][:, catalogue]] = -np.inf
    expected = [
        (row, place, scores[row, place])
        for row in range(len(scores))
        for place in plain.choose(scores[row], before[row])
    ]
    barring = PolicyFilter(
        policy, data, catalogue, top, only_new, lambda some: sparse.csr_array(unwanted[some.numbers])
    )
    assert list(barring.best(model, histories).itertuples(index=False, name=None)) == expected


def test_lists_for_more_customers_than_one_batch_keep_their_rows(card, monkeypatch):
    whole = card.recommend(card.data.customers.index, exclude_bought=True)
    monkeypatch.setattr(ranking, "_CUSTOMERS", 7)
    pd.testing.assert_frame_equal(card.recommend(card.data.customers.index, exclude_bought=True), whole)


def test_the_best_and_the_best_new_come_from_one_scoring(card, monkeypatch):
    model, histories = card.recommender.model, some_histories(card.data, np.random.default_rng(0))
    quick = ranking.best_and_new(model, histories, 20, 5)
    monkeypatch.setattr(ranking, "has_shared_order", lambda model: False)
    for found, expected in zip(ranking.best_and_new(model, histories, 20, 5), quick, strict=True):
        pd.testing.assert_frame_equal(found, expected)


@pytest.mark.parametrize("seed", range(5))
def test_an_analysts_lines_are_those_that_the_explainer_gives_one_by_one(card, seed):
    rng, model = np.random.default_rng(seed), card.recommender.model
    model, histories = with_random_rules(model, rng) if seed else model, some_histories(card.data, rng)
    best = ranking.best(model, histories, 6, False)
    pairs = histories, best["row"].to_numpy(), best["place"].to_numpy()
    expected = list(map(list_line, model.explainer(0).explain_lists(*pairs)))
    assert RuleLines(model).sentences(*pairs) == expected and any(expected)
