"""How short `tsetlin` and `card` are, and how they hold up, on giftshop and Complete Journey.

python -m benchmarks.short_models [reading | pools | slices | stability ...]
"""

import sys

import numpy as np
import pandas as pd

import whyrec
from benchmarks.common import empty_store, gap, import_complete_journey
from whyrec.store.datasets import dataset_info, open_purchases

SEEDS = range(4)
# Days before the data's last on which a slice ends. Their test windows come before the dataset's own.
ENDS = (30, 91, 182)


def import_slice(dataset, days, before_end):
    """Import the `days` that end `before_end` days before the dataset does, or all days before then."""
    data = open_purchases(dataset_info(dataset))
    stop = data.last_day + 1 - before_end
    rows = data.purchases[(data.day_of < stop) & (data.day_of >= (stop - days if days else 0))]
    table = rows.assign(customer=data.customers.index[rows["customer"]], item=data.items.index[rows["item"]])
    items, customers = data.items.reset_index(names="item"), data.customers.reset_index(names="customer")
    name = f"{dataset}-{days}-{before_end}"
    whyrec.import_purchases(name, table, items, customers if customers.shape[1] > 1 else None)
    return name, f"{rows['date'].max():%d %b %Y}"


def shared_rules(run):
    return run.clauses(run.catalogue[0]).query("bank == 'shared'")


def reading(dataset):
    """Print how much there is to read for each test customer's best item that is new to them."""
    for model in ("tsetlin", "card"):
        run = whyrec.train(dataset, model)
        customers = run.data.customers.index[run.cases["customer"]]
        best = run.recommend(customers, 1, run.test_start, exclude_bought=True)
        tables = [run.clauses(row.item, row.customer, run.test_start) for row in best.itertuples()]
        fired = pd.concat(tables, keys=range(len(tables))).query("fires")
        is_own, weights = fired["bank"] == "own", fired["weight"].abs()
        count = (~is_own).groupby(level=0).sum().reindex(range(len(tables)), fill_value=0)
        own = (weights * is_own).groupby(level=0).sum() / weights.groupby(level=0).sum()
        print(
            f"{dataset} | {model}: {len(shared_rules(run))} shared rules of a median "
            f"{shared_rules(run)['conditions'].median():g} conditions; a median of {count.median():g} fire, "
            f"and {fired.groupby(level=0).size().median():g} with the item's own; own rules hold "
            f"{weights[is_own].sum() / weights.sum():.1%} of the fired weight (median {own.median():.1%})"
        )
    print(whyrec.train(dataset, "tsetlin").rule_path().round(4).to_string(index=False))


def pools(dataset):
    """Compare the machines' candidate rules with as many random ones of the same lengths, and with none."""
    for pool in ("machine", "random", "ladders"):
        runs = [whyrec.train(dataset, "tsetlin", seed=seed, pool=pool) for seed in SEEDS]
        scores = {
            "validation at 12 rules": [run.manifest.validation["rules=12"] for run in runs],
            "validation": [run.manifest.validation["map@12"] for run in runs],
            "test": [run.quality for run in runs],
        }
        shown = (f"{name} {np.mean(each):.4f} ({np.std(each, ddof=1):.4f})" for name, each in scores.items())
        print(f"{dataset} | {pool}: {', '.join(shown)}", flush=True)


def slices(dataset):
    for days in (91, 122, 182):
        for before_end in ENDS:
            name, end = import_slice(dataset, days, before_end)
            obvious = whyrec.train(name, "buy-again", validation=False)
            gaps = [
                f"{model} {gap(whyrec.train(name, model, validation=False), obvious)}"
                for model in ("tsetlin", "card")
            ]
            heading = f"{dataset} | {days} days to {end}: buy-again {obvious.quality:.4f}"
            print("; ".join([heading, *gaps]), flush=True)


def stability(dataset):
    earlier, _ = import_slice(dataset, 0, 7)
    for model in ("tsetlin", "card"):
        before, after = (
            shared_rules(whyrec.train(name, model, validation=False)) for name in (earlier, dataset)
        )
        kept, weights = before["text"].isin(after["text"]), before["weight"].abs()
        print(
            f"{dataset} | {model}: a week later {kept.sum()} of {len(before)} rules keep their wording, with "
            f"{weights[kept].sum() / weights.sum():.0%} of the weight"
        )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (reading, pools, slices, stability)}
    with empty_store():
        datasets = ("giftshop", import_complete_journey())
        for name in sys.argv[1:] or parts:
            for dataset in datasets:
                parts[name](dataset)
