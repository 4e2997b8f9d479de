"""Races and studies."""

import pytest

import whyrec
from tests.support import samples
from whyrec.experiments import scoring_cost
from whyrec.experiments.embedding_cost import measure_embedding, stored_embedding_cost
from whyrec.experiments.races import list_races
from whyrec.experiments.studies import STUDIES
from whyrec.render.charts.studies import study_charts
from whyrec.store.datasets import dataset_info


@pytest.fixture
def data(store, monkeypatch):
    monkeypatch.setattr(scoring_cost, "_LEAST_SECONDS", 0)
    whyrec.import_photos("gallery", *samples.gallery_tables(users=12, each=8))
    whyrec.import_purchases("shop", *samples.shop_tables(customers=60))


def test_a_race_trains_afresh_and_its_record_outlives_the_runs(data):
    before = whyrec.train("gallery", "brie", epochs=2)
    race = whyrec.race("gallery", [("brie", {"epochs": 2}), "centroid"], repeats=3)
    assert whyrec.open_run(before.id).manifest.created > before.manifest.created
    seeds = [whyrec.train("gallery", "brie", seed, epochs=2).metrics["mauc"] for seed in range(3)]
    assert race.table.set_index("model").loc["brie", "quality"] == pytest.approx(sum(seeds) / 3)
    assert "mean of 3 runs" in race.verdict[0]

    for run_id in whyrec.list_runs()["id"]:
        whyrec.delete_run(run_id)
    assert [result.seed for result in list_races()[0].results()] == [0, 0, 1, 1, 2, 2]


def test_an_interrupted_study_carries_on(data):
    def interrupt(stage, done):
        if stage.startswith("BRIE"):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        whyrec.study("training", "gallery", epochs=2, progress=interrupt)
    stages = []
    table = whyrec.study("training", "gallery", epochs=2, progress=lambda stage, done: stages.append(stage))
    assert {stage.split(":")[0].split(",")[0] for stage in stages} == {"BRIE", "Taste"}
    assert table.groupby("model").size().to_dict() == {"brie": 2, "elvis": 2, "mf-elvis": 2, "taste": 3}
    assert len(study_charts("training", table)) == 2


def test_the_inference_study_takes_the_mean_of_fifty_passes(data):
    table = whyrec.study("inference", "gallery", epochs=1, country="Poland")
    assert table["passes"].tolist() == [50] * 4 and (table["seconds"] > 0).all()
    assert (table["co2_grams"] > whyrec.study("inference", "gallery", epochs=1)["co2_grams"]).all()
    assert len(study_charts("inference", table)) == 2


def test_the_factors_study_goes_from_4_to_1024(data):
    table = whyrec.study("factors", "gallery", epochs=1)
    assert table.query("model == 'brie'")["d"].tolist() == [4, 8, 16, 32, 64, 128, 256, 512, 1024]
    assert table.query("model == 'brie'")["parameters"].tolist()[0] == 4 * (12 + 24 + 1)
    assert len(study_charts("factors", table)[0].data) == 3


def test_the_catalogue_study_gives_times_against_the_smallest(data):
    table = whyrec.study("catalogue", "shop")
    rows = table.query("model == 'tsetlin-paper'")
    assert rows["items"].tolist() == [8, 31] and rows["share_of_purchases"].iloc[-1] == 1
    assert rows["relative_train"].tolist() == (rows["train_seconds"] / rows["train_seconds"].iloc[0]).tolist()
    assert len(study_charts("catalogue", table)) == 4


def test_the_cost_of_embedding_is_kept_apart(album):
    measure_embedding(info := dataset_info("album"))
    assert stored_embedding_cost(info).sample == 48 and stored_embedding_cost(info).seconds > 0
    with pytest.raises(whyrec.DataError, match="ready embeddings"):
        measure_embedding(dataset_info("gallery"))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: whyrec.study("factor"), "Did you mean 'factors'"),
        (lambda: whyrec.study("catalogue", "gallery"), "needs purchases"),
        (lambda: whyrec.study("training", "gallery", epoch=1), "Did you mean 'epochs'"),
        (lambda: whyrec.study("training", "gallery", country="Franse"), "Did you mean 'France'"),
        (lambda: whyrec.race("gallery", []), "at least one model"),
        (lambda: whyrec.race("gallery", ["brie"], repeats=0), "repeats must be"),
    ],
)
def test_mistakes_get_one_line(call, message):
    with pytest.raises(whyrec.WhyrecError, match=message):
        call()


def test_every_study_has_a_plan_for_the_built_in_data():
    sizes = {config.settings.catalogue for config in STUDIES["catalogue"].series("giftshop").configs}
    assert sizes == {8, 64, 512, 2048, "all"}
