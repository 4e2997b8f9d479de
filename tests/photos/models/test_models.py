"""What every photo model must do, and what some do besides."""

import numpy as np
import pytest

import whyrec
from tests.support import samples
from whyrec.photos.models import MODELS, training_loop
from whyrec.photos.models.factor_model import FactorModel
from whyrec.photos.models.taste import fit_contrast

TRAINED = [name for name, model in MODELS.items() if issubclass(model, FactorModel)]


def fitted(model, dataset="gallery", **settings):
    quick = {"d": 32, "lr": 0.01, "batch": 1024, "epochs": 10} if model in TRAINED else {}
    quick |= {"dropout": 0.1} if model in ("brie", "elvis") else {}
    return whyrec.train(dataset, model, **quick | settings)


@pytest.fixture(params=MODELS)
def run(request):
    return fitted(request.param)


def test_it_finds_the_pattern(run):
    assert list(run.metrics) == ["mauc", "recall@10", "ndcg@10", "median_percentile"]
    assert (
        run.metrics["mauc"] > 0.8
        if run.model != "random"
        else run.metrics["mauc"] == pytest.approx(0.5, abs=0.08)
    )
    assert run.evaluate().loc["mauc", "value"] == pytest.approx(run.metrics["mauc"])


def test_a_ranking_holds_every_photo_of_the_item(run):
    table, ranking = samples.gallery_tables()[0].query("item == 'r1'"), run.rank("u03", "r1")
    assert list(ranking) == ["photo", "score", "own"] and ranking["score"].is_monotonic_decreasing
    assert sorted(ranking["photo"]) == table["photo"].tolist()
    assert sorted(ranking["photo"][ranking["own"]]) == table.query("user == 'u03'")["photo"].tolist()


def test_the_feed_is_each_items_best_photo_by_someone_else(run):
    feed = run.feed("u03")
    assert len(feed) == 5 and feed["score"].is_monotonic_decreasing
    for item, photo in zip(feed["item"], feed["photo"]):
        assert photo == run.rank("u03", item).query("not own")["photo"].iloc[0]
    assert run.typical("u03", "r1") in run.rank("u03", "r1").query("not own")["photo"].tolist()


def test_a_newcomer_is_served_from_their_photos(run):
    table, embeddings = samples.gallery_tables()
    liked = table.query("user == 'u03' and item != 'r1'")[:5]
    ranking = run.rank(liked["photo"].tolist(), "r1")
    np.testing.assert_allclose(
        run.rank(list(embeddings[liked.index]), "r1")["score"], ranking["score"], atol=0.25
    )
    if run.model != "random":
        assert run.evaluate(history=5).loc["mauc", "value"] > 0.75


def test_held_out_positions_agree_with_the_ranking(run):
    case = run.held_out("u03").iloc[0]
    ranking = run.rank("u03", case["item"]).set_index("photo")
    rivals = ranking[~ranking["own"] & ranking.index.isin(run.data.photos[run.ranker.fold.rows])]
    assert (case["position"], case["out_of"]) == (
        1 + (rivals["score"] > ranking.loc[case["photo"], "score"]).sum(),
        len(rivals) + 1,
    )
    assert case["photo"] not in run.closest("u03", "p000")["photo"].tolist()


def test_unknown_ids_and_empty_input_are_errors(run):
    for user, item, message in (
        ("u3", "r1", "user 'u3'. Did you mean"),
        ("u03", "r11", "'r1'"),
        ([], "r1", "at least one"),
        (["p9999"], "r1", "photo 'p9999'"),
    ):
        with pytest.raises(whyrec.WhyrecError, match=message):
            run.rank(user, item)


@pytest.mark.parametrize("model", MODELS)
def test_test_photos_do_not_reach_the_model(store, model):
    table, embeddings = samples.gallery_tables()
    table["split"] = np.array(["train", "train", "Validation", "test"])[table.index % 4]
    whyrec.import_photos("one", table, embeddings)
    whyrec.import_photos(
        "two", table, np.where((table["split"] == "test").to_numpy()[:, None], -embeddings, embeddings)
    )
    one, two = fitted(model, "one"), fitted(model, "two")
    np.testing.assert_equal(one.ranker.model.arrays, two.ranker.model.arrays)
    assert one.metrics != two.metrics


@pytest.mark.parametrize("model", TRAINED)
def test_early_stopping_keeps_the_best_epoch(model):
    run = fitted(model, epochs=100, patience=2)
    curve, best = run.history["quality"].dropna().tolist(), run.manifest.validation["epochs"]
    assert len(curve) == best + 2 < 100 and max(curve) <= curve[best - 1] + 1e-3
    np.testing.assert_equal(run.ranker.model.arrays, fitted(model, epochs=best).ranker.model.arrays)


def test_a_large_table_of_users_is_updated_sparsely_and_learns_too(monkeypatch):
    monkeypatch.setattr(training_loop, "_DENSE_USER_LIMIT", 0)
    assert fitted("brie", seed=7).metrics["mauc"] > 0.8


@pytest.mark.parametrize("model", TRAINED)
def test_the_search_finds_settings_that_train_accepts(model):
    trials = whyrec.tune("gallery", model, trials=3, splits=2, space="small-data", d=8, epochs=4)
    assert len(trials) == 3 and trials["mauc"].is_monotonic_decreasing
    curves = [
        whyrec.train("gallery", model, seed, **trials["settings"][0]).manifest.validation["mauc"]
        for seed in (0, 1)
    ]
    assert np.mean(curves) == pytest.approx(trials["mauc"][0])


def test_the_explainer_gives_only_what_the_model_has(run):
    top = run.rank("u03", "r1").iloc[0]
    factors = run.score_details("u03", top["photo"]).factors
    if run.model in ("brie", "mf-elvis"):
        assert np.dot(*factors) == pytest.approx(top["score"], abs=1e-4)
    else:
        assert factors is None
    if run.model not in ("brie", "taste"):
        with pytest.raises(whyrec.SettingError, match=r"into regions\. Use 'brie' or 'taste'"):
            run.regions("u03", top["photo"])


@pytest.mark.parametrize(
    ("model", "settings"), [("brie", {}), ("brie", {"inputs": "full"}), ("taste", {"blend": 0.4})]
)
def test_regions_add_up_to_the_score(album, model, settings):
    run = fitted(model, "album", **settings)
    top = run.rank("u0", "r1").iloc[0]
    regions = run.regions("u0", top["photo"])
    assert regions.shape == (7, 7) and regions.std() > 0
    assert regions.sum() == pytest.approx(top["score"], abs=1e-4)


def test_taste_serves_an_upload_and_keeps_no_table_of_users(album):
    run = fitted("taste", "album")
    assert run.rank([album / "2-0.png"], "r1")["photo"][0].startswith("2-")
    assert set(run.ranker.model.shares) == {"subject", "style"}
    assert fitted("taste").ranker.model.shares == {"subject": 1.0}
    assert all(30 not in array.shape for array in fitted("taste").ranker.model.arrays.values())


def test_full_inputs_read_every_view(album):
    paper, full = fitted("brie", "album"), fitted("brie", "album", inputs="full")
    photo = full.new_photo((full.data.subject[:1], full.data.style[:1]))
    restyled = full.new_photo((full.data.subject[:1], full.data.style[-1:]))
    for run, is_same in ((paper, True), (full, False)):
        assert np.allclose(*(run.ranker.model.encode(one) for one in (photo, restyled))) == is_same
    assert fitted("brie", inputs="full").metrics["mauc"] > 0.8


def test_taste_draws_a_curve_that_ends_at_its_model():
    run = fitted("taste")
    curve = run.history["quality"].dropna()
    assert len(curve) == 3 and curve.iloc[-1] == pytest.approx(run.manifest.validation["mauc"])


def test_the_contrast_is_the_inverse_of_the_shrunk_covariance_within_users():
    rng, users = np.random.default_rng(0), np.arange(200) % 20
    vectors = rng.normal(size=(20, 6))[users] * [1, 1, 1, 0, 0, 0] + rng.normal(size=(200, 6))
    within = sum(np.cov(vectors[users == user].T) for user in range(20))
    matrix = fit_contrast(vectors, users, 2, 0)
    assert matrix @ matrix.T == pytest.approx(
        np.linalg.inv(np.eye(6) + 2 * 6 * within / within.trace()), abs=1e-5
    )
    # The last three axes say nothing of the user, and leaning shrinks them.
    lengths = np.linalg.norm(fit_contrast(vectors, users, 0, 0.95), axis=1)
    assert lengths[3:].max() < lengths[:3].min()
