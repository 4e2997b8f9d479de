"""The photo side's speed: `python -m benchmarks.photo_speed [epochs] [embedding] [words]`.

epochs: a BRIE epoch on generated data, against a row-by-row loader at Gijón's size, and alone at London's.
embedding: whyrec's embedding of some photos, against the bare encoders'.
words: what the Photos page asks of `taste` at each redraw, on `restaurants` and at London's size.
"""

import sys
import time
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import torch
from torch import nn
from torch.utils.data import DataLoader, Dataset

import whyrec
from benchmarks.common import empty_store, in_own_process, peak_gigabytes, stopwatch
from benchmarks.generated import CITIES, _skewed, import_city
from whyrec.arguments import no_progress
from whyrec.photos.explain.reasons import describe_user, explain_photo
from whyrec.photos.explain.similar_photos import influence_of_own_photos
from whyrec.photos.image_encoder import embed_in_chunks, load_encoder
from whyrec.photos.models.brie import Brie
from whyrec.photos.models.negative_sampling import NegativeSampler
from whyrec.photos.models.taste import Taste
from whyrec.photos.ranker import Ranker
from whyrec.photos.split import TEST, Fold, split_photos
from whyrec.photos.target_user import TargetUser
from whyrec.photos.words.add_words import with_word_embeddings
from whyrec.photos.words.text_encoder import load_dataset_text_encoder
from whyrec.store.dataset_saving import save_dataset
from whyrec.store.datasets import dataset_info, open_dataset
from whyrec.store.paths import scratch_folder

SETTINGS = {"d": 64, "lr": 1e-3, "dropout": 0.75, "batch": 16384}


class Rows(Dataset):
    """One epoch's pairs, as a PyTorch dataset of single rows."""

    def __init__(self, fold):
        self.users = fold.data.user_of[fold.rows]
        self.embeddings = np.asarray(fold.data.subject[fold.rows], np.float32)
        sampler = NegativeSampler(self.users, fold.data.item_of[fold.rows], np.random.default_rng(0))
        pairs = [
            (batch.photos[batch.positives], batch.photos[batch.negatives])
            for batch in sampler.epoch(40, 16384)
        ]
        self.positives, self.negatives = map(np.concatenate, zip(*pairs))

    def __len__(self):
        return len(self.positives)

    def __getitem__(self, index):
        own = self.positives[index]
        return self.users[own], self.embeddings[own], self.embeddings[self.negatives[index]]


def row_by_row_epoch(fold):
    """Time an epoch of the same model and pairs, written the usual way. Drawing pairs is not timed."""
    users, project, drop = nn.Embedding(len(fold.data.users), 64), nn.Linear(1536, 64), nn.Dropout(0.75)
    optimiser = torch.optim.Adam([*users.parameters(), *project.parameters()], 1e-3)
    loader = DataLoader(Rows(fold), batch_size=16384, shuffle=True)
    with stopwatch() as watch:
        for user, own, other in loader:
            vector = users(user)
            scores = [(drop(vector) * drop(project(photo))).sum(dim=1) for photo in (own, other)]
            optimiser.zero_grad()
            nn.functional.softplus(scores[1] - scores[0]).mean().backward()
            optimiser.step()
    return watch.seconds


def epoch_seconds(fold, epochs):
    """Time BRIE's epochs, sampling included, and return the median."""
    steps, times = Brie.fit(fold, Brie.schema.parse(SETTINGS | {"epochs": epochs}), 0, "cpu"), []
    for _ in range(epochs):
        with stopwatch() as watch:
            next(steps)
        times.append(watch.seconds)
    pairs = 40 * len(fold.rows)
    print(
        f"{fold.data.info.name}: {pairs:,} pairs, {np.median(times):.2f} s an epoch, "
        f"{1e6 * np.median(times) / pairs:.2f} µs a pair"
    )
    return np.median(times)


def final_fold(name):
    data = open_dataset(dataset_info(name))
    return Fold.from_split(data, split_photos(data, 0), TEST)


def london():
    """Time BRIE's epochs, and a whole run, at London's size."""
    epoch_seconds(final_fold("london"), 3)
    with stopwatch() as watch:
        whyrec.train("london", "brie", device="cpu", epochs=1, **SETTINGS)
    print(f"london: a whole run of one epoch in {watch.seconds:.0f} s, peak memory {peak_gigabytes():.1f} GB")


def gijon():
    """Time BRIE's epoch against the row-by-row loader, at Gijón's size."""
    Brie.warm_up("cpu")
    fold = final_fold(import_city("gijon", training_photos=16_000))
    ours, usual = epoch_seconds(fold, 7), min(row_by_row_epoch(fold) for _ in range(2))
    print(f"gijon: {usual:.1f} s row by row, so ours is {usual / ours:.1f} times faster")


def epochs():
    """Time BRIE's epochs at both sizes, each in its own process."""
    in_own_process(gijon)
    in_own_process(import_city, "london")
    in_own_process(london)


def cpu_seconds(work):
    start = time.process_time()
    work()
    return time.process_time() - start


def embedding(photos=16):
    """Time embedding from the files to the checkpoints, against the part spent in the networks."""
    data, inside = open_dataset(dataset_info("restaurants")), []
    files, image, text = (
        list(map(data.file, range(photos))),
        load_encoder(data.info.encoder, "cpu", True),
        load_dataset_text_encoder(data.info),
    )

    def clock(network, method):
        bare = getattr(network, method)

        def timed(*args, **kwargs):
            start, result = time.process_time(), bare(*args, **kwargs)
            inside.append(time.process_time() - start)
            return result

        setattr(network, method, timed)

    def ours():
        with scratch_folder() as checkpoints:
            image.embed_files(files, checkpoints, no_progress)
            embed_in_chunks(text.embed, "", files, checkpoints, lambda done: None)

    clock(image.network, "forward_intermediates"), clock(text.network, "get_image_features")
    whole = cpu_seconds(ours)
    print(f"embedding: {whole / photos:.2f} s of CPU a photo, {whole / sum(inside):.2f} times the networks'")


def with_generated_words(name):
    """Store a copy of a dataset in which each photo has the meaning of a random one of `restaurants`."""
    data, real = open_dataset(dataset_info(name)), open_dataset(dataset_info("restaurants"))
    meaning = real.meaning[np.random.default_rng(0).integers(len(real.meaning), size=len(data.table))]
    with scratch_folder() as root:
        (root / "photos").mkdir()
        data = with_word_embeddings(
            replace(data, root=root), real.info.text_encoder, meaning, real.vocabulary
        )
        return save_dataset(data, True).name


def redraws(data, visits=60):
    """Time the library's part of redrawing the Photos page.

    Users and items are drawn by their photos, so the large ones come up most.
    """
    fold, rng = Fold.from_split(data, split_photos(data, 0), TEST), np.random.default_rng(0)
    settings = Taste.schema.parse({"blend": 0.3, "meaning": 0.6})
    *_, step = Taste.fit(fold, settings, 0, "cpu")
    ranker = Ranker(Taste(settings, step.build()), fold)

    def redraw():
        user, item = rng.choice(data.user_of), rng.choice(data.item_of)
        target = partial(TargetUser.from_dataset, ranker, user)
        rows = ranker.rank_item_photos(target().scores, item)["row"]
        explain_photo(target(), rows[0])
        influence_of_own_photos(target(), rows[0], 16)
        if fold.photo_counts[user] >= 3:
            describe_user(target())

    first, *later = (1000 * cpu_seconds(redraw) for _ in range(1 + visits))
    median, slow = np.percentile(later, [50, 95])
    print(
        f"{len(data.table):,} photos: median {median:.0f} ms, 95th percentile {slow:.0f}, first {first:.0f}"
    )


def words():
    """Time redraws on `restaurants`, and on random ones of its photos at London's size."""
    real, rng = open_dataset(dataset_info("restaurants")), np.random.default_rng(0)
    redraws(real)
    users, items, photos = CITIES["london"]
    user, item = _skewed(rng, users, photos, 0.6), np.sort(_skewed(rng, items, photos, 0.7))
    table = pd.DataFrame({"user": user, "item": item, "photo": np.arange(photos)}).astype("str")
    rows = rng.integers(len(real.table), size=photos)
    redraws(
        replace(
            real,
            table=table,
            subject=real.subject[rows],
            style=None,
            meaning=real.meaning[rows],
            texture=None,
        )
    )


if __name__ == "__main__":
    parts = {work.__name__: work for work in (epochs, embedding, words)}
    for chosen in sys.argv[1:] or parts:
        with empty_store():
            parts[chosen]()
