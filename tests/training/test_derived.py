"""Previews, and the runs that are made by editing another."""

from dataclasses import replace

import pandas as pd
import pytest

import whyrec
from tests.purchases.models.test_models import CLAUSE_MODELS, fitted
from tests.support.stores import unpack
from whyrec import ClauseEdit
from whyrec.experiments import comparison


@pytest.fixture(params=CLAUSE_MODELS)
def run(request):
    return fitted(request.param)


def scores(run):
    return run.recommend(run.data.customers.index[:30], 100)


def named(run, item="i01"):
    return run.clauses(item).set_index("clause")["text"].to_dict()


def mute(run, rank, item="i01"):
    return ClauseEdit(run.clauses(item)["clause"].iloc[rank], 0, item)


def test_a_run_made_from_a_preview_carries_the_previews_edits(run):
    first, second = mute(run, 0), mute(run, 1)
    both = whyrec.edit_clauses(run.preview(first), second)
    alone = whyrec.edit_clauses(run, second)
    assert both.id == whyrec.edit_clauses(run, [first, second]).id != alone.id
    assert first.clause in named(alone) and first.clause not in named(both)

    for derive in (
        whyrec.remove_item,
        lambda run, item: whyrec.add_item(whyrec.remove_item(run, item), item),
    ):
        assert first.clause not in named(derive(run.preview(first), "i02"))
        assert first.clause in named(derive(run, "i02"))


def test_a_preview_is_judged_as_the_stored_run_is(run):
    edits = [replace(mute(run, rank), weight=900 * rank) for rank in range(5)]
    preview, stored = run.preview(edits), whyrec.edit_clauses(run, edits)
    assert preview.id == stored.id and preview.metrics == pytest.approx(stored.metrics)
    assert preview.metrics["map@100"] != run.metrics["map@100"]
    pd.testing.assert_frame_equal(preview.evaluate(), stored.evaluate())
    pd.testing.assert_frame_equal(preview.overview.literal_counts, stored.overview.literal_counts)


def test_an_edited_run_is_no_repeat_of_its_original(run):
    runs = [run, *(whyrec.edit_clauses(run, mute(run, rank)) for rank in range(2))]
    table = comparison.quality_and_cost_table(runs)
    assert table["runs"].tolist() == [1, 1, 1] and table["label"].is_unique
    assert sorted(table["quality"]) == sorted(one.quality for one in runs)
    assert len({one.title for one in runs}) == 3 and not comparison.why_not_comparable(runs)
    assert not comparison.why_not_comparable([run, whyrec.remove_item(run, "i02")])


def test_an_id_stays_with_its_clause_in_every_derived_run(run):
    before, muted = named(run), mute(run, 0)
    lightest = ClauseEdit(run.clauses("i01")["clause"].iloc[-1], 500, "i01")
    edited = whyrec.edit_clauses(whyrec.edit_clauses(run, muted), lightest)
    smaller = whyrec.remove_item(edited, run.catalogue[run.catalogue != "i01"][0])
    larger = whyrec.add_item(smaller, run.catalogue[run.catalogue != "i01"][0])
    del before[muted.clause]
    for derived in (run.preview(muted), edited, smaller, larger):
        assert named(derived) == before
    assert larger.clauses("i01").set_index("clause")["weight"][lightest.clause] == 500


def test_edits_and_scenarios_of_format_1_mean_what_they_meant(store):
    """There a clause's id was its rank by weight in each run. The store also has a run that was made from
    a preview, and so holds two edits under the key of one."""
    expected = unpack("store-1-edited", store)
    for run_id, answers in expected["runs"].items():
        run = whyrec.open_run(run_id)
        assert run.recommend("c001")["score"].tolist() == answers["scores"]
        assert named(run) == answers["clauses"]

    scenario = whyrec.open_scenario(expected["scenario"])
    once, twice = whyrec.open_run(scenario.run), whyrec.open_run(expected["twice"])
    pd.testing.assert_frame_equal(scores(once.preview(scenario.clause_edits)), scores(twice))
    pd.testing.assert_frame_equal(scores(whyrec.edit_clauses(once, scenario.clause_edits)), scores(twice))

    original = whyrec.open_run(expected["original"])
    kept = named(original)
    del kept["S3"]
    assert named(whyrec.edit_clauses(original, ClauseEdit("S3"))) == kept


def test_a_run_of_version_1_of_tsetlin_explains_and_is_edited_but_must_be_trained_again_to_learn(store):
    unpack("store-1", store)
    runs = map(whyrec.open_run, whyrec.list_runs().query("model == 'tsetlin'")["id"])
    run = next(run for run in runs if "i03" not in run.catalogue)
    scores = run.recommend("c001", 100).set_index("item")["score"]
    explanation = run.explain("c001", "i01")
    assert "Affinity with their purchases" in explanation.feature_names and "version 1" in run.label
    assert explanation.base_values + explanation.values.sum() == pytest.approx(scores["i01"], abs=1e-4)
    assert run.reasons("c001", "i01")["contribution"].sum() == pytest.approx(scores["i01"], abs=1e-4)
    fewer = whyrec.remove_item(run, "i02").recommend("c001", 100).set_index("item")["score"]
    assert fewer.equals(scores.drop("i02")) and run.rule_path().empty

    whyrec.append_purchases("shop", pd.DataFrame({"customer": ["c001"], "item": "i01", "date": "2024-07-01"}))
    for learn in (whyrec.update, lambda run: whyrec.add_item(run, "i03")):
        with pytest.raises(whyrec.SettingError, match="Train 'tsetlin' again"):
            learn(run)
