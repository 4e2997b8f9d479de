"""What `tsetlin` and `card` promise beyond any model: few rules, a dial, a card, and a warning."""

import logging

import duckdb
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge

import whyrec
from tests.support import samples
from tests.support.order_book import OrderBook
from whyrec.data.time_windows import PredictionTask, ProtocolSettings
from whyrec.purchases.features.product_links import ProductLinks


def shared(run):
    return run.clauses(run.catalogue[0]).query("bank == 'shared'")


@pytest.mark.real_data
def test_both_beat_buy_again_on_real_sales_with_few_rules():
    run, card, obvious = (
        whyrec.train("giftshop", model, validation=False) for model in ("tsetlin", "card", "buy-again")
    )
    assert run.quality > obvious.quality + 0.01 and card.quality > obvious.quality + 0.005
    rules = shared(run)
    assert len(rules) <= 60 and rules["conditions"].max() <= 2 and rules["text"].is_unique
    assert run.metrics["first_time_map@12"] > 1.4 * obvious.metrics["first_time_map@12"]
    assert not run.warnings and not card.warnings


def ridge_weights_toward(run, item):
    """From the raw purchases: each of the 1,500 most widely bought products' weight, by id, best first."""
    sales = OrderBook.of(run.data, run.test_start).sales
    faded = sales.assign(weight=0.5 ** (sales["ago"] / 180))
    bought = faded.groupby(["customer", "item"])["weight"].sum().clip(upper=1).unstack(fill_value=0)
    others = bought.sum().nlargest(1500).index.drop(item)
    weights = Ridge(300, fit_intercept=False).fit(bought[others], bought[item]).coef_
    return pd.Series(weights, others).sort_values(ascending=False)


@pytest.mark.real_data
def test_an_items_own_rules_name_what_goes_with_it():
    run = whyrec.train("giftshop", "card", validation=False)
    items = run.data.items
    item = items.index[items["name"] == "Lunch bag red retrospot"][0]
    expected = ridge_weights_toward(run, item)[:10]
    links = ProductLinks(run.data, int(np.datetime64(run.test_start, "D").astype(int)))
    found = pd.Series(links.same_buyers(items.index.get_indexer([item]), 300)[0], items.index[links.sources])
    assert found[expected.index].tolist() == pytest.approx(expected.tolist(), abs=1e-3)

    points = run.clauses(item).query("bank == 'own'").set_index("text")["weight"]
    texts = [
        f"they bought “{name}”; they have never bought this item" for name in items["name"][expected.index]
    ]
    assert all("Lunch bag" in text for text in texts[:5]) and set(texts) <= set(points.index)
    # A product that also shares baskets with it, or is like it, gets more.
    least = np.round(10 * run.recommender.model.product_scales[0] * np.sqrt(expected.to_numpy()))
    assert (points > 0).all() and (points[texts].to_numpy() >= least).all() and least[0] > least[-1] > 0


@pytest.mark.real_data
def test_lists_of_new_items_are_personal_and_name_a_purchase():
    run = whyrec.train("giftshop", "card", validation=False)
    customers = list(run.data.customers.index[:1000])
    assert run.recommend(customers, 12, run.test_start, exclude_bought=True)["item"].nunique() >= 300
    firsts = pd.concat(run.lists(customers[:200], 1, run.test_start, exclude_bought=True))
    assert firsts["reasons"].str.startswith("it goes with “").mean() > 0.5


@pytest.mark.real_data
def test_an_item_that_is_added_again_gets_the_same_rules():
    run = whyrec.train("giftshop", "card", validation=False)
    item = run.catalogue[5]
    again = whyrec.add_item(whyrec.remove_item(run, item), item)
    assert (run.clauses(item)["bank"] == "own").any()
    pd.testing.assert_frame_equal(again.clauses(item), run.clauses(item))


def test_the_rules_that_score_a_training_window_know_nothing_of_it(store):
    sales, items, _ = samples.shop_tables()
    whyrec.import_purchases("shop", sales, items)
    task = PredictionTask.test(whyrec.open_dataset(whyrec.dataset_info("shop")), ProtocolSettings())
    start = max(window.start for window in task.training)

    def signals(name):
        data = whyrec.open_dataset(whyrec.dataset_info(name))
        links = ProductLinks(data, start)
        return [
            links.same_buyers(links.sources, 1.0),
            links.same_basket(links.sources),
            links.likeness(links.sources),
        ]

    whyrec.import_purchases("earlier", sales[sales["date"] < pd.Timestamp(start, unit="D")], items)
    for whole, cut in zip(signals("shop"), signals("earlier")):
        assert whole.any() and whole == pytest.approx(cut)


def test_the_dial_shows_what_each_cap_would_train():
    run = whyrec.train("shop", "tsetlin", lasso=0.1)
    path = run.rule_path().set_index("rules")
    assert (
        path.index[0] == 5
        and (path["kept"] <= path.index).all()
        and path["kept"].iloc[-1] == len(shared(run))
    )
    assert path["map@12"].iloc[-1] == run.manifest.validation["map@12"] > path["map@12"].iloc[0]
    short = whyrec.train("shop", "tsetlin", lasso=0.1, rules=8)
    pd.testing.assert_frame_equal(shared(short)[["clause", "weight", "text"]], run.shared_rules(8))
    assert short.manifest.validation["map@12"] == path["map@12"][8]


@pytest.mark.parametrize("rules", [1, 3])
def test_any_cap_is_kept(rules):
    assert len(shared(whyrec.train("shop", "tsetlin", rules=rules))) == rules


@pytest.mark.parametrize("dataset", ["shop", pytest.param("giftshop", marks=pytest.mark.real_data)])
def test_the_printed_card_and_the_orders_give_the_librarys_score(dataset):
    run = whyrec.train(dataset, "card", validation=dataset != "giftshop")
    card, book = run.card(), OrderBook.of(run.data, run.test_start)
    assert list(card) == ["line", "band", "points"] and card["points"].dtype == int
    for customer in run.data.customers.index[:100:25]:
        for row in run.recommend(customer, 1000, run.test_start).iloc[[0, 3, 10, -1]].itertuples():
            assistant, own = book.reader(customer, row.item), run.clauses(row.item).query("bank == 'own'")
            lit = card[[assistant.is_in(line, band) for line, band in zip(card["line"], card["band"])]]
            assert lit["line"].tolist() == card["line"].unique().tolist() and len(own) <= 20
            assert lit["points"].sum() + own["weight"] @ own["text"].map(assistant.fires) == row.score
            assert run.card(customer, row.item, run.test_start).query("lit").index.equals(lit.index)


@pytest.mark.real_data
def test_a_card_is_short_and_its_points_move_one_way():
    card = whyrec.train("giftshop", "card", validation=False).card()
    lines = card[~card["band"].isin(["new to them", "bought before"])].groupby("line")["points"]
    assert lines.ngroups <= 9 and lines.is_monotonic_decreasing.all()


def test_a_cards_settings_limit_it_and_no_other_model_has_one():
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
def test_a_run_up_to_a_holiday_does_not_put_it_behind_buy_again(store, model):
    whyrec.import_purchases("holiday", holiday_shop(np.random.default_rng(0)))
    run = whyrec.train("holiday", model)
    assert run.quality > whyrec.train("holiday", "buy-again").quality - 0.005
    assert not shared(run)["text"].str.contains("last 7 days|as much as usual").any()


def shop_of_ranges(rng, customers=600):
    """Each customer keeps to one of eight ranges. A range's newest product sells well."""
    words = ["alpine", "beach", "city", "desert", "forest", "garden", "harbour", "island"]
    items = pd.DataFrame(
        [
            (f"{word}{n}", f"{word} {word}ware no{word}{n}", 25 * (n - 6) + 3 * at)
            for at, word in enumerate(words)
            for n in range(16)
        ],
        columns=["item", "name", "launch"],
    )
    rows = []
    for customer in range(customers):
        own = items[items["item"].str.startswith(words[min(rng.integers(8, size=2))])]
        for day in rng.choice(200, 6, replace=False):
            on_sale = own["item"][own["launch"] <= day].to_numpy()
            rows.append((customer, on_sale[-1] if rng.random() < 0.4 else rng.choice(on_sale), day))
    sales = pd.DataFrame(rows, columns=["customer", "item", "date"])
    return sales.assign(date=pd.Timestamp("2024-01-01") + pd.to_timedelta(sales["date"], "D")), items[
        ["item", "name"]
    ]


def test_an_item_that_has_never_sold_reaches_the_lists_of_those_who_bought_its_like(store):
    sales, items = shop_of_ranges(np.random.default_rng(0))
    whyrec.import_purchases("ranges", sales, items)
    run = whyrec.train("ranges", "card", final=True)
    assert "alpine15" not in set(sales["item"])
    lists = run.recommend(list(run.data.customers.index), 12, exclude_bought=True)
    offered = set(lists.loc[lists["item"] == "alpine15", "customer"])
    fans = set(sales.loc[sales["item"].str.startswith("alpine"), "customer"].astype(str))
    assert len(offered & fans) > len(fans) / 2 and offered <= fans
    assert "it goes with “alpine" in " ".join(run.reasons(min(offered), "alpine15")["reason"])


def test_a_head_start_is_only_for_an_item_that_has_still_not_sold(store):
    sales, items = shop_of_ranges(np.random.default_rng(0))
    whyrec.import_purchases("ranges", sales, items)
    final = whyrec.train("ranges", "card", final=True)

    def with_head_start(run):
        return {
            item
            for item in run.catalogue
            if "they have never bought this item" in set(run.clauses(item)["text"])
        }

    assert with_head_start(final) == set(items["item"]) - set(sales["item"])
    assert not with_head_start(final.twin)
    customer = final.data.customers.index[0]
    assert "it is a new arrival that is like some best sellers" in set(
        final.reasons(customer, "alpine15")["reason"]
    )
    tables = {"purchases": sales, "items": items}
    with duckdb.connect() as database:
        for name, table in tables.items():
            database.register(name, table)
        scores = database.sql(final.to_sql()).df().set_index(["customer", "item"])["score"]
    expected = final.recommend(customer, len(items)).set_index("item")["score"]
    assert scores[customer][expected.index].tolist() == expected.tolist()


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
