"""BRIE and its rivals on `flowers`, each tuned alike: `python -m benchmarks.photo_rivals [EMBEDDING ...]`.

The search starts from a model's defaults. It tries a faster learning rate, more dropout and then a larger d,
and keeps what has the best validation MAUC in three splits. A trial runs for at most 60 epochs, and stops
after 10 with no gain. Test scores are the mean of five split seeds.
"""

import sys
import time

import pandas as pd

import whyrec
from benchmarks.common import empty_store
from whyrec.photos.models import MODELS
from whyrec.store.datasets import ASSETS, dataset_info, open_photos

RIVALS = ("brie", "mf-elvis", "elvis")
STEPS = {"lr": (1.4e-3, 4e-3), "dropout": (0.5,), "d": (256, 512)}
PAPER_BRIE = {"d": 64, "lr": 1e-3, "dropout": 0.75, "epochs": 15, "batch": 16384}
# For these two the paper gives d and the batch, and no learning rate or number of epochs.
PAPER_RIVALS = {"mf-elvis": {"d": 1024, "batch": 16384}, "elvis": {"d": 256, "batch": 16384}}


def search(dataset, model, steps=STEPS, **fixed):
    """Tune one setting after another, and return the settings with the best validation MAUC."""
    best = {"mauc": 0, "settings": MODELS[model].schema.parse(fixed).model_dump()}
    for name, values in steps.items():
        # With the paper's patience of 5, ELVis often stops on the plateau with which it begins.
        start = best["settings"] | {"epochs": 60, "patience": 10}
        for value in values if name in start else ():
            trial = whyrec.tune(dataset, model, 1, 3, **start | {name: value}).iloc[0]
            print(f"  {dataset} | {model}, {name} {value}: validation {trial['mauc']:.3f}", flush=True)
            best = max(best, trial, key=lambda one: one["mauc"])
    return {
        name: value for name, value in best["settings"].items() if name not in ("validation", "negatives")
    }


def test(dataset, model, settings):
    """Print a model's test scores, as the mean of five split seeds."""
    start = time.process_time()
    runs = [whyrec.train(dataset, model, seed, "cpu", validation=False, **settings) for seed in range(5)]
    table = pd.DataFrame([run.metrics | {"parameters": run.cost["parameters"]} for run in runs])
    means = ", ".join(f"{name} {value:.3f}" for name, value in table.mean().items())
    splits, seconds = table["mauc"].round(3).tolist(), (time.process_time() - start) / len(runs)
    print(f"{dataset} | {model} {settings}: {means}, MAUC {splits}, {seconds:.0f} s of CPU a run", flush=True)


def resnet():
    """Tune and test the three models on the built-in ResNet embeddings."""
    for model in RIVALS:
        test("flowers", model, search("flowers", model))


def full():
    """Tune and test BRIE on all the views that Taste reads."""
    test("flowers", "brie", search("flowers", "brie", inputs="full"))


def siglip():
    """Tune and test BRIE on SigLIP's embeddings."""
    flowers = open_photos(dataset_info("flowers"))
    # Unit vectors are too small for these learning rates, so each number is scaled to about 1.
    vectors = flowers.meaning * flowers.meaning.shape[1] ** 0.5
    whyrec.import_photos("siglip", flowers.table[["user", "item", "photo"]], vectors)
    test("siglip", "centroid", {})
    test("siglip", "brie", search("siglip", "brie"))


def inception():
    """Embed the photos with the paper's encoder, and compare the models on that."""
    table, encoder = ASSETS / "flowers" / "photos.csv", "inception_resnet_v2.tf_in1k"
    as_in_the_paper(whyrec.import_photos("inception", table, encoder=encoder, text_encoder=None).name)


def as_in_the_paper(dataset):
    """Test the models with the paper's settings, and tuned."""
    test(dataset, "centroid", {})
    test(dataset, "brie", PAPER_BRIE)
    for model in RIVALS:
        test(dataset, model, search(dataset, model))
    for model, fixed in PAPER_RIVALS.items():
        test(dataset, model, search(dataset, model, {"lr": STEPS["lr"]}, **fixed))


if __name__ == "__main__":
    embeddings = {work.__name__: work for work in (resnet, full, siglip, inception)}
    with empty_store():
        for chosen in sys.argv[1:] or embeddings:
            embeddings[chosen]()
