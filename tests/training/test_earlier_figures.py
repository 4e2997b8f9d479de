"""Runs that an earlier release scored on their catalogue alone keep their figures, and meet no new run."""

import pandas as pd
import pytest

import whyrec
from tests.support.stores import unpack
from whyrec.experiments.series import TrainingSeries
from whyrec.render.formats import quality_words
from whyrec.training.driver import produce_run


@pytest.fixture
def earlier(store):
    """The unedited purchase runs of the last release's store, by model."""
    unpack("store-5f9fc15", store)
    runs = [whyrec.open_run(run_id) for run_id in whyrec.list_runs().query("dataset == 'shop'")["id"]]
    return {run.model: run for run in runs if not run.config.edits and not run.config.is_final}


def test_an_earlier_run_says_what_its_figures_cover(earlier, command):
    for run in earlier.values():
        assert run.config.key == run.id.rpartition("-")[0]
        assert run.label.endswith("scored on its catalogue only")
        assert run.figures["map@12"]["value"] == pytest.approx(run.metrics["map@12"])
        assert "only purchases of the catalogue" in quality_words(run)
    assert "its catalogue only" in command("runs")[1]


def test_the_same_request_gives_a_new_run_that_is_not_compared_with_it(earlier):
    old = earlier["popularity"]
    new = whyrec.train("shop", "popularity", **old.settings)
    assert new.settings == old.settings and new.id != old.id and "catalogue only" not in new.label
    with pytest.raises(whyrec.SettingError, match="earlier release"):
        whyrec.compare(old, new)
    again = produce_run(old.config)
    assert again.config.dataset == old.config.dataset and again.settings == old.settings
    assert again.id != old.id and again.config.contest != old.config.contest


def test_an_edit_is_scored_as_its_original_was(earlier):
    run = earlier["tsetlin-paper"]
    item = run.catalogue[0]
    clause = run.clauses(item).iloc[0]
    unchanged = whyrec.ClauseEdit(clause["clause"], float(clause["weight"]), item)
    for edited in (run.preview(unchanged), whyrec.open_run(whyrec.edit_clauses(run, unchanged).id)):
        assert edited.metrics == pytest.approx(run.metrics) and edited.config.contest == run.config.contest
        assert "buy-again" not in edited.figures["map@12"]


def test_an_update_is_scored_as_a_new_run_is(earlier):
    old = earlier["popularity"]
    day = old.test_start + pd.Timedelta(days=old.settings["window"] + 1)
    whyrec.append_purchases("shop", pd.DataFrame({"customer": ["c001"], "item": ["i01"], "date": [day]}))
    new = whyrec.update(old)
    assert not new.config.catalogue_only and new.id == whyrec.train("shop", "popularity", **old.settings).id


def test_a_stored_tsetlin_run_without_tastes_can_still_be_updated(earlier):
    old = next(run for run in map(whyrec.open_run, whyrec.list_runs()["id"]) if run.model == "tsetlin")
    whyrec.append_purchases("shop", pd.DataFrame({"customer": ["c001"], "item": "i02", "date": "2024-07-01"}))
    new, item = whyrec.update(old), old.catalogue[0]
    assert new.id != old.id and not new.has_tastes and new.config.model_class.version == 2
    before, after = (run.clauses(item).set_index("clause")["text"].sort_index() for run in (old, new))
    assert after.equals(before)
    with pytest.raises(whyrec.SettingError, match="has no tastes"):
        new.tastes()


def test_a_race_that_an_earlier_release_left_unfinished_starts_again(earlier):
    runs = earlier["popularity"], earlier["ease"]
    race = TrainingSeries("race-earlier", tuple(run.config for run in runs), afresh=True).save()
    race._store_result(0, runs[0], print)
    assert race.results()[0].config.catalogue_only
    assert [result.config.catalogue_only for result in race.run("cpu", print)] == [False, False]
