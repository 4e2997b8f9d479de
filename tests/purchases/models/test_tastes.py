"""The tastes of `tsetlin`, on a shop where they were planted."""

import duckdb
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge

import whyrec
from tests.support import samples
from whyrec import ClauseEdit
from whyrec.purchases.features.product_links import TasteLinks

SETTINGS = {"validation": False}


@pytest.fixture(scope="module")
def tables():
    return samples.shop_of_tastes()


@pytest.fixture(scope="module")
def run(tables):
    whyrec.import_purchases("tastes", *tables)
    yield whyrec.train("tastes", "tsetlin")
    whyrec.delete_dataset("tastes")


def range_of(item):
    return item.split("-")[0]


def bought_before(sales, day):
    return sales[sales["date"] < day].groupby("customer")["item"].agg(set)


def new_item_and_taste(run):
    """A customer, the first new item in their list, and the taste that gives it most."""
    customer = run.data.customers.index[3]
    item = run.recommend(customer, 1, exclude_bought=True)["item"][0]
    label = (
        run.clauses(item, customer)
        .query("fires and bank == 'own'")["text"]
        .iloc[0]
        .split("“")[1]
        .split("”")[0]
    )
    return customer, item, run.tastes().set_index("label").loc[label]


def test_the_machine_finds_the_planted_ranges_and_names_them(run, tables):
    tastes = run.tastes()
    assert tastes["label"].is_unique and tastes["customers"].is_monotonic_decreasing
    ranges = tastes["products"].map(lambda products: set(map(range_of, products)))
    assert (ranges.map(len) == 1).all() and set.union(*ranges) == set(samples.RANGES)
    assert all(found.pop() in label.lower() for found, label in zip(ranges, tastes["label"]))
    owned = bought_before(tables[0], pd.Timestamp.max)
    assert tastes["customers"].tolist() == [
        (owned.map(set(one).intersection).map(len) > 0).sum() for one in tastes["products"]
    ]


def test_they_beat_random_tastes_and_the_ablation_shows_it(run):
    first_time = run.metrics["first_time_map@12"]
    assert (
        first_time
        > 1.25 * whyrec.train("tastes", "tsetlin", pool="random", **SETTINGS).metrics["first_time_map@12"]
    )
    parts = run.ablation().set_index("part")
    muted = run.preview([ClauseEdit(taste) for taste in run.tastes()["taste"]])
    assert parts.loc["nothing", "first_time_map@12"] == pytest.approx(first_time)
    assert parts.loc["tastes", "first_time_map@12"] == pytest.approx(muted.metrics["first_time_map@12"])
    assert parts.loc["tastes", "first_time_map@12_gain_low"] > 0


def test_the_machine_draws_a_curve_and_keeps_snapshots(run):
    assert run.history["quality"].count() >= 4
    literals = run.taste_literals
    by_stage = literals.groupby("examples")["depth"].sum()
    assert len(by_stage) >= 4 and by_stage.iloc[-1] > 3 * by_stage.iloc[0]
    cells = lambda rows: set(map(tuple, rows[["taste", "literal", "depth"]].to_numpy()))  # noqa: E731
    assert cells(literals[literals["examples"].isna()]) <= cells(
        literals.dropna().query("examples == examples.max()")
    )


def test_a_reason_counts_the_customers_own_products_of_a_taste(run, tables):
    customer, item, taste = new_item_and_taste(run)
    own = bought_before(tables[0], pd.Timestamp.max)[customer] & set(taste["products"])
    assert set(run.tastes(customer).set_index("taste").loc[taste["taste"], "because"]) == own
    link = "and this is another" if item in taste["products"] else "whose buyers often go on to this"
    reasons = run.reasons(customer, item)
    assert reasons["reason"][0].startswith(f"they bought {len(own)} of the “{taste.name}” products, {link}")
    score = run.recommend(customer, 1, exclude_bought=True)["score"][0]
    values = run.explain(customer, item)
    assert reasons["contribution"].sum() == score == pytest.approx(values.base_values + values.values.sum())
    assert values.values[list(values.feature_names).index(f"Taste: {taste.name}")] > 0
    (analyst,), (shopper,) = (
        run.lists([customer], 1, exclude_bought=True, voice=voice) for voice in ("analyst", "shopper")
    )
    assert analyst["reasons"][0].startswith(reasons["reason"][0])
    names = run.data.items["name"][list(bought_before(tables[0], pd.Timestamp.max)[customer])]
    assert shopper["reasons"][0] in {f"Goes with the {name} that you bought" for name in names}


def test_an_item_does_not_count_toward_its_own_link(run):
    features = run.recommender.features
    links, tastes = features.product_links(run.data.last_day + 1), features.basket.tastes
    inside = int(tastes.products[:, [0]].nonzero()[0][0])
    outside = int(np.flatnonzero(tastes.products.sum(axis=1) == 0)[0])
    found = TasteLinks(links, tastes, np.array([inside, outside]))
    bought, members = links.bought.toarray(), tastes.products.toarray()
    strengths = np.sqrt((np.sign(bought) @ members).clip(0, 3))
    expected = Ridge(50, fit_intercept=False).fit(strengths, bought[:, outside]).coef_
    assert found.same_buyers(50)[1] == pytest.approx(expected, abs=1e-4)
    baskets = links.baskets.toarray()
    holds, others = baskets @ members > 0, np.delete(baskets, inside, 1) @ np.delete(members, inside, 0) > 0
    cosines = baskets[:, inside] @ others / (np.sqrt(baskets[:, inside].sum() * holds.sum(axis=0)) + 10)
    assert found.same_basket()[0] == pytest.approx(cosines, abs=1e-5)


def test_details_agree_with_the_orders(run, tables):
    sales, taste = tables[0], run.tastes().iloc[0]
    details = run.taste(taste["taste"], run.test_start)
    before = bought_before(sales, run.test_start)
    holders = before.index[before.map(set(taste["products"]).intersection).map(len) > 0]
    assert set(details.customers) == set(holders)
    later = sales[(sales["date"] >= run.test_start) & sales["customer"].isin(holders)].drop_duplicates(
        ["customer", "item"]
    )
    firsts = later[[item not in before[customer] for customer, item in zip(later["customer"], later["item"])]]
    assert details.held_up.loc["with", "share"] == pytest.approx(
        firsts["item"].isin(details.lifts["item"]).mean()
    )
    assert details.held_up["share"].is_monotonic_decreasing
    best = details.lifts.iloc[0]
    text = f"they bought 2 of the “{taste['label']}” products; they have never bought this item"
    assert run.clauses(best["item"]).set_index("text")["weight"][text] == best[2]
    audit = run.audit("taste").set_index("group").loc[taste["label"]]
    cases = run.cases[run.data.customers.index[run.cases["customer"]].isin(holders)]
    assert (audit["customers"], audit["map@12"]) == (len(cases), pytest.approx(cases["map@12"].mean()))


def test_edits_move_products_and_sql_follows_them(run, tables):
    customer, _, taste = new_item_and_taste(run)
    own = run.tastes(customer).set_index("taste").loc[taste["taste"], "because"]
    edits = [ClauseEdit(taste["taste"], remove=product) for product in own] + [
        ClauseEdit(taste["taste"], add="plain-0")
    ]
    edited = whyrec.open_run(whyrec.edit_clauses(run, edits).id)
    products = edited.tastes().set_index("taste").loc[taste["taste"], "products"]
    assert set(products) == set(taste["products"]) - set(own) | {"plain-0"} and len(run.affected(edits))
    with duckdb.connect() as database:
        database.register("purchases", tables[0])
        database.register("items", tables[1])
        scores = database.sql(edited.to_sql()).df().set_index(["customer", "item"])["score"]
    expected = edited.recommend(list(run.data.customers.index[:40]), 1000).set_index(["customer", "item"])[
        "score"
    ]
    assert scores[expected.index].tolist() == expected.tolist()
    for bad, words in (
        (ClauseEdit("T999"), "T999"),
        (ClauseEdit("T1", 2), "Mute it"),
        (ClauseEdit("T1", add="x"), "x"),
    ):
        with pytest.raises(whyrec.WhyrecError, match=words):
            run.preview(bad)


def test_a_counterfactual_buys_into_a_taste(run):
    record = {"purchases": [("plain-0", "2024-06-01")]}
    item = run.taste("T1").lifts["item"][0]
    found = run.counterfactuals(record, item, top=12, locked=["the item itself"])
    edits = found.options[0]
    assert {range_of(edit.item) for edit in edits} <= set(samples.RANGES)
    assert item in set(run.recommend(run.record(record, edits), 12)["item"])


def test_an_update_keeps_tastes_and_edits_and_a_new_arrival_joins_by_its_name(store, tables):
    sales, items = tables
    cut = sales["date"].max() - pd.Timedelta(days=7)
    whyrec.import_purchases("weekly", sales[sales["date"] <= cut], items)
    run = whyrec.train("weekly", "tsetlin", final=True, **SETTINGS)
    worded = run.taste_literals.query("examples.isna() and kind == 'word'").iloc[0]
    word, muted = worded["literal"].split("“")[1][:-1], "T2" if worded["taste"] == "T1" else "T1"
    edited = whyrec.edit_clauses(run, [ClauseEdit(muted), ClauseEdit(muted, add="plain-1")])
    arrival = pd.DataFrame({"item": ["new"], "name": [f"Latest {word}"]})
    whyrec.append_purchases("weekly", sales[sales["date"] > cut], items=pd.concat([items, arrival]))
    new = whyrec.update(edited)
    before, after = (one.tastes().set_index("taste").sort_index() for one in (edited, new))
    assert after["label"].equals(before["label"]) and "new" in after["products"][worded["taste"]]
    assert after["products"].map(lambda products: set(products) - {"new"}).equals(before["products"].map(set))
    assert new.taste(muted).lifts.empty and new.taste(muted).held_up.empty
    assert "new" in set(new.taste(worded["taste"]).lifts["item"])


def test_a_shop_with_one_product_a_basket_has_no_tastes(store, tables):
    whyrec.import_purchases("single", tables[0].drop_duplicates(["customer", "date"]))
    run = whyrec.train("single", "tsetlin", **SETTINGS)
    assert run.tastes().empty and not run.has_tastes and "tastes" not in set(run.ablation()["part"])
    with pytest.raises(whyrec.SettingError, match="has no tastes"):
        whyrec.train("single", "buy-again").tastes()


def test_the_command_gives_the_librarys_tables(run, command):
    assert command("tastes", "tastes", "--json")[1] == run.tastes().to_dict("records")
    assert run.tastes("c003")["label"][0] in command("tastes", "tastes", "--customer", "c003")[1]
    assert "first_time_map@12" in command("ablation", "tastes", "tsetlin")[1]
