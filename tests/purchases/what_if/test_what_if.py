import json
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import shap
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import whyrec
from tests.purchases.models.test_models import CLAUSE_MODELS, fitted
from tests.support import samples
from whyrec import ClauseEdit, Edit
from whyrec.purchases.what_if import candidate_edits, counterfactuals

customers = st.integers(0, 159).map("c{:03}".format)
items = st.integers(0, 29).map("i{:02}".format)
dates = st.integers(0, samples.DAYS - 1).map(
    lambda day: f"{samples.FIRST_DAY + pd.Timedelta(days=day):%Y-%m-%d}"
)


@pytest.fixture(scope="module", params=CLAUSE_MODELS)
def run(request):
    return fitted(request.param)


def order(run, customer):
    return run.recommend(customer, 100)["item"].tolist()


@given(
    customers,
    st.lists(st.sampled_from(["set", "add", "remove", "redate", "swap", "change"]), max_size=4),
    st.data(),
)
def test_an_edited_record_scores_as_the_same_record_given_afresh(run, customer, kinds, data):
    bought = run.data.purchases_of(customer)
    attributes = run.data.customers.loc[customer].to_dict()
    purchases, edits = (
        {(item, f"{date:%Y-%m-%d}"): {} for item, date in zip(bought["item"], bought["date"])},
        [],
    )
    for kind in kinds:
        old = data.draw(st.sampled_from(sorted(purchases)))
        new = (
            data.draw(items) if kind != "redate" else old[0],
            data.draw(dates) if kind != "swap" else old[1],
        )
        assume(new not in purchases)
        if kind == "set":
            name, value = data.draw(st.sampled_from([("region", "west"), ("age", 61.0), ("age", None)]))
            attributes[name] = value
            edits.append(Edit(kind, name=name, value=value))
        elif kind == "change":
            name, value = data.draw(st.sampled_from([("department", "toys"), ("price", 3.25)]))
            purchases[old][name] = value
            edits.append(Edit(kind, *old, name, value))
        elif kind == "add":
            purchases[new] = {}
            edits.append(Edit(kind, *new))
        else:
            changes = purchases.pop(old)
            purchases |= {"remove": {}, "redate": {new: changes}, "swap": {new: {}}}[kind]
            edits.append(Edit(kind, *old, value={"redate": new[1], "swap": new[0]}.get(kind)))
    afresh = {"attributes": attributes, "purchases": [(*key, changes) for key, changes in purchases.items()]}
    edited = json.loads(json.dumps(run.record(customer, edits)))
    pd.testing.assert_frame_equal(run.recommend(edited, 100), run.recommend(afresh, 100), check_exact=True)


def test_a_changed_purchase_reaches_every_kind_of_feature():
    run, record = fitted("logistic:full"), {"purchases": [("i00", "2024-06-01")]}
    changed = run.record(record, [Edit("change", "i00", "2024-06-01", "department", "toys")])
    for who, department, share in ((record, "garden", "0%"), (changed, "toys", "100%")):
        explanation = run.explain(who, "i02")
        shown = dict(zip(explanation.feature_names, explanation.display_data))
        assert (shown["Latest purchase: department"], shown["Same department before"]) == (department, share)
        plain = fitted("tsetlin").explain(who, "i02")["Purchases with its department"]
        assert plain.data == (department == "toys")
    assert run.record("c001", [Edit("blank")]) == {
        "attributes": {"age": None, "region": None},
        "purchases": [],
    }


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (Edit("remove", "i01", "2023-01-01"), "has no purchase"),
        (Edit("add", "i01", "2030-01-01"), "history ends on 2024-06-28"),
        (Edit("set", name="age", value="old"), "must be a number"),
        (Edit("add", "i01"), "item and its date"),
        (Edit("delete"), "kind of edit"),
    ],
)
def test_an_impossible_edit_is_refused(edit, message):
    with pytest.raises(whyrec.WhyrecError, match=message):
        fitted("tsetlin").record("c001", [edit])


@settings(max_examples=12)
@given(customers, st.integers(2, 9), st.integers(1, 2))
def test_counterfactuals_match_brute_force_on_a_small_space(run, customer, rank, top):
    item, record = order(run, customer)[rank], run.recommender.record(customer, None)
    space = candidate_edits.single_edits(
        run.recommender.model, record, run.recommender.place(item), range(5), ()
    )
    space = list({(edit.item, edit.name * (edit.kind == "set")): edit for edit in space}.values())[-7:]
    subsets = [edits for size in range(1, 7) for edits in combinations(space, size)]
    lists = run.recommend([run.record(customer, edits) for edits in subsets], top)
    lifted = set(lists.loc[lists["item"] == item, "customer"])
    works = [set(edits) for number, edits in enumerate(subsets, 1) if f"new {number}" in lifted]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(counterfactuals, "single_edits", lambda *_: space)
        answer = run.counterfactuals(customer, item, top)
    assert all(set(option) in works for option in answer.options)
    assert [len(option) for option in answer.options[:1]] == [len(edits) for edits in works[:1]]
    assert answer.minimal if works else answer.proved >= min(6, len(space))


def test_options_work_differ_and_respect_locks(run):
    item, locked = order(run, "c010")[3], ["region", "department"]
    answer = run.counterfactuals("c010", item, locked=locked)
    assert answer.rank == 4 and len(answer.options) > 1
    for option in answer.options:
        assert order(run, run.record("c010", option))[0] == item and not {edit.name for edit in option} & set(
            locked
        )
    assert not any(set(one) <= set(other) for one, other in combinations(answer.options, 2))


def test_the_search_is_bounded_and_says_when_it_found_nothing(run):
    last = order(run, "c010")[-1]
    assert run.counterfactuals("c010", last).tried <= counterfactuals.BUDGET
    answer = run.counterfactuals("c010", last, locked=candidate_edits.lockable(run.data))
    assert (answer.options, answer.minimal, answer.tried) == ([], False, 0)
    assert run.counterfactuals("c010", last, top=100).options == [[]]


def test_a_ties_edit_swaps_the_pair(run):
    ties = run.ties("c010").dropna()
    assert len(ties)
    for tie in ties.itertuples():
        assert order(run, "c010")[tie.rank - 1 : tie.rank + 1] == [tie.upper, tie.lower]
        after = order(run, run.record("c010", [tie.edit]))
        assert after.index(tie.lower) < after.index(tie.upper)


@given(customers, items)
def test_values_and_fired_clauses_add_up_to_the_score(run, customer, item):
    score = run.recommend(customer, 100).set_index("item")["score"][item]
    explanation, clauses = run.explain(customer, item), run.clauses(item, customer)
    assert explanation.base_values + explanation.values.sum() == pytest.approx(score, abs=1e-9)
    assert clauses["weight"][clauses["fires"]].sum() == score
    readable = clauses[clauses["conditions"] > 0]
    assert (readable["fires"] == (readable["failing"].map(len) == 0)).all()


def test_shaps_own_plots_accept_the_results(run):
    import matplotlib

    matplotlib.use("agg")
    crowd = run.explain(run.data.customers.index[:20], "i01")
    assert crowd.shape[0] == 20
    for plot, explanation in (
        (shap.plots.beeswarm, crowd),
        (shap.plots.bar, crowd),
        (shap.plots.waterfall, run.explain("c001", "i01")),
    ):
        assert plot(explanation, show=False).get_yticklabels()


def test_editing_clauses_makes_a_new_run_and_leaves_the_old(run):
    def score(which):
        return which.recommend("c002", 100).set_index("item")["score"][item]

    item = order(run, "c002")[0]
    before, fired = score(run), run.clauses(item, "c002").query("fires")
    edits = [ClauseEdit(fired["clause"].iloc[0], 0, item), ClauseEdit(fired["clause"].iloc[-1], 2.5, item)]
    saved = whyrec.edit_clauses(run, edits)
    assert score(run.preview(edits)) == score(saved) == before - fired["weight"].iloc[[0, -1]].sum() + 2.5
    assert (
        saved.id != run.id
        and score(whyrec.open_run(run.id)) == before
        and saved.cost["seconds"] == run.cost["seconds"]
    )


def test_muting_an_attribute_removes_its_influence(run):
    attribute = (
        "Share of visits with it" if run.recommender.features.has_basket else "Any purchase: department"
    )
    edits, crowd = [ClauseEdit(attribute=attribute)], run.data.customers.index[:40]
    named = [attribute == one.family for one in run.recommender.attribution(crowd, "i01", None).attributes]
    assert run.explain(crowd, "i01").values[:, named].any()
    assert not run.preview(edits).explain(crowd, "i01").values[:, named].any()
    effect, nothing = run.effect(edits), run.effect([])
    assert 0 < effect["changed"] <= effect["customers"] and effect["after"] != effect["before"]
    assert (nothing["changed"], nothing["after"]) == (0, effect["before"])


def test_evidence_counts_what_happened_in_the_test_window(run):
    evidence = run.evidence("i01")
    row = evidence.search(by="coverage").query("coverage < 0.8").iloc[0]
    sales = samples.shop_tables()[0]
    buyers = set(sales[(sales["item"] == "i01") & (sales["date"] >= samples.TEST_START)]["customer"])
    fired = {who for who in evidence.customers if run.clauses("i01", who, run.test_start)["fires"][row.name]}
    assert (row["customers"], row["rate"]) == (len(fired), len(fired & buyers) / len(fired))
    assert evidence.base_rate == len(buyers & set(evidence.customers)) / len(evidence.customers)
    assert set(evidence.examples(row["clause"])["customer"]) <= fired
    assert evidence.audience()[0].startswith("It scores higher when")
    assert evidence.compare(evidence).diff(axis=1)["second"].abs().max() == 0


def test_the_json_export_is_enough_to_score_a_customer(run):
    explanation = run.explain("c002", "i02")
    numbers, words = (
        dict(zip(explanation.feature_names, row)) for row in (explanation.data, explanation.display_data)
    )

    def holds(condition):
        number, word = numbers[condition["attribute"]], words[condition["attribute"]]
        above = "at_least" not in condition or number >= np.float32(condition["at_least"])
        below = not number >= np.float32(condition.get("under", np.inf))
        return (
            above
            and below
            and word in condition.get("is", [word])
            and word not in condition.get("is_not", [])
        )

    clauses = json.loads(run.evidence("i02").to_json())["clauses"]
    total = sum(
        clause["weight"]
        for clause in clauses
        if clause["conditions"] and all(map(holds, clause["conditions"]))
    )
    assert total == pytest.approx(explanation.base_values + explanation.values.sum())
    assert run.evidence("i02").to_csv().count("\n") == len(clauses) + 1


@pytest.mark.parametrize(
    ("dataset", "model", "kinds"),
    [
        pytest.param("giftshop", "tsetlin", {"product", "taste"}, marks=pytest.mark.real_data),
        ("shop", "tsetlin-paper", {"categorical", "latent", "numeric"}),
    ],
)
def test_the_overview_counts_every_literal_once(dataset, model, kinds):
    run = whyrec.train(dataset, model, validation=dataset != "giftshop")
    overview, own = run.overview, run.recommender.model.own
    counts = overview.literal_counts
    assert counts["predicted"].sum() == len(run.cases)
    assert (
        counts.drop(columns="predicted")
        .sum()
        .equals(overview.inclusions.query("bank == 'own'")[counts.columns[1:]].sum())
    )
    assert counts["for, plain"].sum() == sum(
        (own.clause(index) < own.features).sum() for index in np.flatnonzero(own.weights > 0)
    )
    assert set(overview.inclusion_by_kind.index) >= kinds
    assert "Customer: age" in fitted("mlp").overview.first_layer


# The small shop's card has too few bands to need zooming, so the card is the gift shop's.
@pytest.mark.parametrize(
    "model", ["tsetlin", "tsetlin-paper", pytest.param("card", marks=pytest.mark.real_data)]
)
def test_each_zoom_of_the_heatmap_covers_the_same_clauses(model):
    run = whyrec.train("giftshop", "card", validation=False) if model == "card" else fitted(model)
    reading = run.item_clauses(run.catalogue[0] if model == "card" else "i01")
    cells = {level: reading.grid(reading.clauses, level) for level in ("groups", "attributes", "literals")}
    assert len(cells["attributes"]) == sum(len(clause.conditions) for clause in reading.clauses)
    assert cells["literals"]["text"].map(len).sum() == sum(len(clause.literals) for clause in reading.clauses)
    assert cells["groups"]["column"].nunique() <= 13 < cells["literals"]["column"].nunique()


def test_cohorts_divide_the_customers():
    groups = fitted("tsetlin").cohorts("i01", count=1000)
    assert (
        len(groups["Bought it before"])
        == samples.shop_tables()[0].query("item == 'i01'")["customer"].nunique()
    )
    assert (
        sum(len(groups[f"region: {region}"]) for region in ("north", "south", "west"))
        == len(groups["Everyone"])
        == 160
    )


def test_a_scenario_opens_as_it_was_saved(run):
    lighter = ClauseEdit(run.clauses("i01")["clause"][0], 0.5, "i01")
    scenario = whyrec.Scenario(run.id, "c001", None, (Edit("set", name="age", value=33.0),), (lighter,))
    assert whyrec.open_scenario(whyrec.save_scenario(scenario)) == scenario
    with pytest.raises(whyrec.UnknownNameError):
        whyrec.open_scenario("../names/shop")


def test_a_scenario_is_checked_and_stored_as_text(run):
    day, mute = pd.Timestamp("2024-04-02"), ClauseEdit(attribute="Customer: age")
    loose = whyrec.Scenario(run.id, "c001", run.test_start, Edit("add", "i29", day), mute)
    opened = whyrec.open_scenario(whyrec.save_scenario(loose))
    assert (opened.as_of, opened.clause_edits) == (f"{run.test_start:%Y-%m-%d}", (mute,))
    assert run.record("c001", opened.edits) == run.record("c001", loose.edits)
    for wrong in (
        {"run": "none"},
        {"customer": "nobody"},
        {"as_of": "June"},
        {"edits": Edit("remove", "i01")},
    ):
        with pytest.raises(whyrec.WhyrecError):
            whyrec.save_scenario(replace(loose, **wrong))
