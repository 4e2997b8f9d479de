"""What every purchase model must do, and what the Tsetlin models do besides."""

import numpy as np
import pandas as pd
import pytest
import shap

import whyrec
from tests.support import samples
from whyrec.plugins.discovery import PURCHASE_MODELS
from whyrec.purchases.models.base import InputSettings
from whyrec.tsetlin.kernels import threads

RIVALS = [name for name, model in PURCHASE_MODELS.items() if issubclass(model.schema, InputSettings)]
VARIANTS = [*PURCHASE_MODELS, *(f"{name}:full" for name in RIVALS)]
CLAUSE_MODELS = ["tsetlin", "card", "tsetlin-paper"]


def fitted(variant, dataset="shop", **settings):
    model, _, inputs = variant.partition(":")
    small = {
        "gbdt": {"trees": 30, "leaf_rows": 20},
        "tree": {"leaf_rows": 50},
        "tsetlin": {"epochs": 2},
    }
    return whyrec.train(
        dataset, model, **small.get(model, {}) | ({"inputs": inputs} if inputs else {}) | settings
    )


def record_of(run, customer):
    purchases = run.data.purchases_of(customer)
    return {
        "attributes": run.data.customers.loc[customer].to_dict(),
        "purchases": list(zip(purchases["item"], purchases["date"]))[::-1],
    }


@pytest.fixture(params=VARIANTS)
def run(request):
    return fitted(request.param)


@pytest.fixture(params=CLAUSE_MODELS)
def clause_run(request):
    return fitted(request.param)


def test_it_finds_the_pattern(run):
    floor = 0.1 if run.model == "popularity" else 0.55 if run.recommender.features.has_facts else 0.3
    assert run.metrics["map@12"] > floor
    assert {"map@1", "map@100", "first_time_map@12", "coverage@12"} < set(run.metrics)


def test_lists_are_sorted_whole_and_the_same_in_any_company(run):
    both = run.recommend(["c005", "c001"], top=5)
    assert (
        list(both) == ["customer", "item", "score"]
        and both["customer"].tolist() == ["c005"] * 5 + ["c001"] * 5
    )
    alone = run.recommend("c001", top=1000)
    assert sorted(alone["item"]) == sorted(run.catalogue) and alone["score"].is_monotonic_decreasing
    assert alone["score"][:5].tolist() == pytest.approx(both["score"][5:].tolist(), abs=1e-4)
    assert run.recommend([]).empty


def test_bought_items_can_be_left_out(run):
    kept = run.recommend("c001", 1000, exclude_bought=True)["item"]
    assert set(kept) == set(run.catalogue) - set(run.data.purchases_of("c001")["item"])


def test_a_record_scores_as_the_same_customer_does(run):
    for as_of in (None, run.test_start):
        table = (
            run.recommend(["c007", record_of(run, "c007"), {}], as_of=as_of)
            .groupby("customer")["score"]
            .apply(list)
        )
        assert table["new 2"] == pytest.approx(table["c007"], abs=1e-4)
        assert len(table["new 3"]) == 12


def test_an_explanation_adds_up_to_the_score(run):
    top = run.recommend("c001", 1, run.test_start).iloc[0]
    explanation = run.explain("c001", top["item"], run.test_start)
    assert isinstance(explanation, shap.Explanation) and len(set(explanation.feature_names)) == len(
        explanation.values
    )
    assert explanation.base_values + explanation.values.sum() == pytest.approx(top["score"], abs=1e-4)


@pytest.mark.parametrize("variant", VARIANTS)
def test_nothing_from_the_test_window_reaches_the_features_or_the_model(variant):
    sales, items, customers = samples.shop_tables()
    later = sales["date"] >= samples.TEST_START
    rng = np.random.default_rng(1)
    # Other buyers and other items, among them some that the data has never named.
    changed = sales[later].assign(
        customer=rng.choice(["a-new", "c003", "c100"], later.sum()),
        item=rng.choice(["a-new", "i29", "i30"], later.sum()),
    )
    whyrec.import_purchases("changed shop", pd.concat([changed, sales[~later]]), items, customers)
    one, two = fitted(variant), fitted(variant, "changed shop")
    np.testing.assert_equal(one.recommender.features.arrays, two.recommender.features.arrays)
    np.testing.assert_equal(one.recommender.model.arrays, two.recommender.model.arrays)
    pd.testing.assert_frame_equal(
        *(run.recommend(["c001", "c003"], as_of=samples.TEST_START) for run in (one, two))
    )
    assert one.manifest.validation == two.manifest.validation and one.metrics != two.metrics


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_bare_table_with_no_attributes_works(variant):
    whyrec.import_purchases("bare shop", samples.shop_tables(customers=12, items=9)[0])
    assert len(fitted(variant, "bare shop").recommend("c001", top=3)) == 3


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda run: run.recommend("c01"), "customer 'c01'. Did you mean"),
        (lambda run: run.explain("c001", "i1"), "item 'i1'. Did you mean"),
        (lambda run: run.recommend("c001", top=0), "top must be"),
        (lambda run: run.recommend("c001", as_of="01/02/2024"), "YYYY-MM-DD"),
        (lambda run: run.recommend({"attributes": {"regoin": "north"}}), "Did you mean 'region'"),
        (lambda run: run.recommend({"attributes": {"region": "nort"}}), "Did you mean 'north'"),
        (lambda run: run.recommend({"purchases": ["i01"]}), r"must be \(item, date\)"),
        (lambda run: run.lists({"purchases": []}), "takes customers' ids"),
        (lambda run: run.record("c001", "add"), "must be a whyrec.Edit"),
        (lambda run: run.preview(whyrec.ClauseEdit("S1", "a")), "must be a number"),
        (lambda run: run.evidence("i01").compare("i02"), r"run.evidence\(item\), not 'i02'"),
        (lambda run: whyrec.list_datasets("photo"), "Did you mean 'photos'"),
        (lambda run: fitted("popularity").clauses("i01"), "has no clauses"),
        (lambda run: fitted("tsetlin", catalogue=5).explain("c001", "i30"), "not among the 5"),
    ],
)
def test_mistakes_get_one_line(call, message):
    with pytest.raises(whyrec.WhyrecError, match=message) as error:
        call(fitted("tsetlin"))
    assert "\n" not in str(error.value)


def test_fired_clauses_add_up_to_the_score_exactly(clause_run):
    for item, score in clause_run.recommend("c002", 6)[["item", "score"]].itertuples(index=False):
        clauses = clause_run.clauses(item, "c002")
        assert clauses["weight"][clauses["fires"]].sum() == score


@pytest.mark.parametrize("top", [1, 5, 100])
def test_the_cascade_returns_the_same_list(clause_run, top):
    customers = [*clause_run.data.customers.index[:25], {}]
    for exclude in (False, True):
        lists = (
            clause_run.recommend(customers, top, exclude_bought=exclude, cascade=cascade)
            for cascade in (False, True)
        )
        pd.testing.assert_frame_equal(*lists, check_exact=True)


def test_the_cascade_skips_work():
    run = fitted("tsetlin-paper")
    assert (
        run.recommender.cascade.shortlist(
            run.recommender.histories("c001", None), 1, np.arange(len(run.catalogue))
        ).work
        < 0.9
    )


@pytest.mark.parametrize("model", CLAUSE_MODELS)
def test_adding_and_removing_an_item_touches_no_other(model):
    def scores(run):
        return run.recommend("c002", 100).set_index("item")["score"].to_dict()

    original = fitted(model, catalogue=20)
    extra = next(item for item in original.data.items.index if item not in original.catalogue)
    added = whyrec.add_item(original, extra)
    removed = whyrec.remove_item(added, original.catalogue[3])
    assert scores(added) == scores(original) | {extra: scores(added)[extra]}
    assert scores(removed) == {
        item: score for item, score in scores(added).items() if item != original.catalogue[3]
    }
    assert model != "tsetlin-paper" or (added.clauses(extra)["bank"] == "own").any()
    assert len({original.id, added.id, removed.id}) == 3 and len(whyrec.open_run(original.id).catalogue) == 20


@pytest.mark.parametrize("model", CLAUSE_MODELS)
def test_the_thread_count_does_not_change_the_model(monkeypatch, model):
    arrays = fitted(model).recommender.model.arrays
    monkeypatch.setattr(threads, "thread_count", lambda: 1)
    np.testing.assert_equal(fitted(model, force=True).recommender.model.arrays, arrays)


def test_an_item_that_never_sold_is_ranked_by_its_attributes():
    scores = (
        fitted("tsetlin", catalogue="all")
        .recommend(["c000", "c001"], 100)
        .query("item == 'i30'")["score"]
        .tolist()
    )
    assert scores[0] > scores[1]


def test_one_id_is_one_customer():
    run = fitted("tsetlin")
    pd.testing.assert_frame_equal(next(run.lists("c001")), next(run.lists(["c001"])))


def test_a_day_after_the_data_ages_the_purchases_and_keeps_the_sales():
    def facts(customer, as_of):
        explanation = run.explain(customer, "i01", as_of)
        return dict(zip(explanation.feature_names, explanation.data))

    run, record = fitted("tsetlin"), {"purchases": [("i01", "2024-07-04")]}
    sales = [about.name for about in run.recommender.features.attributes if about.group == "item"]
    at_the_end = facts("c001", None)
    for as_of in ("2024-07-05", "2300-01-01"):
        later = facts(record, as_of)
        assert later["Days since last bought"] == (pd.Timestamp(as_of) - pd.Timestamp("2024-07-04")).days
        assert sales and all(later[name] == at_the_end[name] for name in sales)


def test_reasons_gather_the_latent_factors():
    run = fitted("tsetlin-paper")
    explanation, reasons = run.explain("c001", "i01"), run.reasons("c001", "i01")
    latent = explanation.values[[about.latent for about in run.recommender.features.attributes]]
    tastes = reasons[reasons["reason"].str.contains("taste")]
    assert 1 <= len(tastes) <= 2 < np.count_nonzero(latent)
    groups = np.array([about.group for about in run.recommender.features.attributes if about.latent])
    sums = [latent[groups == group].sum() for group in ("customer", "purchase")]
    assert all(np.isclose(points, sums).any() for points in tastes["contribution"])
