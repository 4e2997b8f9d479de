"""With no emails at all, how many of `whyrec.lift`'s 95% intervals hold zero, on a real shop's last 28 days.

python -m benchmarks.lift_coverage [DATASET ...]

Each draw holds out another random share of the customers who had bought before those days.
"""

import sys

import numpy as np

import whyrec
from whyrec.purchases.campaigns.sending.lift import USUAL_DAYS, compare_groups, outcomes, outlook
from whyrec.purchases.campaigns.sending.recipients import in_control

DRAWS = 1000

if __name__ == "__main__":
    for name in sys.argv[1:] or ["giftshop"]:
        data = whyrec.open_dataset(whyrec.dataset_info(name))
        start = data.last_day + 1 - USUAL_DAYS
        customers = data.customers.index[: data.customers_before(start)]
        values = outcomes(data, customers, start, data.last_day + 1)
        for share in (0.05, 0.1):
            tables = [compare_groups(values, in_control(customers + f" {n}", share)) for n in range(DRAWS)]
            holds = np.mean([(table["low"] <= 0) & (table["high"] >= 0) for table in tables], axis=0)
            print(name, share, *(f"{measure} {held:.1%}" for measure, held in zip(values, holds)))
        print(outlook(name))
