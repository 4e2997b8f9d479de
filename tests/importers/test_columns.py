"""Each role's column, told by its name and its values."""

import numpy as np
import pandas as pd
import pytest

import whyrec
from tests.importers.exports import FIRST, LINES, bought, expected, export, plain, read, warned
from whyrec.importers.sales.prices import row_amounts


@pytest.mark.parametrize(
    "header",
    [
        ("user_id:token", "item_id:token", "timestamp:float"),
        ("userId", "movieId", "timestamp"),
        ("Email (Billing)", "Variant SKU", "Order Date"),
        ("buyer-email", "seller-sku", "purchase-date"),
        ("visitorid", "itemid", "event_time"),
        ("Kundennummer", "Artikelnummer", "Bestelldatum"),
        ("who", "Product Code", "when"),
    ],
)
def test_other_systems_names(header):
    assert bought(read(plain().set_axis(header, axis=1))) == expected()


@pytest.mark.parametrize(
    ("columns", "chosen", "why"),
    [
        ({"sku": None, "Lineitem name": "name"}, "Lineitem name", "'sku' is empty"),
        ({"sku": LINES["sku"].map(lambda _: "N/A"), "Product name": "name"}, "Product name", "is empty"),
        ({"Product name": "name"}, "Product name", "the name is the item"),
        ({"Item #": "line", "SKU": "sku"}, "SKU", "'Item #' is a line's place"),
        ({"Item #": "line", "Item Name": "name"}, "Item Name", "'Item #' is a line's place"),
        ({"item_id": LINES.index + 700, "sku": "sku"}, "sku", "'item_id' never repeats"),
        ({"product_id": LINES["sku"].where(LINES.index < 5), "sku": "sku"}, "sku", "less filled"),
        ({"item": LINES.index % 4 + 7, "sku": "sku", "item name": "name"}, "sku", "does not agree"),
    ],
)
def test_the_item_is_the_column_that_behaves_like_a_product(columns, chosen, why):
    table = export(order_id="order", email="email", date="date", **columns)
    for rows in (table, table.sample(frac=1, random_state=0)):
        data = read(rows)
        assert data.info.reading.columns["item"] == chosen and why in data.info.reading.why["item"]
        assert bought(data) == expected(item=columns[chosen])


def test_a_products_id_stays_the_item_beside_its_variants_names_and_its_material():
    names = LINES["name"] + np.resize([" S", " M", " L", " XL", " XXL"], 36)
    table = pd.concat([plain(item_name=names, material=np.resize(["oak", "tin"], 36))] * 3)
    assert bought(read(table)) == expected()


def test_a_column_called_name_names_the_items_only_if_it_goes_with_them():
    assert read(plain(name="name")).items["name"]["SK-0"] == "Teapot"
    assert read(plain(name="email")).items["name"]["SK-0"] == "SK-0"


def test_a_lone_column_that_counts_lines_is_pointed_out():
    assert "counts 1, 2, 3" in warned(read(export(email="email", date="date", **{"Item #": "line"})))


def test_an_items_tables_row_numbers_are_not_its_ids():
    items = pd.DataFrame({"id": [1, 2, 3, 4, 5], "item": [5, 14, 13, 12, 11], "name": list("abcde")})
    assert read(export(customer="email", item="person", date="date"), items).items["name"]["5"] == "a"


def test_a_line_with_no_sku_goes_by_its_name():
    sku = LINES["sku"].where(LINES["name"] != "Apron").mask(LINES.index == 0)
    data = read(export(email="email", date="date", sku=sku, product_name="name"))
    assert bought(data) == {(who, "Apron" if item == "SK-3" else item, day) for who, item, day in expected()}


def test_a_product_and_its_variants_are_both_offered():
    table = export(email="email", date="date", product_id=LINES["sku"].isin(["SK-0", "SK-1"]) + 40, sku="sku")
    assert read(table).info.counts["items"] == 2 and "columns={'item': 'sku'}" in warned(read(table))
    assert bought(read(table, columns={"item": "sku"})) == expected()


def test_two_item_columns_that_cut_across_each_other_are_asked_about():
    table = export(email="email", date="date", product_id=LINES.index % 5 + 40, sku="sku")
    with pytest.raises(whyrec.DataError, match="Both 'product_id' and 'sku' could be the item"):
        read(table)


def test_guests_who_share_an_id_are_told_apart_by_email_and_a_real_zero_is_kept():
    guests = LINES["person"].where(LINES["person"] < 3, 0).mask(LINES.index == 0, 0)
    data = read(export(customer_id=guests, email="email", item="sku", date="date"))
    assert sorted(data.customers.index) == ["1", "2", *(f"buyer{n}@example.com" for n in (3, 4, 5))]
    data = read(export(customer_id=LINES["person"] - 1, email="email", item="sku", date="date"))
    assert sorted(data.customers.index) == list("01234")


def test_with_no_email_a_crowd_under_one_id_is_left_out_unless_it_is_one_person():
    crowd = pd.DataFrame({"customer": 0, "item": [f"x{n}" for n in range(60)], "date": "2024-02-01"})
    table = pd.concat([export(customer="person", item="sku", date="date"), crowd])
    assert bought(read(table)) == expected("person") and "guests=''" in warned(read(table))
    assert read(table, guests="").info.counts["purchases"] == 96


def test_an_email_in_two_letter_cases_is_one_customer_and_other_ids_keep_theirs():
    table = plain().assign(customer=LINES["email"].mask(LINES["order"] % 2 == 0, LINES["email"].str.title()))
    data = read(table, None, pd.DataFrame({"email": ["BUYER1@example.com"], "age": [30]}))
    assert bought(data) == expected() and data.customers.loc["buyer1@example.com", "age"] == 30
    assert read(plain().assign(customer=["a", "A"] * 18)).info.counts["customers"] == 2


@pytest.mark.parametrize("order", [LINES["order"], LINES["order"].where(FIRST)])
def test_an_orders_fields_may_stand_on_its_first_line_alone(order):
    fields = {name: LINES[name].where(FIRST) for name in ("email", "date")}
    status = pd.Series(np.where(LINES["order"] == 2003, "void", "paid")).where(FIRST)
    data = read(export(order_id=order, **fields, status=status, sku="sku"))
    assert bought(data) == expected(rows=LINES["order"] != 2003)


def test_an_id_for_each_order_gives_way_to_the_persons():
    data = read(export(customer_id="order", customer_unique_id="person", item="sku", date="date"))
    assert bought(data) == expected("person")


def test_a_no_break_space_does_not_split_a_customer():
    assert list(read(plain().assign(customer=["Ann Lee", "Ann\xa0Lee"] * 18)).customers.index) == ["Ann Lee"]


def test_a_ledgers_account_code_is_not_the_customer():
    table = pd.concat([plain().assign(customer=LINES["email"] + str(number)) for number in range(3)])
    table = table.rename(columns={"customer": "EmailAddress"}).assign(
        AccountCode=np.resize([200, 200, 210], 108)
    )
    assert read(table).counts["customers"] == 15


def test_an_empty_date_column_gives_way_and_a_date_may_come_in_parts():
    assert bought(read(plain(created_at="date").assign(date=None))) == expected()
    parts = LINES["date"].str.split("-", expand=True).astype(int).set_axis(["Year", "Month", "Day"], axis=1)
    assert bought(read(plain().drop(columns="date").join(parts))) == expected()


@pytest.mark.parametrize(
    ("texts", "numbers"),
    [
        (["$1,200.50", "$3", "-$2.00", "(4.10)"], [1200.5, 3, -2, -4.1]),
        (["1.200,50 €", "9,5", "1.200", "EUR 7"], [1200.5, 9.5, 1200, 7]),
        (["1\u00a0299,00 kr.", "Rs. 45", "12,-", "free"], [1299, 45, 12, np.nan]),
        (["0.0508305", "1,250", "CHF 1'000.25", "9.5e-01"], [0.0508305, 1250, 1000.25, 0.95]),
    ],
)
def test_amounts(texts, numbers):
    np.testing.assert_array_equal(row_amounts(pd.Series(texts)), numbers)


@pytest.mark.parametrize(
    "column",
    [
        {"Unit price": LINES["price"].mask(LINES.index == 0, 99).map("£{:.2f}".format)},
        {"Line total": LINES["price"] * LINES["quantity"]},
        {"Price": LINES["price"] * LINES["quantity"]},
        {"Amount": "price"},
    ],
)
def test_each_item_gets_its_usual_unit_price(column):
    data = read(plain(qty="quantity", **column))
    assert data.prices.to_dict() == dict(zip(LINES["sku"], LINES["price"])) and list(data.items) == ["name"]


def test_an_orders_total_and_an_ambiguous_comma_give_no_price():
    assert read(plain(Total=LINES.groupby("order")["price"].transform("sum"))).prices.isna().all()
    data = read(plain(price=["1,200"] * 36))
    assert data.prices.isna().all() and "decimals or thousands" in warned(data) and bought(data) == expected()
