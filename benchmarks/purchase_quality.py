"""Test metrics of every purchase model with its default settings.

python -m benchmarks.purchase_quality giftshop|journey [MODEL ...]
"""

import sys

import whyrec
from benchmarks.common import empty_store, gap, import_complete_journey
from whyrec.plugins.discovery import PURCHASE_MODELS

VARIANTS = [(name, {}) for name in PURCHASE_MODELS] + [
    (name, {"inputs": "full"}) for name in ("logistic", "svm", "tree", "mlp", "gbdt")
]
VARIANTS += [("gbdt", {"inputs": "facts", "catalogue": 4000}), ("tsetlin", {"inputs": "facts"})]
RIVALS = {
    "tsetlin": ("buy-again", "gbdt full", "gbdt facts", "mlp full"),
    "card": ("buy-again", "tsetlin", "gbdt facts"),
}
SHOWN = ("map@1", "map@12", "map@100", "repeat_map@12", "first_time_map@12", "paper_map@12", "coverage@12")

if __name__ == "__main__":
    with empty_store():
        dataset = import_complete_journey() if sys.argv[1] == "journey" else sys.argv[1]
        runs = {}
        for model, settings in VARIANTS:
            if model not in (sys.argv[2:] or PURCHASE_MODELS):
                continue
            run = runs[" ".join([model, settings.get("inputs", "")]).strip()] = whyrec.train(
                dataset, model, validation=False, **settings
            )
            shown = ", ".join(f"{name} {run.metrics[name]:.4f}" for name in SHOWN)
            print(f"{dataset} | {model} {settings}: {shown}", flush=True)
        for ours, rivals in RIVALS.items():
            for rival in runs.keys() & rivals if ours in runs else ():
                share = runs[ours].quality / runs[rival].quality
                print(f"{dataset} | {ours} has {share:.1%} of {rival}: {gap(runs[ours], runs[rival])}")
