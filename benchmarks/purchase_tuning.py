"""Validation MAP@12 of each purchase model's default settings and their neighbours. No test window is read.

python -m benchmarks.purchase_tuning [MODEL ...]
"""

import sys

import numpy as np

from benchmarks.common import empty_store, import_complete_journey, stopwatch
from whyrec.data.time_windows import PredictionTask
from whyrec.plugins.discovery import PURCHASE_MODELS
from whyrec.purchases.evaluation.metrics import evaluate_window
from whyrec.store.datasets import dataset_info, open_dataset

# Each of these is tried at a third of its default and at three times it.
NETWORK = ("lr", "ridge", "full_ridge", "epochs")
SCALED = {
    "popularity": (),
    "buy-again": (),
    "tsetlin-paper": ("threshold", "specificity", "epochs", "depth"),
    "logistic": NETWORK,
    "svm": NETWORK,
    "mlp": NETWORK,
    "tree": ("leaves", "leaf_rows"),
    "gbdt": ("trees", "leaves", "leaf_rows"),
    "tsetlin": ("clauses", "threshold", "max_literals", "lasso", "own_clauses", "own_ridge"),
    "card": ("lasso", "own_ridge"),
}
LISTED = {"recent": (0, 0.5, 1), "columns": (0.25,), "max_literals": (3, 6), "bands": (5, 10)}


def neighbours(name, base):
    defaults = PURCHASE_MODELS[name].schema.parse(base).model_dump()
    unused = "ridge" if defaults.get("inputs") == "full" else "full_ridge"
    yield base
    for setting in SCALED[name]:
        for factor in (1 / 3, 3) if setting != unused else ():
            yield base | {setting: type(defaults[setting])(defaults[setting] * factor)}
    for setting in LISTED.keys() & defaults.keys():
        yield from (base | {setting: value} for value in LISTED[setting])
    if defaults.get("inputs") == "full":
        yield {"inputs": "facts"}


def trial(datasets, name, given):
    model = PURCHASE_MODELS[name]
    settings, scores = model.schema.parse(given), []
    with stopwatch() as watch:
        for dataset in datasets:
            task = PredictionTask.test(open_dataset(dataset_info(dataset)), settings).earlier()
            *_, last = model.start_training(task, 0, "cpu")
            scores.append(evaluate_window(last.build(), task.held_out(task.catalogue))["map@12"].mean())
    print(
        f"{name} {given}: mean {np.mean(scores):.4f}, each {np.round(scores, 4)}, {watch.seconds:.0f} s",
        flush=True,
    )


if __name__ == "__main__":
    with empty_store():
        datasets = ["giftshop", import_complete_journey()]
        for name in sys.argv[1:] or SCALED:
            is_rival = name in ("logistic", "svm", "mlp", "tree", "gbdt")
            for base in [{"inputs": "full"}, {"inputs": "paper"}] if is_rival else [{}]:
                for settings in neighbours(name, base):
                    trial(datasets, name, settings)
