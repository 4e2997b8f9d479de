"""The recommenders with rules on generated data of the paper's full size, ranking every item.

python -m benchmarks.purchase_scale [MODEL ...]
"""

import sys

import numpy as np

import whyrec
from benchmarks.common import empty_store, in_own_process, peak_gigabytes, stopwatch
from benchmarks.generated import import_shop
from whyrec.purchases.models.cascade import Cascade


def measure(model):
    with stopwatch() as whole:
        run = whyrec.train("shop", model, catalogue="all", validation=False, windows=5)
    features = run.manifest.feature_cost.seconds
    training = run.cost["seconds"] - features
    print(
        f"{model}: {len(run.catalogue):,} items; features {features:.0f} s, training {training:.0f} s, whole "
        f"run {whole.seconds:.0f} s"
    )
    customers = run.data.customers.index[:: len(run.data.customers) // 1000][:1000]
    with stopwatch() as first:
        run.recommend(customers[0])
    with stopwatch() as many:
        run.recommend(customers)
    print(
        f"{model}: first call {first.seconds:.1f} s, 1,000 customers {many.seconds:.1f} s, "
        f"{run.cost['bytes'] / 1e6:.1f} MB on disk"
    )
    for cascade in (False, True):
        run.recommend(customers[0], cascade=cascade)
        times = []
        for customer in customers[::20]:
            with stopwatch() as watch:
                run.recommend(customer, cascade=cascade)
            times.append(1000 * watch.seconds)
        print(
            f"{model}: top 12, cascade {cascade}: median {np.median(times):.0f} ms, 95th percentile "
            f"{np.percentile(times, 95):.0f} ms"
        )
    if model == "tsetlin-paper":
        cascade, everything = Cascade(run.recommender.model), np.arange(len(run.catalogue))
        work = [
            cascade.shortlist(run.recommender.histories(customer, None), 12, everything).work
            for customer in customers[::50]
        ]
        print(f"{model}: the cascade makes {np.mean(work):.0%} of the clause tests")
    print(f"{model}: peak memory {peak_gigabytes():.1f} GB", flush=True)


if __name__ == "__main__":
    with empty_store():
        in_own_process(import_shop)
        for name in sys.argv[1:] or ("tsetlin", "card", "tsetlin-paper"):
            in_own_process(measure, name)
