"""Hit rate at 6 of `goes_with`, on the test window's baskets with one item hidden, beside a plain count.

python -m benchmarks.goes_with [FASHION_FOLDER]

The question is the rest of the basket, or for a product page one of its other items. The count is of the
baskets that held both items, summed over the question's items, with ties broken by sales.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

import whyrec
from benchmarks.common import empty_store, stopwatch
from benchmarks.three_shops import three_shops
from whyrec.intervals import bootstrap_mean

BASKETS, TOP = 2000, 6
# The file of a larger catalogue takes minutes.
MOST_WRITTEN = 10_000


def plain_count(sales: pd.DataFrame, size: int):
    """Return a function from a basket to the items that were most often bought with its items."""
    numbers = sales.groupby(["customer", "day"]).ngroup()
    baskets = sparse.csr_array((np.ones(len(sales)), (numbers, sales["item"])), (numbers.max() + 1, size))
    baskets_of, sold = baskets.T.tocsr(), baskets.sum(axis=0)

    def best(basket):
        counts = (baskets_of[basket] @ baskets).sum(axis=0) + sold / (sold.max() + 1)
        counts[basket] = -1
        return np.argpartition(-counts, TOP)[:TOP]

    return best


def judge(run, folder: Path) -> None:
    data, rng = run.data, np.random.default_rng(0)
    sales = data.purchases.assign(day=data.day_of)
    is_past = sales["date"] < run.test_start
    count = plain_count(sales[is_past], len(data.items))
    baskets = sales[~is_past].groupby(["customer", "day"])["item"].agg(list)
    baskets = baskets[baskets.map(len) > 1].sample(frac=1, random_state=0)[:BASKETS].map(rng.permutation)
    hidden = np.array([basket[0] for basket in baskets])
    people = pd.Series(baskets.index.get_level_values("customer"))
    for question, stop in (("a basket", None), ("one product", 2)):
        questions = [basket[1:stop] for basket in baskets]
        # `run.goes_with` makes this same call for a single basket.
        blocks = pd.concat(run.recommender.goes_with(run.test_start).blocks(questions, TOP, None))
        found = blocks["basket"][blocks["item"] == data.items.index[hidden[blocks["basket"]]]]
        ours = np.isin(np.arange(len(baskets)), found)
        counted = [item in count(basket) for item, basket in zip(hidden, questions)]
        hits = pd.DataFrame({"goes_with": ours, "count": counted}, dtype=float)
        lead = bootstrap_mean(hits["goes_with"] - hits["count"], people)
        print(
            f"{run.dataset}, {question}, {len(hits):,} baskets: goes_with {hits['goes_with'].mean():.3f}, "
            f"count {hits['count'].mean():.3f}, lead {lead['value']:+.3f} "
            f"({lead['low']:+.3f} to {lead['high']:+.3f})",
            flush=True,
        )
    with stopwatch() as watch:
        for item in run.catalogue[:50]:
            run.goes_with(item, TOP, run.test_start)
    print(f"{run.dataset}: a best seller's block in {1000 * watch.seconds / 50:.0f} ms")
    if len(data.items) > MOST_WRITTEN:
        return
    with stopwatch() as watch:
        run.write_goes_with(folder / "blocks.parquet")
    print(f"{run.dataset}: the blocks of {len(data.items):,} products in {watch.seconds:.1f} s", flush=True)


if __name__ == "__main__":
    with empty_store() as store:
        for shop in three_shops():
            judge(whyrec.train(shop, "popularity", validation=False, test_customers=100), Path(store))
