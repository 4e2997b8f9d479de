import numpy as np
import pandas as pd
import pytest

import whyrec
from tests.support import samples


def test_the_check_at_the_top_counts_what_prospects_lists():
    run = whyrec.train("shop", "buy-again")
    data, table = run.data, run.calibration()
    assert list(table) == ["tenth", "pairs", "predicted", "observed", "low", "high", "top", "holds"]
    assert table["tenth"].dropna().tolist() == list(range(1, 11))
    assert table["top"].dropna().tolist() == [1000, 100, 10] and table["holds"][10:].all()

    sales = data.purchases.assign(
        customer=data.customers.index[data.customer_of], item=data.items.index[data.item_of]
    )
    later = sales[sales["date"] >= run.test_start]
    recent = sales[(run.test_start - sales["date"]).dt.days.between(1, 30)]["item"].value_counts()
    best = recent.reindex(run.catalogue).sort_values(ascending=False, kind="stable").index[:20]
    top = pd.concat(run.prospects(item, 10, run.test_start).assign(item=item) for item in best)
    hits = len(top.merge(later[["customer", "item"]].drop_duplicates()))
    row = table.iloc[-1]
    assert (row["pairs"], row["observed"]) == (200, hits / 200) and row["low"] < hits / 200 < row["high"]
    assert row["predicted"] == pytest.approx(top["chance"].mean())


def test_a_rush_of_new_buyers_does_not_make_owners_sure_to_buy_again(store):
    """One owner in twenty buys an item again, however well it sells. The last item takes off."""
    rng, rows = np.random.default_rng(0), []
    for month in range(6):
        odds = np.r_[np.arange(1, 30), 300 if month >= 4 else 1.0]
        for customer in np.flatnonzero(rng.random(3000) < 0.3):
            day = samples.FIRST_DAY + pd.Timedelta(days=int(30 * month + rng.integers(30)))
            rows.append((f"c{customer}", f"i{rng.choice(30, p=odds / odds.sum())}", day))
    sales = pd.DataFrame(rows, columns=["customer", "item", "date"]).drop_duplicates(["customer", "item"])
    again = sales.sample(frac=0.05, random_state=0)
    again["date"] += pd.Timedelta(days=30)
    whyrec.import_purchases("mine", pd.concat([sales, again[again["date"] <= sales["date"].max()]]))
    run = whyrec.train("mine", "buy-again", validation=False)
    owners = sales["customer"][(sales["item"] == "i29") & (sales["date"] < run.test_start)]
    chances = run.prospects("i29", 3000, run.test_start).set_index("customer")["chance"]
    assert chances[owners].mean() == pytest.approx(0.05, rel=0.5)


def test_a_shop_without_repeats_gives_owners_next_to_no_chance(store):
    sales, items, _ = samples.shop_tables(customers=60)
    sales = sales.sort_values("date").drop_duplicates(["customer", "item"])
    whyrec.import_purchases("mine", sales, items)
    chances = whyrec.train("mine", "popularity", validation=False).prospects("i01").set_index("customer")
    owners = sales["customer"][sales["item"] == "i01"]
    assert chances["chance"][owners].max() < 0.01 < chances["chance"].drop(owners).mean()
