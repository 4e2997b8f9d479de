import numpy as np
import pandas as pd
import pytest

import whyrec
from tests.support import samples
from whyrec.store.datasets import dataset_info, forget_loaded, open_purchases


def day(number):
    return samples.FIRST_DAY + pd.Timedelta(days=number)


def opened(name):
    forget_loaded()
    return open_purchases(dataset_info(name))


@pytest.fixture
def shop(store):
    sales, items, customers = samples.shop_tables(customers=40)
    late = [("new", "unlisted", day(170)), ("new", "i30", day(171)), ("c001", "i31", day(175))]
    sales = pd.concat([sales, pd.DataFrame(late, columns=sales.columns)], ignore_index=True)
    sales["date"] += pd.to_timedelta(sales["customer"].map(len) + sales["date"].dt.day % 5, "h")
    whyrec.import_purchases("mine", sales[sales["date"].between(day(5), day(160))], items, customers)
    return sales, items, customers


def test_overlapping_exports_in_any_order_give_the_whole_import(shop):
    sales, items, customers = shop
    for first, last in ((150, 172), (0, 20), (168, 200)):
        info = whyrec.append_purchases("mine", sales[sales["date"].between(day(first), day(last))][::-1])
    assert info.counts == whyrec.import_purchases("whole", sales, items, customers).counts
    mine, whole = opened("mine"), opened("whole")
    for table in ("purchases", "customers", "items"):
        pd.testing.assert_frame_equal(getattr(mine, table), getattr(whole, table))
    assert mine.listed == whole.listed
    again = whyrec.append_purchases("mine", sales, items, customers)
    assert again.fingerprint == info.fingerprint and again.left_out["already in the dataset"] == len(
        mine.purchases
    )


def test_earlier_runs_stay_on_their_data_and_weeks_are_not_copies(shop, store):
    sales, *_ = shop
    run = whyrec.train("mine", "buy-again")
    listed, scenario = run.recommend("c001"), whyrec.save_scenario(whyrec.Scenario(run.id, "c001"))
    for first in (160, 167, 174):
        whyrec.append_purchases("mine", sales[sales["date"].between(day(first), day(first + 7))])
    stored = sum(len(pd.read_parquet(path)) for path in store.glob("datasets/*/*purchases.parquet"))
    assert stored == len(opened("mine").purchases)
    pd.testing.assert_frame_equal(
        whyrec.open_run(whyrec.open_scenario(scenario).run).recommend("c001"), listed
    )
    whyrec.delete_run(run.id)
    assert len(opened("mine").purchases) == stored
    whyrec.delete_dataset("mine")
    assert not list(store.glob("datasets/*"))


def test_new_and_changed_attributes_come_in(shop):
    sales, *_ = shop
    items = pd.DataFrame({"item": ["i31", "i02"], "Name": ["Fresh", None], "Department": ["art", "garden"]})
    whyrec.append_purchases("mine", sales[sales["date"] > day(174)], items)
    found = opened("mine").items
    assert found.loc["i31"].tolist()[:2] == ["Fresh", "art"] and found.loc["i02"].tolist() == [
        "Thing 2",
        "garden",
        3.5,
    ]
    assert np.isnan(found["price"]["i31"])


def test_a_later_file_is_read_as_the_first_was(store, tmp_path):
    rows = [
        f"{number:02}/02/2024;A@x.org;00{number % 3};{'paid' if number % 5 else 'held'}"
        for number in range(1, 28)
    ]
    (first := tmp_path / "first.csv").write_text("\n".join(["when;who;what;status", *rows]))
    columns = {"customer": "who", "item": "what", "date": "when"}
    before = whyrec.import_purchases("mine", first, columns=columns, keep="paid").counts
    (week := tmp_path / "week.csv").write_text(
        "Status,What,Who,When\npaid,001,a@X.org,01/03/2024\nheld,002,b,02/03/2024\n"
    )
    assert whyrec.append_purchases("mine", week).counts == before | {"purchases": before["purchases"] + 1}
    assert opened("mine").purchases_of("A@x.org")["date"].max() == pd.Timestamp("2024-03-01")

    week.write_text("status,what,who,when\npaid,1,A@x.org,03/03/2024\npaid,2,A@x.org,03/03/2024\n")
    with pytest.raises(whyrec.DataError, match="leading zeros"):
        whyrec.append_purchases("mine", week)
    assert dataset_info("mine").counts["purchases"] == before["purchases"] + 1


def test_a_missed_export_is_noticed_and_built_in_data_stays(shop):
    sales, *_ = shop
    assert (
        "no sales in the"
        in whyrec.append_purchases("mine", sales[sales["date"] > day(172)]).reading.warnings[-1]
    )
    with pytest.raises(whyrec.DataError, match="built in"):
        whyrec.append_purchases("giftshop", sales)


def test_a_file_that_differs_from_the_first_is_read_by_following_the_message(shop, tmp_path, command):
    (week := tmp_path / "week.csv").write_text("buyer,item,date\nc001,i01,07/06/2024\n")
    assert "'customer'" in command("append", "mine", week)[2]
    assert "--dayfirst" in command("append", "mine", week, "--column", "customer=buyer")[2]
    assert command("append", "mine", week, "--column", "customer=buyer", "--dayfirst")[0] == 0
    week.write_text("buyer,item,date\nc001,i01,01/07/2024\n")
    whyrec.append_purchases("mine", week)
    assert opened("mine").purchases["date"].max() == pd.Timestamp("2024-07-01")


@pytest.mark.parametrize("count", [1, 40])
def test_an_items_table_may_hold_only_new_arrivals(shop, count):
    sales, *_ = shop
    ids = [f"new-{number}" for number in range(count)]
    arrivals = pd.DataFrame({"item": ids, "name": [f"Fresh {one}" for one in ids], "department": "art"})
    info = whyrec.append_purchases("mine", sales[sales["item"] == "unlisted"], arrivals)
    assert opened("mine").items.loc[ids, "department"].eq("art").all()
    assert info.notes["items in the items table with no purchase"] == count


def test_an_items_table_may_change_only_items_that_did_not_sell_that_week(shop):
    sales, *_ = shop
    changed = pd.DataFrame({"item": ["i02"], "department": ["garden"]})
    info = whyrec.append_purchases("mine", sales[sales["item"] == "i30"], changed)
    assert opened("mine").items["department"]["i02"] == "garden"
    assert "items with no match in the items table, so no attributes" not in info.notes


@pytest.mark.parametrize(
    "respell, count", [("I{:02}", 1), ("0i{:02}", 3), ("i-{:02}", 3), ("shop/Product/{}", 25)]
)
def test_an_items_table_with_ids_spelled_in_another_way_is_refused(shop, respell, count):
    sales, items, _ = shop
    before = dataset_info("mine").fingerprint
    table = items[:count].assign(item=[respell.format(int(one[1:])) for one in items["item"][:count]])
    with pytest.raises(whyrec.DataError, match=r"the items table has item ids such as .* leading zeros"):
        whyrec.append_purchases("mine", sales[sales["date"] > day(160)], table)
    assert dataset_info("mine").fingerprint == before


def test_the_weekly_command_takes_new_arrivals(shop, tmp_path, command):
    sales, *_ = shop
    sales[sales["date"] > day(160)].to_csv(week := tmp_path / "week.csv", index=False)
    (items := tmp_path / "items.csv").write_text("item,name,department\nn1,Fresh thing,art\n")
    options = "--items", items, "--model", "buy-again", "--voice", "none", "-o", tmp_path / "lists.csv"
    assert command("weekly", "mine", week, *options, "--max-age", "99999")[0] == 0
    assert opened("mine").items["name"]["n1"] == "Fresh thing"
