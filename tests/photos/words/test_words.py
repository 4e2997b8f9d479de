"""Words on `restaurants`, whose real meanings ship with whyrec. `kind` checks them, and no model reads it."""

from dataclasses import replace

import numpy as np
import pytest

import whyrec
from whyrec.photos.models.taste import _candidate_shares
from whyrec.store.datasets import dataset_info
from whyrec.training.driver import produce_run
from whyrec.training.registry import run_config

USER, ITEM = "Diner 07", "Corner Stove"


@pytest.fixture(scope="module")
def run():
    return whyrec.train("restaurants", "taste", validation=False)


def kinds(run, photos):
    return run.data.table.set_index("photo").loc[list(photos), "kind"]


def lead(run, user, photo):
    scores = run.rank(user, ITEM).set_index("photo")["score"]
    return scores[photo] - scores.mean()


def test_a_diner_is_described_by_what_they_photograph(run):
    traits, theirs = run.describe(USER).set_index("phrase"), run.closest(USER, "photos/001.webp")["photo"]
    assert kinds(run, theirs).mode()[0] == "meat" and (traits["strength"] > 0).all()
    shown = traits["photos"].sum()
    assert set(shown) <= set(theirs) and (kinds(run, shown) == "meat").mean() > 0.7
    with pytest.raises(whyrec.DataError, match="takes 3 photos"):
        run.describe(theirs[:2])


@pytest.mark.parametrize(
    ("text", "likes", "dislikes"),
    [
        ("tea", ["tea"], []),
        ("beef, pork or chicken", ["beef, pork or chicken"], []),
        ("No meat", [], ["meat"]),
        ("not too spicy", [], ["spicy"]),
        ("noodles without meat or egg", ["noodles"], ["meat or egg"]),
        ("soup with no meat and no fish, please", ["soup"], ["meat", "fish"]),
        ("no beef, pork or ham", [], ["beef, pork or ham"]),
        ("no meat, salads", ["salads"], ["meat"]),
        ("I don’t like fish but I like rice", ["rice"], ["fish"]),
        ("anything but soup", [], ["soup"]),
        ("no-bake cake with a note of forget-me-not", ["no-bake cake with a note of forget-me-not"], []),
        ("no", [], []),
    ],
)
def test_a_wish_is_read_as_meant(run, text, likes, dislikes):
    assert run.read_wish(text) == {"likes": likes, "dislikes": dislikes}


def test_no_makes_a_dislike_on_either_side(run):
    expected = run.feed({"dislikes": "meat dishes"})
    for side in ("likes", "dislikes"):
        assert run.feed({side: "no meat dishes"}).equals(expected)
    assert "meat" not in kinds(run, expected["photo"]).tolist()


def test_a_phrase_steers_with_no_encoder(run):
    assert (kinds(run, run.feed({"likes": "Soups"})["photo"]) == "soup").mean() > 0.7
    assert "soup" not in kinds(run, run.feed({"dislikes": ["soups"]})["photo"]).tolist()
    places = [
        kinds(run, run.rank({"user": USER, "likes": {"desserts": weight}}, ITEM)["photo"]).to_numpy()
        for weight in (-1, 0, 1)
    ]
    down, level, up = (np.flatnonzero(ranked == "dessert").mean() for ranked in places)
    assert down > level > up
    photo = run.rank({"likes": "soups"}, ITEM)["photo"][0]
    (row,) = run.reasons({"likes": "soups"}, photo).itertuples()
    assert (row.kind, row.contribution) == ("wish", pytest.approx(lead(run, {"likes": "soups"}, photo)))


@pytest.mark.parametrize(
    ("wish", "message"),
    [
        ({}, "needs some words"),
        ({"likes": " "}, "needs some words"),
        ({"like": "soups"}, "Did you mean 'likes'"),
        ({"likes": 3}, "some words"),
        ({"likes": {"soups": np.nan}}, "must be a number"),
        ({"user": USER, "photos": ["photos/001.webp"]}, "not both"),
    ],
)
def test_a_bad_wish_says_what_to_do(run, wish, message):
    with pytest.raises(whyrec.WhyrecError, match=message):
        run.rank(wish, ITEM)


def test_the_owners_view_agrees_with_each_diners_ranking(run):
    rankings = {user: run.rank(user, ITEM).query("not own")["photo"].tolist() for user in run.data.users}
    audience = run.audience(ITEM)
    assert audience["share"].sum() == pytest.approx(1)
    assert all(rankings[user][0] == row.photo for row in audience.itertuples() for user in row.users)

    def served(photos):
        return np.mean([bool({*photos} & {*one[: -(-len(one) // 5)]}) for one in rankings.values()])

    few = run.shortlist(ITEM)
    assert few["served"].tolist() == pytest.approx([served(few["photo"][: n + 1]) for n in few.index])
    assert few["served"][0] == pytest.approx(max(served([photo]) for photo in run.rank(USER, ITEM)["photo"]))
    assert few["served"].iloc[-1] >= 0.9 and few["position"].is_monotonic_decreasing
    trial = run.try_photo(audience["photo"][0], ITEM)
    owner = run.data.table.set_index("photo").loc[audience["photo"][0], "user"]
    assert set(trial.query("wins")["user"]) - {owner} == set(audience["users"][0])


def test_the_owners_phrases_can_be_asked_for_alone(run):
    table = run.audience(ITEM)
    first = table.iloc[0]
    assert run.captions(table["photo"]) == table["shows"].tolist() and table["shows"].sum()
    assert first["they_like"] and run.describe_group(first["users"]) == first["they_like"]


def test_what_a_worker_encoded_ranks_like_the_original(run):
    data, soups = run.data, run.ranker.tagger.phrase_meaning("soups")
    assert run.wish("hot broth") is None
    for wish in (run.wish("Soups", 2), run.wish("hot broth", 2, soups)):
        assert run.feed({"likes": [wish]}).equals(run.feed({"likes": {"soups": 2}}))
    cells = data.subject[:1], data.style[:1]
    assert run.captions([run.new_photo(cells, data.meaning[0])]) == run.captions(data.photos[:1])
    with pytest.raises(whyrec.DataError, match="must come from the encoders"):
        run.new_photo(cells)
    with pytest.raises(whyrec.SettingError, match="must come from the dataset's text encoder"):
        run.feed({"likes": [run.wish("hot broth", 1, soups[:3])]})


def test_a_run_on_the_dataset_without_words_says_how_to_get_them():
    earlier = replace(dataset_info("restaurants"), text_encoder=None, fingerprint="fd071b5416e241ff")
    config = replace(run_config("restaurants", "centroid", **{"validation": False}), dataset=earlier)
    run = produce_run(config, "cpu", False, lambda event: None)
    assert run.data.meaning is None and run.audience(ITEM)["shows"].map(len).sum() == 0
    with pytest.raises(whyrec.DataError, match="whyrec import words"):
        run.describe(USER)


def test_shares_that_are_set_are_kept_and_the_rest_are_learned():
    views = ["subject", "style", "meaning"]
    blends = _candidate_shares(views, {"subject": None, "meaning": 0.5})
    assert len(blends) == 11 and (blends[:, 2] == 0.5).all() and np.allclose(blends.sum(axis=1), 1)
    assert _candidate_shares(views[:1], {"subject": 0.3}).tolist() == [[1]]
    with pytest.raises(whyrec.SettingError, match="'meaning' must be at most 1 less blend"):
        whyrec.train("restaurants", "taste", blend=0.6, meaning=0.6)
    with pytest.raises(whyrec.SettingError, match="'texture' must be at most 1 less blend and meaning"):
        whyrec.train("restaurants", "taste", blend=0.4, meaning=0.4, texture=0.4)


def test_the_command_mirrors_the_library(command):
    wish = ("photos", "wish", "restaurants", "--likes", "soups", "--model", "centroid")
    code, feed, _ = command(*wish, "--json")
    expected = whyrec.train("restaurants", "centroid").feed({"likes": "soups"})
    assert code == 0 and [row["photo"] for row in feed] == expected["photo"].tolist()
    phrase = whyrec.train("restaurants", "centroid").describe(USER)["phrase"][0]
    assert phrase in command("photos", "describe", "restaurants", USER, "--model", "centroid")[1]
