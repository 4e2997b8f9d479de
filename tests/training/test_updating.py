from itertools import count

import numpy as np
import pandas as pd
import pytest

import whyrec
from tests.support import samples, stores
from whyrec import ClauseEdit
from whyrec.purchases.campaigns.run_changes import lasting_model
from whyrec.purchases.explain.clauses.item_clauses import ItemClauses
from whyrec.purchases.features.item_similarity import Term
from whyrec.purchases.features.readable.tastes import Taste, Tastes
from whyrec.purchases.models.points.feature_mapping import map_features
from whyrec.purchases.models.points.update_points import map_model
from whyrec.purchases.what_if.customer_record import score_records
from whyrec.tsetlin.rules import Rules

CUT = samples.FIRST_DAY + pd.Timedelta(days=165)
NUMBERS = count()


@pytest.fixture
def shop():
    """A dataset's name, and a function that adds a fortnight with a new customer, item and department."""
    name, (sales, items, customers) = f"weekly{next(NUMBERS)}", samples.shop_tables()
    whyrec.import_purchases(name, sales[sales["date"] < CUT], items, customers)
    later = pd.concat([sales[sales["date"] >= CUT], pd.DataFrame([("new", "a", CUT)], columns=sales.columns)])
    added = (
        pd.DataFrame({"item": ["a"], "department": "art"}),
        pd.DataFrame({"customer": ["new"], "region": "east"}),
    )
    yield name, lambda: whyrec.append_purchases(name, later, *added)
    whyrec.delete_dataset(name)


def test_a_final_run_learns_from_the_newest_window_and_has_its_twins_figures():
    twin, final = whyrec.train("shop", "card"), whyrec.train("shop", "card", final=True)
    assert final.metrics == twin.metrics and final.twin.id == twin.id and "twin" in final.label
    assert final.audit().equals(twin.audit()) and "final" not in twin.settings
    learned = [run.recommender.model.learned_task.training[-1].start for run in (twin, final)]
    assert learned[1] == learned[0] + 30 and not final.recommend("c001").equals(twin.recommend("c001"))
    assert whyrec.edit_clauses(final, ClauseEdit("S1")).metrics == twin.metrics
    with pytest.raises(whyrec.SettingError, match="twin"):
        final.evidence("i01")


@pytest.mark.parametrize("model", ["card", "tsetlin"])
def test_an_update_keeps_the_rules_their_ids_and_the_edits(shop, model):
    name, add = shop
    plain = whyrec.train(name, model, final=True, validation=False, lasso=0.5)
    item = max(plain.catalogue, key=lambda item: len(plain.clauses(item)))
    edits = [ClauseEdit("S1"), ClauseEdit("S2", 99), ClauseEdit("I1", 0, item), ClauseEdit("I2", 77, item)]
    run = whyrec.edit_clauses(plain, edits)
    assert whyrec.update(run) is run
    add()
    new, unedited = whyrec.update(run), whyrec.update(plain)
    assert whyrec.update(run).id == new.id and "a" in new.catalogue
    assert new.twin.config.dataset == new.config.dataset and new.metrics == new.twin.metrics

    before, after, free = (one.clauses(item).set_index("clause") for one in (run, new, unedited))
    assert after["text"].to_dict() == before["text"].to_dict() and not {"S1", "I1"} & set(after.index)
    assert all(after["weight"][edit.clause] == edit.weight for edit in edits if edit.weight)
    # No rule makes up for a muted one.
    others = after.index.difference([edit.clause for edit in edits])
    assert after["weight"][others].equals(free["weight"][others])
    assert not after["weight"][others].equals(before["weight"][others])
    assert np.array_equal(np.sign(after["weight"]), np.sign(before["weight"][after.index]))
    assert new.quality > 0.95 * whyrec.train(name, model, validation=False, lasso=0.5).quality


def test_rules_mean_the_same_on_later_data(shop):
    name, add = shop
    run = whyrec.train(name, "tsetlin", validation=False)
    add()
    data = whyrec.train(name, "popularity").data
    features = map_features(run.recommender.features, data, data.items.index.get_indexer(run.catalogue))
    kept = type(run.recommender)(map_model(run.recommender.model, features), 0)
    texts = [kept.clauses(item).table()["text"].tolist() for item in run.catalogue]
    assert texts == [run.clauses(item)["text"].tolist() for item in run.catalogue]
    assert "” products" in str(texts) and "with its department" in str(texts)
    for customer in ("c001", "c002", "c003"):
        both = run.recommender, kept
        assert np.array_equal(*(score_records(one.model, [one.record(customer, CUT)]) for one in both))


def test_a_taste_keeps_its_products_when_their_category_is_renamed(small_shop):
    features = whyrec.train("shop", "card", validation=False).recommender.features
    toys = Tastes.from_literals(
        features.data, [Taste("T1", "Toys", {Term("attribute", "toys", "department"): 1})]
    )
    sales, items, customers = samples.shop_tables(customers=60, items=18)
    info = whyrec.import_purchases("shop", sales, items.replace({"toys": "games"}), customers, replace=True)
    later = map_features(features.with_tastes(toys), whyrec.open_dataset(info), features.catalogue)
    for tastes in (later.basket.tastes, toys):
        assert tastes.products[:, [0]].nonzero()[0].tolist() == list(range(2, 19, 3))


def test_a_customers_change_is_split_into_causes_that_add_up(shop):
    name, add = shop
    run = whyrec.train(name, "card", final=True, validation=False)
    add()
    new = whyrec.update(run)
    for customer in ("c000", "new"):
        found = whyrec.changes(run, new, customer)
        table = found.customer.set_index("item")
        causes = table[["own_purchases", "shop_sales", "model"]].sum(axis=1)
        assert causes.tolist() == (table["after"] - table["before"]).tolist()
        assert table["after"][:12].to_dict() == new.recommend(customer).set_index("item")["score"].to_dict()
    assert table["own_purchases"].any()
    # The old run sees their new purchases beside the sales as they stood.
    table = whyrec.changes(run, new, "c000").customer.set_index("item").drop("a", errors="ignore")
    theirs = run.recommend(new.record("c000"), 31, "2024-06-29").set_index("item")["score"]
    assert (table["before"] + table["own_purchases"]).to_dict() == theirs[table.index].to_dict()

    old, now = (one.clauses("i01").set_index("clause")["weight"] for one in (run, new))
    gaps = (now - old).filter(like="S")
    assert found.rules.set_index("clause")["change"].to_dict() == gaps[gaps != 0].to_dict() != {}
    assert found.items["change"].sum() == pytest.approx(0) and whyrec.changes(run, run).items.empty


def test_it_says_when_the_shop_has_outgrown_its_rules(store):
    rng = np.random.default_rng(0)
    visits = pd.DataFrame({"customer": rng.integers(200, size=8000), "day": rng.integers(330, size=8000)})
    # At first everyone buys the same few things, and later each has habits of their own.
    habit = (7 * visits["customer"] + rng.integers(3, size=8000)) % 60
    visits["item"] = np.where(visits["day"] < 150, rng.zipf(1.5, 8000) % 60, habit)
    visits["date"] = samples.FIRST_DAY + pd.to_timedelta(visits.pop("day"), "D")
    early = visits["date"] < samples.FIRST_DAY + pd.Timedelta(days=150)
    whyrec.import_purchases("mine", visits[early])
    run = whyrec.train("mine", "card", lines=1, product_rules=0, validation=False)
    whyrec.append_purchases("mine", visits[~early])
    new = whyrec.update(run)
    assert "fresh training would be clearly better" in new.warnings[-1]
    assert (
        whyrec.train("mine", "card", lines=1, product_rules=0, validation=False).quality > 1.05 * new.quality
    )


def test_another_model_is_trained_again(shop):
    name, add = shop
    run = whyrec.train(name, "buy-again", catalogue=20)
    add()
    assert whyrec.update(run).id == whyrec.train(name, "buy-again", catalogue=20).id != run.id


def test_rules_follow_a_renamed_value_and_go_with_one_that_has_vanished(store):
    """The stored release's `tsetlin` may have rules about a category or a customer's attribute."""
    run = whyrec.open_run(whyrec.open_scenario(stores.unpack("store-5f9fc15", store)["scenario"]).run)
    sales, items, customers = samples.shop_tables(customers=60, items=15)
    items = items.replace({"toys": "games", "garden": "kitchen"}).drop(3)
    later = sales[sales["item"] != "i03"], items, customers.replace({"north": "west", "south": "Süd"})
    data = whyrec.open_dataset(whyrec.import_purchases("shop", *later, history=2, replace=True))
    assert len(whyrec.update(run).changes_since(run, "c001")) >= 12

    model, size = run.recommender.model, len(run.recommender.features.profile_encoding)
    every = Rules.from_lists([{(literal,): 1 + literal for literal in range(2 * size)}], size).to_arrays(
        "own"
    )
    model = type(model)(model.settings, model.arrays | every | {"owners": np.array([0])}, model.features)
    lasting, catalogue = lasting_model(model, data), data.items.index.get_indexer(run.catalogue[:1])
    kept = map_model(lasting, map_features(lasting.features, data, catalogue))
    before, after = (ItemClauses(one, 0).table().set_index("clause")["text"] for one in (model, kept))
    is_lost = before.str.contains("garden|north|“Thing 3”")
    assert all(before.str.contains(word).any() for word in ("toys", "garden", "north", "south", "“Thing 3”"))
    assert after.equals(before[~is_lost].str.replace("toys", "games").str.replace("south", "Süd"))
