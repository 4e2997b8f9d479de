"""The shapes that an export comes in."""

import gzip
import json

import pandas as pd
import pytest

import whyrec
from tests.importers.exports import LINES, bought, expected, export, plain, read, warned
from tests.importers.test_sources import zipped
from whyrec.importers.tables.sources import Upload

POSITIONS = {"customer": 0, "item": 1, "date": 3}
ORDERS = export(order_id="order", customer_email="email", order_purchase_timestamp="date").drop_duplicates()
ORDER_LINES = export(order_id="order", order_item_id="line", product_id="sku")


def test_several_files_a_folder_and_a_zip_are_stacked(tmp_path):
    parts = {"a.csv": plain()[:20], "b.csv": plain(note="name")[20:].iloc[:, ::-1].rename(columns=str.upper)}
    files = {name: part.to_csv(index=False) for name, part in parts.items()}
    files |= {"products.csv": "item,colour\nSK-1,red\n", "README.txt": "One, two\nthree, four, five"}
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    archive = Upload("all.zip", zipped({f"export/{name}": content for name, content in files.items()}))
    assert bought(read([tmp_path / name for name in parts])) == expected()
    for data in (read(tmp_path), read(archive)):
        assert bought(data) == expected() and "other columns: 'products.csv'" in warned(data)


def test_orders_are_joined_to_their_lines_as_the_messages_say():
    for arguments in ((ORDERS, ORDER_LINES), (ORDER_LINES,), ([ORDERS, ORDER_LINES],)):
        with pytest.raises(whyrec.DataError, match="pass it as lines="):
            read(*arguments)
    assert bought(read(ORDERS, lines=ORDER_LINES)) == bought(read(ORDER_LINES, lines=ORDERS)) == expected()
    data = read(ORDERS[1:].rename(columns={"order_id": "id"}), lines=ORDER_LINES)
    assert data.info.left_out == {"with no customer": 1} and "have an order that" in warned(data)


def test_an_order_with_two_customers_is_refused():
    with pytest.raises(whyrec.DataError, match="row 19 repeats order '2001'"):
        read(pd.concat([ORDERS, ORDERS[:1].assign(customer_email="x@example.com")]), lines=ORDER_LINES)


@pytest.mark.parametrize("spelling", ["Product Item {} {}", "{1}_{0}"])
def test_numbered_item_columns_are_unfolded(spelling):
    lines = LINES.assign(quantity=LINES["quantity"].mask(LINES.index == 2, 0))
    wide = lines.pivot(index=["email", "date"], columns="line", values=["sku", "quantity"])
    wide.columns = [spelling.format(line, field) for field, line in wide.columns]
    data = read(wide.reset_index().assign(address_1="x", address_2="y"))
    assert bought(data) == expected(rows=LINES.index != 2)
    assert bought(read(wide.reset_index(), columns=data.info.reading.columns)) == bought(data)


@pytest.mark.parametrize("key", [["cat", "subcat"], "cat+subcat"])
def test_two_columns_make_one_key(key):
    number = LINES["sku"].str[-1].astype(int)
    data = read(export(email="email", date="date", cat=number // 3, subcat=number % 3), columns={"item": key})
    assert bought(data) == {
        (who, "{} / {}".format(*divmod(int(item[-1]), 3)), day) for who, item, day in expected()
    }


@pytest.mark.parametrize("separator", ["\t", "::", " ", "   ", ","])
def test_with_no_header_positions_name_the_columns(separator):
    rows = LINES[["person", "sku", "quantity", "date"]].astype(str).to_numpy()
    upload = Upload("ratings.dat", "\n".join(map(separator.join, rows)).encode())
    with pytest.raises(whyrec.DataError) as error:
        read(upload)
    assert "seems to have no header" in str(error.value) and f"columns={POSITIONS}" in str(error.value)
    assert bought(read(upload, columns=POSITIONS)) == expected("person")


def test_a_log_with_no_header_still_has_its_views_left_out():
    log = export(a="person", b="sku", c=LINES["line"].map({1: "buy", 2: "pv", 3: "cart"}), d="date")
    data = read(Upload("log.csv", log.to_csv(index=False, header=False).encode()), columns=POSITIONS)
    assert bought(data) == expected("person", rows=LINES["line"] == 1)


def test_an_items_table_with_no_header():
    items = Upload("u.item", b"SK-0|Teapot, large|1\nSK-1|Candle|0\n")
    with pytest.raises(whyrec.DataError, match=r"u.item seems to have no header.*'items_id': 0"):
        read(plain(), items)
    assert read(plain(), items, columns={"items_id": 0, "name": 1}).items["name"]["SK-0"] == "Teapot, large"


def test_json_as_lines_as_a_list_and_with_nested_orders():
    lines = plain().to_json(orient="records", lines=True).encode()
    orders = [
        {"customer": {"email": email}, "created_at": date, "line_items": rows[["sku"]].to_dict("records")}
        for (email, date), rows in LINES.groupby(["email", "date"])
    ]
    uploads = {
        "a.json": lines,
        "a.jsonl.gz": gzip.compress(lines),
        "b.json": json.dumps(orders, indent=1).encode(),
    }
    for name, content in uploads.items():
        assert bought(read(Upload(name, content))) == expected()
    with pytest.raises(whyrec.DataError, match="line 36 is not whole JSON"):
        read(Upload("a.json", lines[:-9]))


def test_variants_take_their_products_fields_and_a_repeated_sku_its_first_row():
    products = Upload(
        "products.csv",
        b"Product Category,Handle,Title,Type,Option1 Value,Variant SKU\n,towel,Towel,Home,S,SK-0\n"
        b",towel,,,M,SK-1\n,towel,,,,\n"
        b",tote,Tote,Bags,S,SK-2\n,gift,Gift set,Gifts,S,SK-0\n,Total,,,,\n",
    )
    data = read(plain(), products)
    assert data.items[["name", "Type"]][:3].to_numpy().tolist() == [
        ["Towel, S", "Home"],
        ["Towel, M", "Home"],
        ["Tote", "Bags"],
    ]
    assert data.info.left_out["of the items table that conflict with an id's first row"] == 1
