"""Test MAUC of every photo model with its default settings, over five split seeds."""

import pandas as pd

import whyrec
from benchmarks.common import empty_store
from whyrec.photos.models import MODELS

PAPER_BRIE = {"d": 64, "lr": 1e-3, "dropout": 0.75, "epochs": 15, "batch": 16384}
VARIANTS = {name: (name, {}) for name in reversed(MODELS)} | {
    "brie, the paper's settings": ("brie", PAPER_BRIE),
    "brie, the paper's settings and text": ("brie", PAPER_BRIE | {"sampling": "text"}),
    "brie, reliable negatives": ("brie", {"negatives": "reliable"}),
    "mf-elvis, reliable negatives": ("mf-elvis", {"negatives": "reliable"}),
    "taste, without meaning": ("taste", {"meaning": 0}),
}

if __name__ == "__main__":
    with empty_store():
        for dataset, labels in (("flowers", list(VARIANTS)), ("restaurants", ["centroid", "brie", "taste"])):
            for label in labels:
                model, settings = VARIANTS[label]
                runs = [whyrec.train(dataset, model, seed, validation=False, **settings) for seed in range(5)]
                table = pd.DataFrame([run.metrics | {"cases": len(run.cases)} for run in runs])
                for photos in (1, 2, 5) if label in MODELS else ():
                    table[f"{photos} photos"] = [
                        run.evaluate(history=photos).loc["mauc", "value"] for run in runs
                    ]
                means = ", ".join(f"{name} {value:.3f}" for name, value in table.mean().items())
                print(f"{dataset} | {label}: {means}, MAUC deviation {table['mauc'].std():.3f}", flush=True)
