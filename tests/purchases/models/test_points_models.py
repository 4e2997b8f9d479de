"""What `tsetlin` and `card` promise beyond any model: few rules, a dial, a card, and a warning."""

import logging

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge

import whyrec
from tests.support import samples
from tests.support.order_book import OrderBook
from whyrec.data.time_windows import PredictionTask, ProtocolSettings
from whyrec.purchases.models.points import product_rules, rule_learner


def shared(run):
    return run.clauses(run.catalogue[0]).query("bank == 'shared'")


def test_both_beat_buy_again_on_real_sales_with_few_rules():
    run, card, obvious = (whyrec.train("giftshop", model) for model in ("tsetlin", "card", "buy-again"))
    assert run.quality > obvious.quality + 0.01 and card.quality > obvious.quality + 0.005
    rules = shared(run)
    assert len(rules) <= 60 and rules["conditions"].max() <= 3 and rules["text"].is_unique
    assert not run.warnings and not card.warnings


def ridge_weights_toward(run, item):
    """From the raw purchases: each of the 1,000 most widely bought products' weight, by name, best first."""
    sales = OrderBook.of(run.data, run.test_start).sales
    bought = sales.groupby(["customer", "item"]).size().unstack(fill_value=0) > 0
    others = bought.sum().nlargest(1000).index.drop(item)
    weights = Ridge(300, fit_intercept=False).fit(bought[others].astype(float), bought[item]).coef_
    return pd.Series(weights, run.data.items["name"][others]).sort_values(ascending=False)


def test_an_items_own_rules_name_what_goes_with_it():
    run = whyrec.train("giftshop", "tsetlin")
    item = run.data.items.index[run.data.items["name"] == "Lunch bag red retrospot"][0]
    points = run.clauses(item).query("bank == 'own'").set_index("text")["weight"]
    # Rules with equal points are listed in no order of strength, so the order comes from the reference.
    strongest = ridge_weights_toward(run, item).index
    assert strongest[:5].str.startswith("Lunch bag").all()
    recent = [f"they bought “{name}” in the last 90 days" for name in strongest[:5]]
    first_time = [f"they bought “{name}”; they have never bought this item" for name in strongest[:10]]
    assert sorted(points.index) == sorted(recent + first_time) and (points > 0).all()
    assert points[recent].is_monotonic_decreasing and points[first_time].is_monotonic_decreasing
    assert points[first_time[0]] > points[first_time[-1]]


def test_an_item_that_is_added_again_gets_the_same_rules():
    run = whyrec.train("giftshop", "card")
    item = run.catalogue[5]
    again = whyrec.add_item(whyrec.remove_item(run, item), item)
    assert (run.clauses(item)["bank"] == "own").any()
    pd.testing.assert_frame_equal(again.clauses(item), run.clauses(item))


def test_a_customers_own_basket_does_not_teach_the_rules_that_score_them(store):
    sales, items, _ = samples.shop_tables()
    # Only one customer ever buys these two, so only their own basket could link them.
    days = pd.date_range("2024-01-02", periods=25, freq="7D")
    alone = pd.DataFrame([("c000", item, day) for item in ("x", "y") for day in days], columns=sales.columns)
    whyrec.import_purchases("shop", pd.concat([sales, alone]), items)
    run = whyrec.train("shop", "card")
    examples = run.config.model_class.build_examples(PredictionTask.test(run.data, ProtocolSettings()), 0)
    signal = product_rules.out_of_fold_signals(examples, [product_rules.ProductRuleKind(5, 90, False)], 1.0)[
        0
    ]
    customers = np.concatenate([window.customers for window in examples.windows])[examples.pairs.rows]
    theirs = customers == run.data.customer("c000")
    is_x = examples.pairs.places == run.recommender.place("x")
    assert (theirs & is_x).any() and not signal[theirs & is_x].any() and signal[theirs].any()


def test_the_dial_shows_what_each_cap_would_train():
    run = whyrec.train("giftshop", "tsetlin")
    path = run.rule_path().set_index("rules")
    assert (
        path.index[0] == 5
        and (path["kept"] <= path.index).all()
        and path["kept"].iloc[-1] == len(shared(run))
    )
    assert path["map@12"].iloc[-1] == run.manifest.validation["map@12"] > path["map@12"].iloc[0]
    short = whyrec.train("giftshop", "tsetlin", rules=8)
    pd.testing.assert_frame_equal(
        shared(short)[["clause", "weight", "text"]], run.recommender.shared_rules(8)
    )
    assert short.manifest.validation["map@12"] == path["map@12"][8]


@pytest.mark.parametrize("rules", [1, 3])
def test_any_cap_is_kept(rules):
    assert len(shared(whyrec.train("shop", "tsetlin", rules=rules))) == rules


@pytest.mark.parametrize("pool", ["random", "ladders"])
def test_the_other_pools_train(pool):
    run = whyrec.train("shop", "tsetlin", pool=pool)
    assert run.quality > 0.55 and (pool == "random" or shared(run)["conditions"].max() == 1)


@pytest.mark.parametrize("dataset", ["shop", "giftshop"])
def test_the_printed_card_and_the_orders_give_the_librarys_score(dataset):
    run = whyrec.train(dataset, "card")
    card, book = run.card(), OrderBook.of(run.data, run.test_start)
    assert list(card) == ["line", "band", "points"] and card["points"].dtype == int
    for customer in run.data.customers.index[:100:25]:
        for row in run.recommend(customer, 1000, run.test_start).iloc[[0, 3, 10, -1]].itertuples():
            assistant, own = book.reader(customer, row.item), run.clauses(row.item).query("bank == 'own'")
            lit = card[[assistant.is_in(line, band) for line, band in zip(card["line"], card["band"])]]
            assert lit["line"].tolist() == card["line"].unique().tolist() and len(own) <= 5
            assert lit["points"].sum() + own["weight"] @ own["text"].map(assistant.holds) == row.score
            assert (
                run.recommender.card(customer, row.item, run.test_start).query("lit").index.equals(lit.index)
            )


def test_a_card_is_short_and_its_points_move_one_way():
    lines = whyrec.train("giftshop", "card").card().groupby("line")["points"]
    assert lines.ngroups <= 7 and lines.is_monotonic_decreasing.all()
    small = whyrec.train("shop", "card", lines=2, product_rules=0)
    assert small.card()["line"].nunique() == 2 and (small.clauses("i01")["bank"] == "shared").all()
    with pytest.raises(whyrec.SettingError, match="has no card"):
        whyrec.train("shop", "tsetlin").card()


def holiday_shop(rng, customers=400):
    """Three months. Gifts sell more each week until a holiday on day 60, and then not at all."""
    rows = []
    for customer in range(customers):
        staples = rng.choice(40, 4, replace=False)
        for day in rng.choice(91, 8, replace=False):
            rows.append((customer, f"staple {rng.choice([*staples, rng.integers(40)])}", day))
            rows += [(customer, f"gift {rng.integers(6)}", day)] * int(rng.random() < day / 40 and day <= 60)
    table = pd.DataFrame(rows, columns=["customer", "item", "date"])
    return table.assign(date=pd.Timestamp("2023-10-26") + pd.to_timedelta(table["date"], "D"))


@pytest.mark.parametrize("model", ["tsetlin", "card"])
def test_leaning_on_buy_again_saves_most_of_what_a_run_up_to_a_holiday_would_cost(store, monkeypatch, model):
    whyrec.import_purchases("holiday", holiday_shop(np.random.default_rng(0)))
    run, obvious = whyrec.train("holiday", model), whyrec.train("holiday", "buy-again").quality
    monkeypatch.setattr(rule_learner, "_AGAINST_ONE_WINDOW", 0.0)
    trusting = whyrec.train("holiday", model, seed=1).quality
    assert obvious - run.quality < (obvious - trusting) / 3
    assert not shared(run)["text"].str.contains("last 7 days|as much as usual").any()


def test_a_model_with_no_rule_or_behind_a_baseline_says_so(caplog):
    with caplog.at_level(logging.WARNING, "whyrec"):
        empty = whyrec.train("shop", "card", lasso=1e9, product_rules=0)
    assert "learned no rule" in empty.warnings[0] and empty.warnings[0] in caplog.text
    weak = whyrec.train("shop", "tsetlin-paper")
    figures = weak.manifest.validation
    assert weak.warnings == [
        f"In the validation window {weak.config.model_class.label} was behind Buy again: MAP@12 "
        f"{figures['map@12']:.3f} against {figures['buy-again']:.3f}."
    ]
