import numpy as np
import pandas as pd
import pytest

import whyrec
from tests.support import samples
from whyrec import Policy
from whyrec.purchases.campaigns.shopper_exclusions import SENT_BACK, never_offered
from whyrec.purchases.features.histories import Histories

SPELLED_OUT = {
    "repeat": "repeat|{count}",
    "once": "repeat|1",
    "goes_with": "goes_with|{product}",
    "same_kind": "same_kind|{value}",
    **{kind: f"{kind}|" for kind in ("best_seller", "popular", "rising", "other")},
    **{kind: f"{kind}|" for kind in ("best_seller_now", "popular_now")},
}


@pytest.fixture(scope="module")
def run():
    return whyrec.train("giftshop", "card", validation=False, windows=2, catalogue=150)


@pytest.mark.real_data
def test_each_reason_is_true_and_comes_from_a_rule_that_fired_for_the_item(run):
    items, policy = run.data.items, Policy({"category": "bags", "theme": "hearts"}, new_at_least=4)
    customers = run.data.customers.index[::200]
    lists = pd.concat(run.lists(customers, 8, policy=policy, voice="shopper", templates=SPELLED_OUT))
    lists[["kind", "detail"]] = lists["reasons"].str.split("|", expand=True)
    assert {"repeat", "goes_with", "same_kind", "best_seller"} <= set(lists["kind"])
    sales = run.data.purchases
    lately = sales[sales["date"] >= sales["date"].max().normalize() - pd.Timedelta(days=13)]
    for row in lists.itertuples():
        bought = items.loc[run.data.purchases_of(row.customer)["item"]]
        fired = " ".join(run.clauses(row.item, row.customer).query("fires and weight > 0")["text"])
        if row.kind == "repeat":
            assert (bought.index == row.item).sum() == int(row.detail) and "bought it" in fired
        elif row.kind == "goes_with":
            named = bought[bought["name"] == row.detail]
            assert len(named) and row.detail in fired and row.detail != row.name
            assert not named["category"].eq("bags").any() and not named["theme"].eq("hearts").any()
        elif row.kind == "same_kind":
            shared = bought.drop(row.item, errors="ignore").eq(row.detail).any() & items.loc[row.item].eq(
                row.detail
            )
            assert shared.any() and "something with its" in fired
        elif row.kind.startswith(("best_seller", "popular")):
            sold = (lately if row.kind.endswith("now") else sales)["item"].value_counts()
            rank = 1 + (sold > sold[run.data.item(row.item)]).sum()
            assert "best sellers" in fired
            assert rank <= sales["item"].nunique() / (20 if "best" in row.kind else 4)


def test_a_best_seller_of_the_fortnight_alone_is_called_that(store):
    sales, items, _ = samples.shop_tables(customers=60)
    craze = pd.DataFrame({"customer": sales["customer"].unique()[:30], "item": "i30"})
    whyrec.import_purchases("mine", pd.concat([sales, craze.assign(date=sales["date"].max())]), items)
    lists = next(whyrec.train("mine", "popularity", final=True).lists("c059", 31, voice="shopper"))
    assert lists.set_index("item")["reasons"]["i30"] == "One of our best sellers this fortnight"


@pytest.mark.real_data
def test_an_excluded_product_is_never_named(run):
    def named(policy):
        reasons = pd.concat(run.lists(policy=policy, voice="shopper", templates=SPELLED_OUT))["reasons"]
        return reasons[reasons.str.startswith("goes_with")].str.removeprefix("goes_with|").value_counts()

    commonest, names = named(Policy(new_at_least=6)).index[0], run.data.items["name"]
    assert commonest not in named(Policy({"item": names.index[names == commonest][0]}, new_at_least=6))


@pytest.mark.real_data
@pytest.mark.parametrize("policy", [None, Policy(new_at_least=6)])
def test_what_a_shopper_sent_back_is_neither_offered_nor_named(run, policy):
    data = run.data
    numbers = data.returns["customer"].unique()[:400]
    histories = Histories.before(data, numbers, data.last_day + 1)
    why, customers = never_offered(data, histories), data.customers.index[numbers]

    def pairs(matrix, labels):
        rows, items = matrix.nonzero()
        return set(zip(customers[rows], np.asarray(labels)[items]))

    plain = run.recommend(customers, policy=policy)
    lists = pd.concat(run.lists(customers, policy=policy, voice="shopper", templates=SPELLED_OUT))
    barred = pairs(why, data.items.index)
    assert barred & set(zip(plain["customer"], plain["item"]))
    assert not barred & set(zip(lists["customer"], lists["item"])) and len(lists) == len(plain)

    naming = lists[lists["reasons"].str.startswith("goes_with")]
    kept = pairs(histories.matrix(len(data.items)) > (why == SENT_BACK), data.items["name"])
    assert (
        len(naming) and set(zip(naming["customer"], naming["reasons"].str.removeprefix("goes_with|"))) <= kept
    )


@pytest.mark.real_data
def test_wording_can_be_replaced_or_turned_off_and_is_checked(run):
    def reasons(**templates):
        return next(run.lists("16401", voice="shopper", templates=templates))["reasons"]

    assert reasons().str.fullmatch(r"You have ordered this (twice|\w+ times)").any()
    assert reasons(repeat="Déjà commandé {count} fois").str.fullmatch(r"Déjà commandé \d+ fois").any()
    assert not reasons(repeat="", once="", best_seller="Top", popular="").str.contains("fortnight").any()
    assert not reasons(repeat="", once="").str.contains("ordered").any()
    with pytest.raises(whyrec.SettingError, match=r"can use \{name\}, \{product\}"):
        reasons(goes_with="{product.__class__}")
    with pytest.raises(whyrec.UnknownNameError, match="'repeat'"):
        reasons(repeats="x")


def test_a_stranger_and_an_unsold_item_are_served_and_files_hold_text_as_text(store, tmp_path):
    sales, items, customers = samples.shop_tables()
    customers.loc[len(customers)] = ["=stranger", "north", 30]
    items["name"] = "=" + items["name"] + " {count}"
    whyrec.import_purchases("mine", sales, items, customers)
    run = whyrec.train("mine", "card", final=True, catalogue="all", validation=False)
    theirs = next(run.lists("=stranger", 31, voice="shopper"))
    assert len(theirs) == 31 and not theirs["reasons"].str.contains("you", case=False).any()
    assert "i30" in set(theirs["item"])

    options = {"top": 2, "voice": "shopper", "templates": {"other": "{name}"}}
    rows = pd.read_parquet(run.write_lists(tmp_path / "lists.parquet", **options))
    pd.testing.assert_frame_equal(rows, pd.concat(run.lists(**options), ignore_index=True))
    merge = pd.read_csv(run.write_lists(tmp_path / "merge.csv", wide=True, **options))
    assert list(merge) == ["customer", "item_1", "name_1", "reason_1", "item_2", "name_2", "reason_2"]
    assert merge["name_2"].tolist() == ("'" + rows["name"][rows["rank"] == 2]).tolist()
    assert merge["customer"].iloc[-1] == "'=stranger"


@pytest.mark.real_data
def test_chances_count_everyone_and_come_true(run):
    tenths = run.calibration().dropna(subset="tenth")
    near = (tenths["predicted"] / tenths["observed"]).between(0.75, 1.25)
    assert len(tenths) == 10 and (near | tenths["predicted"].between(tenths["low"], tenths["high"])).all()

    data, item = run.data, "85123A"
    everyone = run.prospects(item, 10**6, run.test_start)
    sales = data.purchases.assign(customer=data.customers.index[data.customer_of])
    assert set(everyone["customer"]) == set(sales["customer"][sales["date"] < run.test_start])
    buyers = sales["customer"][(sales["date"] >= run.test_start) & (sales["item"] == data.item(item))]
    bought = everyone["customer"].isin(buyers)
    assert everyone["chance"].sum() == pytest.approx(bought.sum(), rel=0.3)
    assert everyone["chance"].is_monotonic_decreasing and bought[:100].mean() > 5 * bought.mean()
    assert everyone["expected_revenue"][0] == pytest.approx(everyone["chance"][0] * data.prices[item])
