"""The coalesced machine beside tmu's, and its cost as a shop grows, in CPU time on one thread.

    python -m venv peers
    peers/bin/pip install numpy==1.26.4 tmu
    peers/bin/pip install --no-deps mlxtend
    python -m benchmarks.coalesced_speed peers/bin/python [digits] [baskets] [growth]

All three parts take about seven minutes, most of it tmu's.
"""

import sys
import time

import numpy as np
from scipy import sparse

from benchmarks.engine_peers import accuracy, by_half, reciprocal_rank
from benchmarks.engine_speed import digits, quickest_to_reach, theirs
from whyrec.store.datasets import dataset_info, open_dataset
from whyrec.tsetlin import CoalescedTsetlinClassifier
from whyrec.tsetlin.coalesced.machine import warm_up

# tmu's cost grows with both of the first two, so a larger task would widen the gap.
PRODUCTS, BEST_SELLERS, BASKET_PRODUCTS = 1000, 50, 20


def baskets(training=5000, held_out=4000):
    """Build a task from giftshop: given the rest of a basket, name the best seller that was taken out of it.

    A basket is what a customer bought on one day. The held-out baskets come from the last fifth.
    """
    sales, rng = open_dataset(dataset_info("giftshop")).purchases, np.random.default_rng(0)
    bought = [items.to_numpy() for _, items in sales.groupby(["date", "customer"])["item"]]
    cut = len(bought) * 4 // 5
    sold = np.bincount(np.concatenate(bought[:cut]), minlength=sales["item"].max() + 1)
    ranks = np.argsort(np.argsort(-sold, kind="stable"))
    bought = [basket[basket < PRODUCTS] for basket in map(ranks.take, bought)]

    def examples(part, count):
        pairs = [(one, item) for one in part if len(one) > 1 for item in one[one < BEST_SELLERS]]
        X, y = np.zeros((count, PRODUCTS), bool), np.empty(count, int)
        for row, index in enumerate(rng.choice(len(pairs), count, replace=False)):
            basket, y[row] = pairs[index]
            X[row, rng.permutation(basket[basket != y[row]])[:BASKET_PRODUCTS]] = True
        return X, y

    parts = *examples(bought[:cut], training), *examples(bought[cut:], held_out)
    return dict(zip(("X", "y", "test", "answers"), parts))


def timed_fit(X, y, **settings):
    """Return the seconds of a whole `fit`, checks included, and the model."""
    start = time.process_time()
    model = CoalescedTsetlinClassifier(**settings, random_state=1).fit(X, y)
    return time.process_time() - start, model


def our_curve(task, metric, settings, epochs):
    """Return what `tmu_curve` does, from a fresh fit for each of these numbers of epochs."""
    X, test = sparse.csr_array(task["X"]), sparse.csr_array(task["test"])
    fits = (timed_fit(X, task["y"], **settings, epochs=count) for count in epochs)
    return [
        [seconds, *by_half(metric, fit.decision_function(test), task["answers"])] for seconds, fit in fits
    ]


def beside_tmu(python, task, metric, grids, epochs):
    """Print each library's best quality, and its time to reach the lower of the two, by validation."""
    mine = {str(settings): our_curve(task, metric, settings, epochs[0]) for settings in grids[0]}
    tmu = {str(one): theirs(python, "tmu", task, metric.__name__, one, epochs[1]) for one in grids[1]}
    best = [max(point[1] for points in curves.values() for point in points) for curves in (mine, tmu)]
    for name, curves, own in zip(("whyrec", "tmu"), (mine, tmu), best):
        for words, goal in {"its best": own, "the lower best": min(best)}.items():
            seconds, test, settings = quickest_to_reach(curves, goal)
            print(
                f"  {name} to {words}, {goal:.3f}: {seconds:.3f} s, test {test:.3f}, {settings}", flush=True
            )


def tmu_settings(clauses, threshold, specificity, **others):
    return {
        "number_of_clauses": clauses,
        "T": threshold,
        "s": specificity,
        "reuse_random_feedback": 1,
    } | others


def on_digits(python):
    print("Accuracy on 4,000 MNIST digits, with 400 clauses:")
    ours = [{}, {"resistance": 30}, {"resistance": 300}]
    tmu = [tmu_settings(400, 400, 5.0), tmu_settings(400, 1000, 10.0, focused_negative_sampling=True)]
    beside_tmu(python, digits(python, 4000), accuracy, (ours, tmu), ((10, 25, 50, 100, 200), 25))


def on_baskets(python):
    task = baskets()
    popular = np.tile(np.bincount(task["y"]), (len(task["answers"]), 1))
    print(
        f"Mean reciprocal rank on baskets. Popularity: {by_half(reciprocal_rank, popular, task['answers'])}"
    )
    ours = [{}, {"clauses": 200, "resistance": 30}]
    tmu = [tmu_settings(*sizes, 1.0, max_included_literals=3) for sizes in ((200, 200), (500, 2000))]
    beside_tmu(python, task, reciprocal_rank, (ours, tmu), ((2, 3, 5, 10, 20, 40), 10))


def generated_shop(customers, items):
    """Generate what each customer bought earlier and later: 16 and 4 items, half from one of 100 tastes."""
    rng = np.random.default_rng(0)
    tastes, own = rng.integers(items, size=(100, 10)), rng.integers(100, size=(customers, 1))

    def purchases(count):
        liked = tastes[own, rng.integers(10, size=(customers, count // 2))]
        bought = np.c_[liked, rng.integers(items, size=liked.shape)].ravel()
        places = np.arange(customers).repeat(count), bought
        return sparse.csr_array((np.ones(len(bought), bool), places), (customers, items))

    return purchases(16), purchases(4)


def as_a_shop_grows(_):
    print("A fit of 10 epochs on a generated shop, with a label for each item:")
    sizes = (10_000, 3000), (100_000, 3000), (10_000, 30_000)
    seconds = [timed_fit(*generated_shop(*size), epochs=10)[0] for size in sizes]
    for (customers, items), taken in zip(sizes, seconds):
        print(f"  {customers:,} customers, {items:,} items: {taken:.2f} s, {taken / seconds[0]:.1f}x")


if __name__ == "__main__":
    warm_up("cpu")
    parts = {"digits": on_digits, "baskets": on_baskets, "growth": as_a_shop_grows}
    for part in sys.argv[2:] or parts:
        parts[part](sys.argv[1])
