"""Purchases predicted and observed among the top prospects of 20 best sellers, in the test window.

python -m benchmarks.prospects [FASHION_FOLDER [MODEL ...]]

The purchases are counted here from `run.prospects`, and must agree with `run.calibration`.
"""

import sys

import numpy as np
import pandas as pd

import whyrec
from benchmarks.common import empty_store
from benchmarks.three_shops import three_shops


def judge(run) -> None:
    data, start = run.data, run.test_start
    items, customers = data.items.index[data.item_of], data.customers.index[data.customer_of]
    dates = data.purchases["date"].to_numpy()
    recent = (dates < start) & (dates >= start - pd.Timedelta(days=run.config.protocol.window))
    sold = items[recent].value_counts().reindex(run.catalogue, fill_value=0)
    later = pd.Series(customers, items)[dates >= start]
    tables = []
    for item in sold.sort_values(ascending=False, kind="stable").index[:20]:
        table = run.prospects(item, 1000, start)
        tables.append(table.assign(bought=table["customer"].isin(later[later.index == item])))
    for row in run.calibration().dropna(subset="top").itertuples():
        predicted, observed = pd.concat(table[: row.top] for table in tables)[["chance", "bought"]].sum()
        assert np.allclose([predicted, observed], [row.predicted * row.pairs, row.observed * row.pairs])
        print(
            f"{run.dataset} | {run.model} | top {row.top:,}: predicted {predicted:.1f}, "
            f"observed {observed:.0f} ({row.low * row.pairs:.0f} to {row.high * row.pairs:.0f}), "
            f"{'holds' if row.holds else 'FAILS'}",
            flush=True,
        )


if __name__ == "__main__":
    with empty_store():
        for shop in three_shops():
            for model in sys.argv[2:] or ["card"]:
                judge(whyrec.train(shop, model, validation=False, test_customers=100))
