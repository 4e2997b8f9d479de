import numpy as np
import pandas as pd
import pytest

import whyrec
from tests.support import samples
from whyrec import Policy
from whyrec.importers.read_purchases import read_purchases
from whyrec.purchases.campaigns.shopper_exclusions import (
    BOUGHT_ONCE,
    SENT_BACK,
    bought_again,
    never_offered,
    repeat_rates,
)
from whyrec.purchases.features.histories import Histories

KINDS = {"milk": "dairy", "kefir": "dairy", "dress": "gown", "frock": "gown", "coat": "gown"}
ITEMS = pd.DataFrame(
    {"item": [*KINDS, *(f"filler{n}" for n in range(6))], "kind": [*KINDS.values(), *[None] * 6]}
)


def shop_tables(*own):
    """Everyone buys milk monthly. They order a dress twice in a week, and a coat again after a return."""
    usual = [("milk", day, 1) for day in (0, 30, 60, 90, 120)]
    usual += [("dress", 0, 1), ("dress", 5, 1), ("coat", 0, 1), ("coat", 10, -1), ("coat", 40, 1)]
    rows = [(f"c{number}", *row) for number in range(60) for row in usual] + [("me", *row) for row in own]
    sales = pd.DataFrame(rows, columns=["customer", "item", "date", "quantity"])
    return sales.assign(date=samples.FIRST_DAY + pd.to_timedelta(sales["date"], "D")), ITEMS


def barred_for_me(*own, day=121):
    data = read_purchases("shop", *shop_tables(*own))
    histories = Histories.before(data, np.array([0, data.customer("me"), 1]), data.first_day + day)
    why = never_offered(data, histories).toarray()[1]
    return dict(zip(data.items.index[why > 0], why[why > 0]))


@pytest.mark.parametrize(
    "own, day, expected",
    [
        ([("milk", 1, 1), ("dress", 1, 1), ("coat", 1, 1)], 121, {"dress": BOUGHT_ONCE, "coat": BOUGHT_ONCE}),
        # Nobody else has bought these two, so their kinds decide.
        ([("kefir", 1, 1), ("frock", 1, 1)], 121, {"frock": BOUGHT_ONCE}),
        ([("dress", 1, 1), ("dress", 40, 1), ("dress", 80, 1)], 121, {}),
        ([("milk", 1, 1), ("milk", 100, -1)], 121, {"milk": SENT_BACK}),
        ([("milk", 1, 1), ("milk", 100, -1)], 100, {}),
        ([("milk", 1, 1), ("milk", 1, -1)], 121, {"milk": SENT_BACK}),
        ([("kefir", 1, 1), ("milk", 1, -1)], 121, {"milk": SENT_BACK}),
        ([("milk", 1, 1), ("milk", 5, -1), ("milk", 110, 1)], 121, {}),
        ([("milk", 1, 1), ("milk", 5, -1), ("milk", 110, 1)], 110, {"milk": SENT_BACK}),
        # The export ends with a return, after its last purchase.
        ([("milk", 1, 1), ("milk", 122, -1)], 121, {"milk": SENT_BACK}),
    ],
)
def test_what_one_shopper_is_never_offered(own, day, expected):
    assert barred_for_me(*own, day=day) == expected


def test_the_shops_rate_is_that_of_a_plain_count_and_sees_no_later_day():
    sales, items, _ = samples.shop_tables(customers=40)
    sales = sales.drop_duplicates().assign(quantity=1)
    back = sales.sample(frac=0.2, random_state=0).assign(quantity=-1)
    back["date"] += pd.to_timedelta(np.arange(len(back)) % 9, "D")
    table = pd.concat([sales, back]).assign(day=lambda rows: (rows["date"] - samples.FIRST_DAY).dt.days)
    early = table[table["day"] < 120]
    last_visit = early.query("quantity > 0").groupby("customer")["day"].max()
    owners = repeats = 0
    for (customer, _), rows in early.groupby(["customer", "item"]):
        kept = []
        for row in rows.sort_values(["day", "quantity"], ascending=[True, False]).itertuples():
            if row.quantity > 0:
                kept.append(row.day)
            elif kept and kept[-1] == rows.query(f"quantity > 0 and day <= {row.day}")["day"].max():
                kept.pop()
        if kept:
            owners += last_visit[customer] - kept[0] >= 21
            repeats += len({(day - kept[0]) // 21 for day in kept}) - 1
    data = read_purchases("shop", table.drop(columns="day"), items)
    assert repeat_rates(data, data.first_day + 120)[0] == pytest.approx(repeats / owners)


def test_most_of_giftshops_sales_are_of_items_that_are_offered_again():
    data = whyrec.open_dataset(whyrec.dataset_info("giftshop"))
    again = bought_again(data, data.last_day + 1)
    assert again[data.item_of].mean() > 0.95 and again[data.item("85099B")] and not again.all()


def test_shoppers_lists_leave_them_out_and_say_so(store):
    whyrec.import_purchases("mine", *shop_tables(("milk", 1, 1), ("dress", 1, 1), ("milk", 9, -1)))
    run = whyrec.train("mine", "card")

    def listed(**options):
        return set(pd.concat(run.lists(["me"], 12, **options))["item"])

    for policy in (None, Policy(not_bought_in=1)):
        assert listed(policy=policy) - listed(policy=policy, voice="shopper") == {"milk", "dress"}
    assert listed() - listed(policy=Policy(offer_owned=True), voice="shopper") == {"milk"}
    assert run.left_out("me", Policy()).empty
    reasons = run.left_out("me", Policy(), voice="shopper").set_index("item")["reason"]
    assert reasons.str.split("because ").str[1].to_dict() == {
        "milk": "they sent it back",
        "dress": "they own it, and people rarely buy it twice",
    }


def test_a_policy_is_not_charged_for_what_shoppers_are_never_offered(store):
    sales, items = shop_tables()
    # Everyone sends one of two milks back before each later purchase of it.
    back = sales.query("item == 'milk'").assign(quantity=-1)
    whyrec.import_purchases("mine", pd.concat([sales.assign(quantity=sales["quantity"] * 2), back]), items)
    run, policy = whyrec.train("mine", "buy-again"), Policy({"item": ["milk"]})
    assert [run.policy_cost(policy)[key] for key in ("before", "after")] == [1, 0]
    assert [run.policy_cost(policy, voice="shopper")[key] for key in ("before", "after")] == [0, 0]
