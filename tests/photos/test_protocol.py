import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import ndcg_score, roc_auc_score

import whyrec
from whyrec.intervals import bootstrap_mean
from whyrec.photos import metrics
from whyrec.photos.models import MODELS
from whyrec.photos.models.negative_sampling import NegativeSampler
from whyrec.photos.split import TEST, TRAIN, VALIDATION, Fold, split_photos
from whyrec.store.datasets import dataset_info, open_dataset


def test_each_user_gives_up_whole_items():
    data = open_dataset(dataset_info("flowers"))
    table = data.table.assign(part=split_photos(data, 0))
    assert table.groupby(["user", "item"])["part"].nunique().max() == 1
    items = table.groupby("user")["item"].nunique()
    given_up = table.groupby(["user", "part"])["item"].nunique().unstack(fill_value=0)
    assert (given_up[TEST] == (items > 1)).all() and (given_up[VALIDATION] == (items > 2)).all()
    assert given_up[TRAIN].min() == 1 and given_up[TEST].sum() == 282
    assert (split_photos(data, 1) != table["part"]).any()


@given(st.lists(st.integers(0, 6), min_size=10, max_size=30), st.integers(1, 10))
def test_metrics_match_scikit_learn_with_ties(scores, k):
    above, level = metrics.count_rivals(np.array(scores[:1]), np.array(scores[1:]))
    case = pd.DataFrame({"above": above, "level": level, "rivals": len(scores) - 1, "history": 10})
    values, truth = metrics.case_values(case, k).iloc[0], np.arange(len(scores)) == 0
    assert values["mauc"] == pytest.approx(roc_auc_score(truth, scores))
    assert values[f"ndcg@{k}"] == pytest.approx(ndcg_score([truth], [scores], k=k))


def test_a_worked_example():
    # Third of 20; tied for 10th and 11th of 20; first of only 5; and last, by a user with 9 photos.
    cases = pd.DataFrame(
        {"above": [2, 9, 0, 19], "level": [0, 1, 0, 0], "rivals": [19, 19, 4, 19], "history": [10, 30, 10, 9]}
    )
    assert metrics.summarise(cases) == pytest.approx(
        {
            "mauc": (17 / 19 + 0.5 + 1 + 0) / 4,
            "recall@10": 0.75,
            "ndcg@10": (0.5 + 0.5 / np.log2(11)) / 2,
            "median_percentile": (10 + 47.5) / 2,
        }
    )
    activity = metrics.by_activity(cases).set_index("minimum")
    assert activity.loc[[9, 10, 11]].to_numpy().tolist() == [[28.75, 4], [10, 3], [47.5, 1]]


def test_the_bootstrap_resamples_people_and_not_cases():
    values = pd.Series(np.random.default_rng(0).normal(size=200))
    once = bootstrap_mean(values, pd.Series(values.index))
    assert once["high"] - once["low"] == pytest.approx(2 * 1.96 * values.sem(), rel=0.12)
    tenfold = bootstrap_mean(values.repeat(10).reset_index(drop=True), pd.Series(values.index.repeat(10)))
    assert tenfold == pytest.approx(once | {"cases": 2000})


def gallery_fold():
    data = open_dataset(dataset_info("gallery"))
    return Fold.from_split(data, split_photos(data, 0), TEST)


def pairs_of(batches):
    return tuple(
        map(
            np.concatenate,
            zip(*((batch.photos[batch.positives], batch.photos[batch.negatives]) for batch in batches)),
        )
    )


def epochs_of(model, **settings):
    fold = gallery_fold()
    epochs = MODELS[model].epochs(fold, MODELS[model].schema.parse(settings), np.random.default_rng(0))
    return fold.data.user_of[fold.rows], fold.data.item_of[fold.rows], (pairs_of(epoch) for epoch in epochs)


@pytest.mark.parametrize(
    ("model", "settings", "each", "same_item", "redrawn"),
    [
        ("brie", {}, 40, 0.6, True),
        ("brie", {"sampling": "text"}, 1, 0.2, True),
        ("elvis", {}, 20, 0.5, False),
        ("mf-elvis", {}, 20, 0.5, False),
    ],
)
def test_sampling_follows_the_paper(model, settings, each, same_item, redrawn):
    users, items, epochs = epochs_of(model, batch=1000, **settings)
    positives, negatives = next(epochs)
    assert (np.bincount(positives) == each).all()
    assert (users[positives] != users[negatives]).all()
    assert (items[positives] == items[negatives]).mean() == pytest.approx(same_item, abs=0.05)
    assert (sorted(zip(positives, negatives)) != sorted(zip(*next(epochs)))) == redrawn


def test_same_item_negatives_are_uniform_although_batches_are_tiles():
    users, items = np.r_[np.zeros(15, int), np.arange(1, 26)], np.zeros(40, int)
    sampler = NegativeSampler(users, items, np.random.default_rng(0))
    positives, negatives = pairs_of(batch for _ in range(400) for batch in sampler.epoch(10, 150))
    counts = np.bincount(negatives[positives < 15])[15:]
    assert counts.max() / counts.min() < 1.2


def test_reliable_negatives_are_less_like_the_user():
    subject = gallery_fold().data.subject[gallery_fold().rows]
    likeness = {}
    for kind in ("uniform", "reliable"):
        positives, negatives = next(epochs_of("brie", negatives=kind)[2])
        likeness[kind] = (subject[positives] * subject[negatives]).sum(axis=1).mean()
    assert likeness["reliable"] < likeness["uniform"] - 2


@pytest.mark.real_data
def test_bries_mauc_on_flowers_beats_the_centroid_and_taste_beats_both():
    # A third of BRIE's epochs clears the floor, and keeps the test short.
    mauc = {
        model: np.mean(
            [whyrec.train("flowers", model, seed, validation=False, **settings).quality for seed in range(5)]
        )
        for model, settings in (("centroid", {}), ("brie", {"epochs": 10}), ("taste", {}))
    }
    assert mauc["brie"] >= 0.575 and mauc["brie"] > mauc["centroid"]
    assert mauc["taste"] >= 0.66 and mauc["taste"] > mauc["brie"]
