"""Reasons that can be seen, on `restaurants`, whose real embeddings ship with whyrec."""

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import whyrec
from whyrec.data.photo_data import MEASURES
from whyrec.importers.photos.pixel_measures import measure_photo
from whyrec.photos.explain.concepts import Concepts
from whyrec.photos.explain.reasons import REMAINDER, LeadSplitter
from whyrec.photos.whitening import unit
from whyrec.render.photos.photo_reasons import pick_sentence

USER, ITEM = "Diner 07", "Corner Stove"
QUICK = {"d": 32, "epochs": 12, "lr": 0.01}
MODELS = {"taste": {}, "brie": QUICK | {"inputs": "full"}, "mf-elvis": QUICK}


def trained(model):
    return whyrec.train("restaurants", model, validation=False, **MODELS.get(model, {}))


@pytest.fixture(scope="module", params=MODELS)
def run(request):
    return trained(request.param)


def pick(run, user, item=ITEM):
    return run.rank(user, item).query("not own")["photo"].iloc[0]


@pytest.mark.parametrize("user", [USER, ["photos/001.webp"], {"user": USER, "dislikes": "soups"}], ids=str)
def test_reasons_add_up_and_both_sides_show_them(run, user):
    tagger, scores, kinds = run.ranker.tagger, run.rank(user, ITEM).set_index("photo")["score"], set()
    for photo in scores.index[::6]:
        table = run.reasons(user, photo)
        assert table["contribution"].sum() == pytest.approx(scores[photo] - scores.mean(), abs=1e-5)
        assert table["reason"].iloc[-1] == REMAINDER and table["contribution"].notna().all()
        for row in table.query("kind == 'reason'").itertuples():
            meanings = tagger.meanings(run.data.photos.get_indexer([photo, *row.photos]))
            phrase = tagger.phrases.index(row.reason)
            assert (
                row.photos and tagger.tag(meanings)[:, phrase].all() and tagger.sure_tags(meanings)[0, phrase]
            )
        kinds |= set(table["kind"])
    assert kinds - {"wish", "remainder"}


def test_every_pick_has_a_reason_with_photos_and_a_place(run):
    kinds = set()
    for user in run.data.users[::2]:
        *reasons, _ = run.explain(user, pick(run, user))
        assert reasons and all(reason.photos and reason.contribution > 0 for reason in reasons)
        assert all(reason.where.min() >= 0 and reason.where.max() > 0.5 for reason in reasons)
        assert all(one.swatch or one.level is not None for one in reasons if one.kind == "measure")
        assert all(one.typical for one in reasons if one.kind == "concept")
        kinds |= {reason.kind for reason in reasons}
    assert {"reason", "likeness"} <= kinds


def test_a_part_is_what_removing_its_direction_takes_from_the_lead():
    """The score is linear, so least squares gives the parts by another road."""
    rng = np.random.default_rng(0)
    profile, vectors, directions = (
        rng.normal(size=12),
        rng.normal(size=(9, 12)),
        unit(rng.normal(size=(3, 12))),
    )
    profile, vectors[0] = profile + 4 * directions.sum(axis=0), vectors[0] + 9 * directions.sum(axis=0)
    splitter = LeadSplitter(vectors, np.tile(profile, (9, 1)), 0)
    parts = dict(filter(None, (splitter.take_best(directions, 0) for _ in range(4))))
    chosen = directions[list(parts)]
    before, after = (
        vectors @ profile,
        (vectors - np.linalg.lstsq(chosen.T, vectors.T)[0].T @ chosen) @ profile,
    )
    assert len(parts) > 1
    assert sum(parts.values()) == pytest.approx((before[0] - before.mean()) - (after[0] - after.mean()))


def test_a_trait_points_at_other_photos_than_those_it_explains():
    ranker = trained("taste").ranker
    soups, rows = ranker.tagger.phrases.index("soups"), ranker.traits.rows
    showing = ranker.traits.typical_rows(soups)
    left_out, others = showing[:2], showing[2:]
    way = ranker.vectors(others).mean(axis=0) - ranker.vectors(np.setdiff1d(rows, left_out)).mean(axis=0)
    assert ranker.trait_directions(np.array([soups]), left_out)[0] == pytest.approx(unit(way), abs=1e-5)
    assert not ranker.trait_directions(np.array([soups]), showing).any()


def test_centroid_is_only_described_and_random_claims_nothing():
    run = trained("centroid")
    table = pd.concat([run.reasons(USER, photo) for photo in run.feed(USER)["photo"]])
    assert set(table["kind"]) == {"description", "remainder"}
    assert table.query("kind == 'description'")["contribution"].isna().all()
    run = trained("random")
    reasons = run.reasons(USER, photo := pick(run, USER))
    assert reasons["kind"].tolist() == ["remainder"] and run.influence(USER, photo).empty
    assert pick_sentence(reasons, "Random", USER, ITEM).endswith("for no reason that can be shown.")
    assert run.closest(USER, photo)["likeness"].isna().all()


def test_a_phrase_that_is_turned_down_is_never_cited(run):
    for user in run.data.users[run.ranker.fold.photo_counts >= 3][:10]:
        for phrase in run.describe(user)["phrase"]:
            wish = {"user": user, "dislikes": {phrase: 0.01}}
            sentence = pick_sentence(run.reasons(wish, pick(run, wish)), "It", user, ITEM)
            assert f"{phrase}</b>" not in sentence and "“" not in sentence


def test_influence_is_a_newcomers_ranking_without_each_photo(run):
    photo = pick(run, USER)
    own = run.closest(USER, photo)["photo"].tolist()
    table = run.influence(own, photo)
    assert sorted(table["photo"]) == sorted(own) and table["place_without"].is_monotonic_decreasing
    for row in table[:3].itertuples():
        others = [one for one in own if one != row.photo]
        ranking = [one for one in run.rank(others, ITEM)["photo"] if one not in own]
        assert row.place_without == ranking.index(photo) + 1
    assert (run.influence(USER, photo, 2)["place"] == [1, 1]).all()


def test_measures_of_a_drawn_photo():
    pixels = np.zeros((64, 64, 3), np.uint8)
    pixels[:, :16], pixels[:, 16:32] = (255, 0, 0), (255, 255, 255)
    found = dict(zip(MEASURES, measure_photo(Image.fromarray(pixels))))
    expected = {
        "red": 0.25,
        "white": 0.25,
        "black": 0.5,
        "green": 0,
        "brightness": 0.25 * 1.299,
        "warmth": 0.25,
    }
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=0.02)


def test_an_imported_colour_is_a_reason_with_its_swatch_and_its_place(store, tmp_path):
    rng, rows = np.random.default_rng(0), []
    for number in range(60):
        pixels = rng.integers(90, 130, (32, 32, 1)).repeat(3, axis=2).astype(np.uint8)
        if number < 9:
            pixels[:, : 12 + number] = (20, 60, 220)
        Image.fromarray(pixels).save(tmp_path / f"{number}.png")
        rows.append(("blue" if number < 6 else f"u{number}", "r1" if number < 6 else "r2", f"{number}.png"))
    embeddings = rng.normal(size=(60, 4)) + 8 * (np.arange(60) < 9)[:, None] * [1, 0, 0, 0]
    table = pd.DataFrame(rows, columns=["user", "item", "photo"])
    whyrec.import_photos("mine", table, embeddings, images=tmp_path)
    run = whyrec.train("mine", "mf-elvis", d=4, epochs=60, lr=0.05)
    reason = run.explain("blue", pick(run, "blue", "r2"))[0]
    assert (reason.text, reason.kind) == ("much blue", "measure") and len(reason.photos) == 6
    assert reason.where[:, :8].mean() > 0.9 and reason.where[:, -8:].mean() < 0.2
    assert list(bytes.fromhex(reason.swatch[1:])) == pytest.approx([20, 60, 220], abs=12)


def test_concepts_gather_like_photos_and_some_are_named():
    rng = np.random.default_rng(1)
    looks = unit(np.eye(30)[np.arange(90) % 2] + 0.05 * rng.normal(size=(90, 30))).astype(np.float32)
    members = Concepts(looks).strengths(looks).T > 0
    assert {tuple(np.unique(np.flatnonzero(one) % 2)) for one in members} == {(0,), (1,)}
    run = trained("taste")
    table, kinds = run.concepts(), run.data.table.set_index("photo")["kind"]
    assert (table["phrase"] != "").any() and (table["phrase"] == "").any()
    # Six random photos have about two of one kind.
    assert np.mean([kinds[photos].value_counts().max() for photos in table["photos"]]) > 3
