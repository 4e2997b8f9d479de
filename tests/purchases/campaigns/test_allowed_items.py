"""Exclusions and stock fail closed."""

import os
import time

import pandas as pd
import pytest

import whyrec
from tests.support import samples
from whyrec import Policy


@pytest.fixture(scope="module")
def run():
    """Even customers take S and odd ones XL. "NEW-1" has sold, and is in no table."""
    sales, items, _ = samples.shop_tables(customers=20, items=9)
    sales = pd.concat([sales, sales[-5:].assign(item="NEW-1")])
    sales["size"] = sales["customer"].str[-1].astype(int).mod(2).map({0: "S", 1: "xl / Black"})
    items["department"] = [
        "bags",
        "Bags",
        " Travel/BAGS",
        "gifts, bags",
        "unknown",
        "other",
        "Toys",
        "toys",
        "teabags",
        "a",
    ]
    whyrec.import_purchases("typed", sales, items)
    yield whyrec.train("typed", "popularity", final=True)
    whyrec.delete_dataset("typed")


def offered(run, policy, customer="c000"):
    return set(run.recommend(customer, policy=policy)["item"])


def test_an_exclusion_holds_in_any_spelling_and_what_cannot_be_checked_is_named(run, caplog):
    policy = Policy({"department": "bags"})
    assert offered(run, policy) == {"i05", "i06", "i07", "i08", "i09"}
    assert "no department" in caplog.text and "'NEW-1'" in caplog.text and "'i04'" in caplog.text
    assert "no department to check" in run.left_out("c000", policy).set_index("item")["reason"]["NEW-1"]
    assert set(run.goes_with("i05", 12, policy=policy)["item"]) == {"i06", "i07", "i08", "i09"}
    assert not {"NEW-1", "i01"} & offered(run, Policy({"name": "thing 1"}))
    assert "NEW-1" in offered(run, Policy({"item": "I01"})) and "i01" not in offered(
        run, Policy({"item": "I01"})
    )
    assert len({"i06", "i07"} & offered(run, Policy(at_most={"department": 1}))) == 1


SHOPIFY_PRODUCTS = """\
Handle,Title,Published,Option1 Name,Option1 Value,Variant SKU,\
Variant Inventory Tracker,Variant Inventory Qty,Status
mug,Mug,true,Title,Default Title,i01,shopify,4,active
mug,,,,,,,,
card,Card,true,Title,Default Title,i05,,0,active
old,Old,true,Colour,Red,i02,shopify,9,archived
old,,,,Blue,i03,shopify,9,
soon,Soon,false,Title,Default Title,i04,shopify,9,active
gone,Gone,true,Title,Default Title,i06,shopify,0,active
"""
SHOPIFY_INVENTORY = """\
Handle,Title,SKU,HS Code,COO,Location,Incoming (not editable),Unavailable (not editable),\
Committed (not editable),Available (not editable),On hand (current),On hand (new)
mug,Mug,i01,,,Shop,not stocked,not stocked,not stocked,not stocked,not stocked,
mug,Mug,i01,,,Depot,0,0,1,3,4,
old,Old,i02,,,Depot,5,1,2,0,3,
card,Card,i05,,,Shop,0,0,0,1,1,
"""
SHOPIFY_BY_LOCATION = "Handle,SKU,HS Code,COO,Shop,Depot\na,i01,,,not stocked,2\nb,i02,,,0,0\nc,i05,,,1,0\n"


@pytest.mark.parametrize(
    "content",
    [
        SHOPIFY_PRODUCTS,
        SHOPIFY_INVENTORY,
        SHOPIFY_BY_LOCATION,
        "sku,stock\nI01,1.2E+03\nI02,0\ni 05,1\n",
        "sku;On hand;Committed;Reserved\ni01;1.200;5;\ni02;3;2;1\ni05;2;0;-1\n",
        "sku,Available,In stock?,Stock,Qty allocated\ni01,yes,1,5,2\ni02,yes,1,2,2\ni05,yes,1,,\n",
        "sku,stock,archived\ni01,1,N\ni02,4,Y\ni05,1,\n",
    ],
)
def test_stock_is_read_as_shops_export_it(run, tmp_path, content):
    (path := tmp_path / "stock.csv").write_text(content)
    assert offered(run, Policy(stock=path)) == {"i01", "i05"}


def test_an_item_that_is_sold_out_in_a_size_goes_only_to_those_who_take_another(run):
    stock = pd.DataFrame(
        {"item": ["i01", "i01", "i02", "i02"], "size": ["S", "XL"] * 2, "stock": [5, 0, 1, 1]}
    )
    policy = Policy(stock=stock)
    assert offered(run, policy, "c000") == {"i01", "i02"}
    assert offered(run, policy, "c001") == offered(run, policy, {"purchases": []}) == {"i02"}
    assert "their size" in run.left_out("c001", policy).set_index("item")["reason"]["i01"]
    sizeless = whyrec.train("shop", "card")
    assert offered(sizeless, policy) == {"i02"} and "'i01'" in sizeless.check_policy(policy).warnings[0]


def test_old_stock_makes_no_file_whether_it_is_read_now_or_was_saved(run, tmp_path):
    (path := tmp_path / "stock.csv").write_text("item,stock\ni01,3\n")
    assert len(next(run.lists(policy=Policy(stock=path)))) == 20
    os.utime(path, (time.time() - 21 * 24 * 3600,) * 2)
    whyrec.save_policy("typed", Policy(stock=path))
    dated = pd.DataFrame({"item": ["i01"], "stock": 3, "As of": "13/01/2024"})
    for policy in (whyrec.open_policy("typed"), Policy(stock=dated)):
        with pytest.raises(whyrec.DataError, match="days ago"):
            run.write_lists(tmp_path / "lists.csv", policy=policy)
        with pytest.raises(whyrec.DataError, match="days ago"):
            run.write_goes_with(tmp_path / "blocks.csv", policy=policy)
