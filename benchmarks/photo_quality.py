"""Test MAUC of every photo model with its default settings, over five split seeds.

`python -m benchmarks.photo_quality [START ...]` runs only the variants whose names start so.
"""

import sys

import pandas as pd

import whyrec
from benchmarks.common import empty_store
from whyrec.photos.models import MODELS

PAPER_BRIE = {"d": 64, "lr": 1e-3, "dropout": 0.75, "epochs": 15, "batch": 16384}
VARIANTS = {name: (name, {}) for name in reversed(MODELS)} | {
    "brie, full inputs": ("brie", {"inputs": "full"}),
    "mf-elvis, full inputs": ("mf-elvis", {"inputs": "full"}),
    "elvis, full inputs": ("elvis", {"inputs": "full"}),
    "brie, the paper's settings": ("brie", PAPER_BRIE),
    "brie, the paper's settings and text": ("brie", PAPER_BRIE | {"sampling": "text"}),
    "brie, reliable negatives": ("brie", {"negatives": "reliable"}),
    "mf-elvis, reliable negatives": ("mf-elvis", {"negatives": "reliable"}),
    "taste, without texture": ("taste", {"texture": 0}),
    "taste, without SigLIP": ("taste", {"meaning": 0, "texture": 0}),
    "taste, without the contrast": ("taste", {"contrast": 0, "lean": 0}),
}
ON_RESTAURANTS = ["centroid", "brie", "brie, full inputs", "taste"]

if __name__ == "__main__":
    with empty_store():
        for dataset, labels in (("flowers", list(VARIANTS)), ("restaurants", ON_RESTAURANTS)):
            for label in (label for label in labels if label.startswith(tuple(sys.argv[1:] or [""]))):
                model, settings = VARIANTS[label]
                runs = [whyrec.train(dataset, model, seed, validation=False, **settings) for seed in range(5)]
                table = pd.DataFrame([run.metrics | {"cases": len(run.cases)} for run in runs])
                table["seconds"] = [run.cost["seconds"] for run in runs]
                table["mWh"] = [1e6 * (run.cost["kwh"] or float("nan")) for run in runs]
                for photos in (1, 2, 5) if label in (*MODELS, "brie, full inputs") else ():
                    table[f"{photos} photos"] = [
                        run.evaluate(history=photos).loc["mauc", "value"] for run in runs
                    ]
                means = ", ".join(f"{name} {value:.3f}" for name, value in table.mean().items())
                print(f"{dataset} | {label}: {means}, MAUC deviation {table['mauc'].std():.3f}", flush=True)
