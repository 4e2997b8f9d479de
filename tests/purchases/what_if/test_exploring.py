"""Sweeps, suggestions, and who an edit affects."""

import pandas as pd
import pytest

import whyrec
from app.what_if.edit_history import EditHistory
from whyrec import ClauseEdit, Edit
from whyrec.purchases.explain.clauses.evidence import peers
from whyrec.render.what_if import edits_as_condition


def standing(run, customer, item):
    table = run.recommend(customer, 1000)
    return table.set_index("item")["score"][item], table["item"].tolist().index(item) + 1


@pytest.mark.parametrize("model", ["tsetlin", "card", "buy-again"])
def test_each_point_of_a_sweep_is_what_that_customer_would_get(model):
    run, end = whyrec.train("shop", model), pd.Timestamp("2024-06-29")
    others = [("i04", "2024-03-01"), ("i07", "2024-05-01")]
    record = {"attributes": {"age": 30}, "purchases": [("i01", "2024-06-09"), ("i01", "2024-06-19"), *others]}
    days = run.sweep(record, "i01", "days since bought").set_index("value")
    assert days.index[days["now"]].tolist() == [10]
    for ago in (1, 10, 31, 200):
        moved = [("i01", end - pd.Timedelta(days=ago + gap)) for gap in (0, 10)]
        assert standing(run, record | {"purchases": moved + others}, "i01") == tuple(
            days.loc[ago, ["score", "rank"]]
        )
    times = run.sweep(record, "i01", "times bought").set_index("value")
    for count, bought in {0: [], 1: ["2024-06-19"], 3: ["2024-06-19", "2024-06-09", "2024-05-01"]}.items():
        edited = record | {"purchases": [("i01", day) for day in bought] + others}
        assert standing(run, edited, "i01") == tuple(times.loc[count, ["score", "rank"]])
    for row in run.sweep(record, "i01", "region").itertuples():
        assert (
            standing(run, run.record(record, Edit("set", name="region", value=row.value)), "i01")[1]
            == row.rank
        )
    assert run.sweep(record, "i01", "age").query("now")["value"].tolist() == [30]
    with pytest.raises(whyrec.UnknownNameError, match="Did you mean 'times bought'"):
        run.sweep(record, "i01", "time bought")


def test_each_step_names_a_rule_that_turned_and_a_weight_moves_the_score_one_for_one():
    run = whyrec.train("shop", "tsetlin")
    table = run.sweep("c002", "i02", "times bought")
    assert (table["cause"] != "").equals(table["score"].diff().fillna(0) != 0)
    rules = run.clauses("i02", "c002").set_index("clause")
    assert all(rules["text"][cause.split()[0]] in cause for cause in table["cause"] if cause)
    name = rules.query("fires").index[0]
    weights = run.sweep("c002", "i02", name)
    expected = standing(run, "c002", "i02")[0] - rules["weight"][name] + weights["value"]
    assert weights["score"].tolist() == pytest.approx(expected.tolist()) and weights["now"].sum() == 1


def test_those_affected_are_those_whose_lists_differ():
    run, edit = whyrec.train("shop", "card"), ClauseEdit(attribute="Purchases with its department")
    table, window = run.affected(edit), run.recommender.validation_window
    customers, day = run.data.customers.index[window.customers], run.test_start - pd.Timedelta(days=30)
    before, after = (
        set(one.recommend(customers, as_of=day)[["customer", "item"]].itertuples(index=False, name=None))
        for one in (run, run.preview(edit))
    )
    expected = {(*pair, 1) for pair in after - before} | {(*pair, -1) for pair in before - after}
    assert expected and set(table.itertuples(index=False, name=None)) == expected
    assert run.affected([]).empty


def test_a_new_purchase_is_preferred_and_the_item_itself_is_owned_up_to():
    run, seen = whyrec.train("shop", "card"), set()
    for customer, rank, top in [("c001", 2, 1), ("c004", 14, 12), ("c007", 28, 1), ("c009", 25, 3)]:
        item = run.recommend(customer, rank)["item"].iloc[-1]
        ways = run.what_if(customer).ways_to_lift(item, top)
        options = [option for search in ways.searches for option in search.options]
        assert all(standing(run, run.record(customer, option), item)[1] <= top for option in options)
        if run.counterfactuals(customer, item, top, locked=["past purchases", "age", "region"]).options:
            assert {edit.kind for edit in options[0]} == {"add"}
        if ways.only_itself:
            assert not run.counterfactuals(customer, item, top, locked="the item itself").options
        seen.add(ways.only_itself)
    assert seen == {True, False}


def test_forgetting_an_item_removes_all_its_purchases_and_no_other():
    run = whyrec.train("shop", "card")
    item = run.recommend("c001", 1)["item"][0]
    before, after = run.record("c001")["purchases"], run.record("c001", Edit("forget", item))["purchases"]
    assert after == [purchase for purchase in before if purchase[0] != item] != before


def test_edits_in_one_sentence_and_in_a_link():
    edits = [
        Edit("add", "a", "2024-06-01"),
        Edit("set", name="age", value=0.0),
        Edit("add", "a", "2024-06-09"),
    ]
    told = edits_as_condition(edits, pd.Series({"a": "Mug"}))
    assert told == "they had bought “Mug” on 1 Jun 2024 and on 9 Jun 2024, and their age were 0"
    history = (
        EditHistory()
        .after(*edits)
        .after(ClauseEdit("I2", -1.5, "007"))
        .after(Edit("swap", "1", "2024-01-01", value="007"))
    )
    assert EditHistory.from_texts(history.to_texts()) == history


def test_a_search_that_falls_short_gives_its_closest_edits(monkeypatch):
    monkeypatch.setattr("whyrec.purchases.what_if.counterfactuals.MOST_EDITS", 1)
    run = whyrec.train("shop", "card")
    last = run.recommend("c010", 100)["item"].iloc[-1]
    search = run.counterfactuals("c010", last, top=1)
    after = run.recommend(run.record("c010", search.closest), 100)["item"].tolist()
    assert not search.options and after.index(last) + 1 == search.closest_rank < search.rank


def test_having_bought_the_item_is_one_player_and_lift_is_against_peers():
    run = whyrec.train("shop", "card")
    item = next(item for item in run.catalogue if (run.evidence(item).table["bank"] == "own").any())
    values = run.explain(run.data.customers.index[:40], item)
    assert not values[:, f"Bought “{run.data.items['name'][item]}”"].values.any()
    assert values[:, "Times bought"].values.any()
    evidence = run.evidence(item)
    table = evidence.table.query("rate > 0")
    baselines = [peers(evidence, clause) for clause in table["clause"]]
    assert (table["rate"] / table["lift"]).tolist() == pytest.approx([rate for rate, _ in baselines])
    assert {whom for _, whom in baselines} == {"all", "all who were new to it"}
