"""Tune `als` and `ease`, one setting at a time, by mean validation MAP@12 on giftshop and Complete Journey.

No test window is read. It starts from the defaults, and ends when no neighbour gains 0.0005.

python -m benchmarks.standard_tuning [MODEL ...]
"""

import sys
from functools import cache

import numpy as np

from benchmarks.common import empty_store, import_complete_journey
from whyrec.data.time_windows import PredictionTask
from whyrec.plugins.discovery import PURCHASE_MODELS
from whyrec.purchases.evaluation.validation import quality
from whyrec.store.datasets import dataset_info, open_dataset

LADDERS = {
    "ease": {
        "repeat": (0, 0.03, 0.1, 0.3, 1, 3),
        "half_life": (15, 30, 60, 120, 240, 1000),
        "ridge": (30, 100, 300, 1000, 3000, 10000),
        "products": (500, 1000, 2000, 4000),
    },
    "als": {
        "products": (2, 1000, 2000, 4000),
        "factors": (16, 32, 64, 128, 256),
        "ridge": (1, 3, 10, 30, 100, 300),
        "confidence": (0.3, 1, 3, 10, 30),
        "half_life": (15, 30, 60, 120, 240, 1000),
        "epochs": (3, 10, 30),
    },
}


@cache
def trial(datasets, name, given):
    model, scores = PURCHASE_MODELS[name], []
    for dataset in datasets:
        task = PredictionTask.test(
            open_dataset(dataset_info(dataset)), model.schema.parse(dict(given))
        ).earlier()
        scores.append(quality(model.learner(task, 0)(), task.held_out(task.catalogue)))
    print(f"{name} {dict(given)}: mean {np.mean(scores):.4f}, each {np.round(scores, 4)}", flush=True)
    return np.mean(scores)


def climb(datasets, name):
    def score(settings):
        return trial(datasets, name, tuple(settings.items()))

    best, before = {key: getattr(PURCHASE_MODELS[name].schema(), key) for key in LADDERS[name]}, None
    while best != before:
        before = best
        for key, ladder in LADDERS[name].items():
            threshold = ladder.index(best[key])
            rival = max(
                (best | {key: value} for value in ladder[max(0, threshold - 1) : threshold + 2]), key=score
            )
            best = rival if score(rival) >= score(best) + 0.0005 else best
    print(f"best {name}: {best}")


if __name__ == "__main__":
    with empty_store():
        both = ("giftshop", import_complete_journey())
        for model in sys.argv[1:] or LADDERS:
            climb(both, model)
