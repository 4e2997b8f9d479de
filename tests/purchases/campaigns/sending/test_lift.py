import numpy as np
import pandas as pd
import pytest
from scipy import stats

import whyrec
from tests.support import samples
from whyrec import Policy
from whyrec.purchases.campaigns.sending.lift import compare_groups, outcomes
from whyrec.purchases.campaigns.sending.recipients import in_control

CUSTOMERS = pd.Index([f"c{number}" for number in range(3000)])
SENT_ON = samples.FIRST_DAY + pd.Timedelta(days=70)
RNG = np.random.default_rng(0)


def orders(customers, item, first, days):
    """One order of two units at 5 from each customer."""
    dates = first + pd.to_timedelta(RNG.integers(days, size=len(customers)), "D")
    return pd.DataFrame({"customer": customers, "item": item, "date": dates, "quantity": 2, "price": 5.0})


def some(share):
    return CUSTOMERS[RNG.random(len(CUSTOMERS)) < share]


def test_a_planted_lift_is_recovered_net_of_returns(store, tmp_path, command):
    history = [
        orders(CUSTOMERS, "a", samples.FIRST_DAY, 40),
        orders(some(0.3), "b", SENT_ON - pd.Timedelta(days=28), 28),
    ]
    whyrec.import_purchases("mine", pd.concat(history), window=14)
    with pytest.raises(whyrec.DataError, match=r"could show a lift of about 2\d% in buyers"):
        whyrec.lift("mine")
    run, path = whyrec.train("mine", "popularity", final=True), tmp_path / "lists.csv"
    run.write_lists(path, policy=Policy(control=0.5), record=False)
    sent = pd.Index(pd.read_csv(run.write_lists(path, policy=Policy(control=0.2), top=1))["customer"])
    with pytest.raises(whyrec.DataError, match="Add the later sales"):
        whyrec.lift("mine")

    persuaded = orders(sent.intersection(some(0.3)), "a", SENT_ON, 14)
    undone = persuaded[: len(persuaded) // 3]
    returns = undone.assign(quantity=-2, date=SENT_ON + pd.Timedelta(days=14))
    usual = orders(some(0.3), "b", SENT_ON + pd.Timedelta(days=14), 14)
    whyrec.append_purchases("mine", later := pd.concat([persuaded, returns, usual]))
    table = whyrec.lift("mine").set_index("measure")
    for measure, planted in {"buyers": 0.2 * 0.7, "orders": 0.2, "revenue": 2}.items():
        assert 0 < table["low"][measure] < planted < table["high"][measure]
    spent = (
        (later["quantity"] * later["price"]).groupby(later["customer"]).sum().reindex(CUSTOMERS, fill_value=0)
    )
    test = stats.ttest_ind(spent[sent], spent.drop(sent))
    expected = [spent[sent].mean(), spent.drop(sent).mean(), *test.confidence_interval()]
    assert table.loc["revenue", ["sent", "control", "low", "high"]].tolist() == pytest.approx(expected)

    # Nothing was planted in the second fortnight.
    assert all(
        row["low"] < 0 < row["high"] for row in command("lift", "mine", "--since", "2024-03-25", "--json")[1]
    )
    # Neither an unsubscribe nor the end of the experiment moves what was measured.
    new = whyrec.update(run)
    new.write_lists(path, policy=Policy(control=0.2, suppress=sent[:500]), top=1)
    new.write_lists(path, policy=Policy(), voice="shopper", top=1)
    whyrec.append_purchases("mine", orders(CUSTOMERS, "a", SENT_ON + pd.Timedelta(days=28), 7))
    pd.testing.assert_frame_equal(whyrec.lift("mine").set_index("measure"), table)


@pytest.mark.parametrize("as_column", [False, True])
def test_revenue_leaves_out_the_units_that_came_back_from_a_sale_that_stands(store, as_column):
    sold = orders(CUSTOMERS[:3], "a", SENT_ON, 1).assign(quantity=4, qty_refunded=0)
    whyrec.import_purchases("mine", pd.concat([orders(CUSTOMERS[:3], "a", samples.FIRST_DAY, 9), sold]))
    on_rows = sold[1:].assign(quantity=[-1, -5], date=SENT_ON + pd.Timedelta(days=3))
    info = whyrec.append_purchases("mine", sold.assign(qty_refunded=[0, 1, 4]) if as_column else on_rows)
    data = whyrec.open_dataset(info)
    assert outcomes(data, CUSTOMERS[:3], data.last_day, data.last_day + 1)["revenue"].tolist() == [20, 15, 0]
    # A fifth unit can only be from the earlier order.
    ever = outcomes(data, CUSTOMERS[:3], data.first_day, data.last_day + 1)["revenue"]
    assert ever.tolist() == [30, 25, 10 if as_column else 5]


def test_with_no_emails_95_in_100_intervals_on_a_real_shop_hold_zero():
    data = whyrec.open_dataset(whyrec.dataset_info("giftshop"))
    start = data.last_day - 27
    customers = data.customers.index[: data.customers_before(start)]
    values, holds = outcomes(data, customers, start, data.last_day + 1), []
    for draw in range(400):
        table = compare_groups(values, in_control(customers + f" {draw}", 0.1))
        holds.append((table["low"] <= 0) & (table["high"] >= 0))
    assert np.mean(holds, axis=0) == pytest.approx(0.95, abs=0.03)


def test_a_lift_of_the_detectable_size_shows_four_times_in_five():
    data, smallest = (
        whyrec.open_dataset(whyrec.dataset_info("giftshop")),
        whyrec.detectable_lift("giftshop", 0.2),
    )
    usual, difference = smallest.set_index("measure").loc["buyers", ["usual", "difference"]]
    is_control = in_control(data.customers.index, 0.2)
    bought = RNG.random((len(is_control), 1000)) < np.where(is_control, usual, usual + difference)[:, None]
    assert (compare_groups(pd.DataFrame(1.0 * bought), is_control)["low"] > 0).mean() == pytest.approx(
        0.8, abs=0.05
    )
