"""The last 12 weeks, replayed: each week's sales are appended, and an update stands beside a fresh training.

python -m benchmarks.weekly giftshop|journey [MODEL ...]

Both are scored on the same held-out window. Times are this process's CPU time, for the whole call.
"""

import sys
import time

import numpy as np
import pandas as pd

import whyrec
from benchmarks.common import empty_store, import_complete_journey
from whyrec.store.datasets import dataset_info, open_purchases

WEEKS = 12


def timed(work, *arguments, **settings):
    start = time.process_time()
    return work(*arguments, **settings), time.process_time() - start


def replay(source, models):
    data = open_purchases(dataset_info(source))
    sales = pd.DataFrame(
        {
            "customer": data.customers.index[data.customer_of],
            "item": data.items.index[data.item_of],
            "date": data.purchases["date"],
        }
    )
    weeks_ago = (data.last_day - data.day_of) // 7
    whyrec.import_purchases(
        "replay", sales[weeks_ago >= WEEKS], data.items.reset_index(), data.customers.reset_index()
    )
    runs, rows = {model: whyrec.train("replay", model) for model in models}, []
    for week in reversed(range(WEEKS)):
        whyrec.append_purchases("replay", sales[weeks_ago == week])
        for model in models:
            runs[model], updating = timed(whyrec.update, runs[model])
            fresh, training = timed(whyrec.train, "replay", model)
            advised = any("fresh training" in warning for warning in runs[model].warnings)
            rows.append((model, runs[model].quality, fresh.quality, updating, training, advised))
            print(
                WEEKS - week,
                *(f"{one:.4f}" if isinstance(one, float) else one for one in rows[-1]),
                flush=True,
            )
    table = pd.DataFrame(rows, columns=["model", "updated", "fresh", "updating", "training", "advised"])
    for model, own in table.groupby("model"):
        kept, worst = own["updated"].sum() / own["fresh"].sum(), np.min(own["updated"] / own["fresh"])
        print(
            f"{source}, {model}: {kept:.1%} of a fresh training's MAP@12 (worst week {worst:.1%}), in "
            f"{own['updating'].mean():.1f} s against {own['training'].mean():.1f} s. "
            f"A fresh one was advised in {own['advised'].sum()} weeks."
        )


if __name__ == "__main__":
    with empty_store():
        name = import_complete_journey() if sys.argv[1] == "journey" else sys.argv[1]
        replay(name, sys.argv[2:] or ["card", "tsetlin"])
