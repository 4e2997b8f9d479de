"""Everyone's top 12 with a policy and shoppers' reasons, beside bare `recommend`, on a generated shop.

python -m benchmarks.lists_speed [MODEL]

It has 100,000 customers and 10,000 items. Times are CPU time, and each is taken in a process of its own.
"""

import sys
import tempfile
import time
from pathlib import Path

import whyrec
from benchmarks.common import empty_store, in_own_process, peak_gigabytes
from benchmarks.generated import import_shop

POLICY = whyrec.Policy({"index": "index4"}, {"group": 2}, new_at_least=3, not_bought_in=14)


def trained(model):
    return whyrec.train(
        "shop", model, catalogue="all", validation=False, test_customers=500, train_customers=5000
    )


def prepare(model):
    import_shop(customers=100_000, items=10_000, purchases=1_000_000)
    trained(model)


def measure(model, count, to_send):
    run = trained(model)
    customers = run.data.customers.index[:: 100_000 // count]
    list(run.lists(customers[:1], policy=POLICY, voice="shopper"))
    start = time.process_time()
    if to_send:
        with tempfile.TemporaryDirectory() as folder:
            run.write_lists(
                Path(folder, "lists.parquet"), customers=customers, policy=POLICY, voice="shopper"
            )
    else:
        run.recommend(customers)
    what = "with a policy and reasons, to a file" if to_send else "bare recommend"
    print(
        f"{count:,} customers, {what}: {time.process_time() - start:.1f} s, {peak_gigabytes():.2f} GB",
        flush=True,
    )


if __name__ == "__main__":
    model = sys.argv[1] if len(sys.argv) > 1 else "card"
    with empty_store():
        in_own_process(prepare, model)
        for count, to_send in ((10_000, True), (100_000, True), (100_000, False)):
            in_own_process(measure, model, count, to_send)
