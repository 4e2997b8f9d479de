"""Influences against Shapley's formula and the algebra of the models, and the test of their truth."""

from itertools import combinations
from math import comb
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest

import whyrec
from whyrec.plugins.ease import Ease
from whyrec.purchases.explain import influences
from whyrec.purchases.explain.model_agnostic import ModelAgnosticExplainer

BOUGHT = [
    ("i01", "2024-06-01"),
    ("i01", "2024-06-20"),
    ("i04", "2024-05-02"),
    ("i07", "2024-06-25"),
    ("i02", "2024-03-01"),
]


def by_the_formula(run, purchases, item):
    players = sorted({bought for bought, _ in purchases})
    teams = [team for size in range(len(players) + 1) for team in combinations(players, size)]
    records = [{"purchases": [one for one in purchases if one[0] in team]} for team in teams]
    worth = dict(zip(map(frozenset, teams), run.recommend(records, 100).query("item == @item")["score"]))
    return {
        player: sum(
            (worth[team | {player}] - worth[team]) / (len(players) * comb(len(players) - 1, len(team)))
            for team in worth
            if player not in team
        )
        for player in players
    }


@pytest.mark.parametrize(("model", "tolerance"), [("ease", 1e-5), ("buy-again", 1e-5), ("card", 0.05)])
def test_they_are_the_shapley_values_of_the_distinct_items(model, tolerance):
    run = whyrec.train("shop", model)
    table, expected = run.influences({"purchases": BOUGHT}, "i01"), by_the_formula(run, BOUGHT, "i01")
    assert list(table) == ["item", "name", "contribution"] and table["contribution"].is_monotonic_decreasing
    found = dict(zip(table["item"], table["contribution"]))
    assert found == pytest.approx(expected, abs=tolerance * max(expected.values()))
    assert table.attrs["exact"] == (model != "card") and table["item"][0] == "i01"
    assert run.influences({}, "i01").empty


@pytest.mark.parametrize("model", ["als", "ease", "popularity", "tsetlin-paper"])
def test_they_add_up_to_the_score(model):
    run = whyrec.train("shop", model)
    top = run.recommend("c002", 1, run.test_start).iloc[0]
    table = run.influences("c002", top["item"], run.test_start)
    assert table.attrs["base"] + table["contribution"].sum() == pytest.approx(top["score"], abs=1e-4)
    assert set(table["item"]) == set(run.data.purchases_of("c002").query("date < @run.test_start")["item"])


def test_an_additive_model_is_sampled_exactly_and_100_items_take_at_most_20_calls():
    run = whyrec.train("giftshop", "ease", products=300, catalogue=400, validation=False)
    record = {
        "purchases": [(item, f"2011-11-{1 + row % 28:02}") for row, item in enumerate(run.catalogue[:100])]
    }
    exact, model = run.influences(record, "22423"), run.recommender.model
    influences._starting_scores.cache_clear()
    with (
        patch.object(run.recommender, "explainer", ModelAgnosticExplainer(model, run.seed)),
        patch.object(model, "score", wraps=model.score) as score,
    ):
        sampled = run.influences(record, "22423")
    assert score.call_count <= 20 and not sampled.attrs["exact"]
    pd.testing.assert_frame_equal(
        *(one.set_index("item").sort_index() for one in (exact, sampled)), atol=1e-5
    )


def test_ease_is_a_ridge_regression_of_each_item_on_the_others():
    bought = np.random.default_rng(0).random((40, 6)) < 0.4
    customers, items = bought.nonzero()
    table = pd.DataFrame(
        {"customer": customers.astype(str), "item": items.astype(str), "date": pd.Timestamp(0)}
    )
    table.attrs["as_of"] = "1970-01-02"
    (model := Ease(ridge=3, repeat=0)).fit(table, pd.Index(["0"]))
    others = bought[:, 1:].astype(float)
    expected = np.linalg.solve(others.T @ others + 3 * np.eye(5), others.T @ bought[:, 0])
    assert pd.Series(model.weights[:, 0], model.sources).sort_index().tolist() == pytest.approx(
        [0, *expected], abs=1e-6
    )


def test_a_model_with_no_clauses_names_purchases_in_its_lists():
    run = whyrec.train("shop", "gbdt", trees=30, leaf_rows=20, inputs="full")
    first = next(run.lists("c002")).iloc[0]
    assert next(run.lists("c002", voice="none")).iloc[0].equals(first.drop("reasons"))
    assert (
        first["reasons"].startswith("because they bought it before") and "(approximate)" in first["reasons"]
    )


def test_the_fall_is_what_removing_those_purchases_does():
    run = whyrec.train("shop", "ease")
    table = run.faithfulness(1000).set_index(["target", "removed", "k"])
    records = [run.record(customer, as_of=run.test_start) for customer in run.data.customers.index]
    edited, tops = [], []
    for record in records:
        if len(latest := list(dict.fromkeys(item for item, _ in record["purchases"][::-1]))) >= 10:
            tops.append(top := run.recommend(record, 1, run.test_start)["item"][0])
            named = run.influences(record, top, run.test_start)["item"].tolist()
            edited += [
                {"purchases": [one for one in record["purchases"] if one[0] not in gone[:2]]}
                for gone in (named, latest)
            ]
    lists = run.recommend(edited, 100, run.test_start)["item"].to_numpy().reshape(len(tops), 2, -1)
    falls = (lists == np.array(tops)[:, None, None]).argmax(axis=2).mean(axis=0)
    assert table["fall"]["first", :, 2][["named", "most recent"]].tolist() == pytest.approx(falls)
    assert falls[0] > table["high"]["first", "random", 2] and set(table["customers"]) == {len(tops)}
