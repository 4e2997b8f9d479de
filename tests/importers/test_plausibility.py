"""Misreadings that no word list would catch, in a first file and in a later one."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest

import whyrec
from tests.importers.exports import FIRST, LINES, bought, expected, export, plain, read, warned
from whyrec.importers.tables.sources import Upload

BARCODE = "50123400000" + LINES["sku"].str[-1] + "7"
LATE = LINES["order"] > 2016


def saved(table):
    return Upload("sales.csv", table.to_csv(index=False).encode())


def stored(name="mine"):
    return bought(whyrec.open_dataset(whyrec.dataset_info(name)))


def test_rounded_ids_go_by_name_or_email_or_are_refused():
    rounded = "5,01234E+12"
    table = plain(item_name="name").assign(item=rounded)
    assert bought(read(table)) == expected(item="name") and rounded in warned(read(table))
    people = export(customer_id="person", email="email", item="sku", date="date").assign(customer_id=rounded)
    assert bought(read(people)) == expected()
    for bare in (table.drop(columns="item_name"), people.drop(columns="email")):
        with pytest.raises(whyrec.DataError, match=r"rounded the .* ids.*cannot be told apart"):
            read(bare)


@pytest.mark.parametrize("rounded_first", [False, True])
def test_a_week_is_matched_by_name_where_one_file_has_rounded_ids(store, rounded_first):
    whole = plain(item_name="name").assign(item=BARCODE)
    first, week = (whole.assign(item="5.01234E+12"), whole)[:: 1 if rounded_first else -1]
    whyrec.import_purchases("mine", first[~LATE])
    assert whyrec.append_purchases("mine", week[LATE]).counts == {"purchases": 36, "customers": 5, "items": 6}


def test_a_rounded_week_that_matches_nothing_is_refused(store):
    table = export(customer=BARCODE, item="sku", date="date", customer_name="name")
    before = whyrec.import_purchases("mine", table[~LATE])
    with pytest.raises(whyrec.DataError, match="rounded the customer ids"):
        whyrec.append_purchases("mine", table[LATE].assign(customer="5.01234E+12"))
    assert whyrec.dataset_info("mine") == before


@pytest.mark.parametrize(
    ("sku", "name", "quantity"),
    [
        ("S-1", "Shipping - Royal Mail", 1),
        (None, ["Posti", "Matkahuolto", "DPD"] * 6, 1),
        ("ZZ-1", "Toimitus", 1),
        (["V1", "V2"] * 9, ["DHL Paket", "Hermes"] * 9, 1),
        (None, "Välisumma", None),
    ],
)
def test_a_charge_or_a_subtotal_on_each_invoice_is_left_out_and_counted(sku, name, quantity):
    table = plain(item_name="name", qty="quantity")
    data = read(pd.concat([table, table[FIRST].assign(item=sku, item_name=name, qty=quantity)]).sort_index())
    assert bought(data) == expected()
    assert data.info.left_out == {"that are charges or subtotals, and no products": 18}


@pytest.mark.parametrize("is_last", [True, False])
def test_a_coded_charge_on_half_of_the_orders_is_left_out_and_a_product_is_not(is_last):
    lines = pd.concat([LINES.assign(email=f"{n}" + LINES["email"]) for n in range(1 if is_last else 6)])
    table = lines[["email", "sku", "date", "quantity"]]
    half = table[(lines["line"] == 1) & (lines["order"] % 2 == 0)].assign(sku="K-9", quantity=1)
    data = read(pd.concat([table, half] if is_last else [half, table]))
    assert data.info.left_out == {"that are charges or subtotals, and no products": len(half)}
    for chosen in (half.assign(quantity=2), half.assign(date="2024-05-01")):
        assert "K-9" in read(pd.concat([table, half, chosen[:3]])).items.index


def test_a_subtotal_with_no_label_is_a_row_with_no_item():
    assert read(pd.concat([plain(), plain()[FIRST].assign(item=None)])).info.left_out == {"with no item": 18}


def test_a_staple_is_a_product_unless_the_user_says_otherwise():
    coffee = plain()[FIRST].assign(item="Coffee")
    assert "Coffee" in read(pd.concat([plain()[~FIRST], coffee])).items.index
    table = pd.concat([plain(), coffee])
    assert "Coffee" in read(table).items.index and "charges=['Coffee']" in warned(read(table))
    assert bought(read(table, charges="Coffee")) == expected()
    assert "Shipping" in read(table.replace("Coffee", "Shipping"), charges="").items.index


@pytest.mark.parametrize("name", ["Vat 69", "Tax - A Short Guide", "Total 0%"])
def test_a_product_that_sounds_like_a_charge_is_kept_in_later_files_too(store, name):
    table = plain(item_name=LINES["name"].replace("Teapot", name), qty="quantity")
    whyrec.import_purchases(
        "mine", pd.concat([table, table[1:2].assign(item="S", item_name="UPS Shipping", qty=1)])
    )
    assert stored() == expected()
    later = table[:2].assign(customer="new", date="2024-04-30", qty=1)
    assert whyrec.append_purchases("mine", later).reading.added["new purchases"] == 2


def test_a_big_customer_with_an_email_is_no_crowd_and_a_crowd_among_daily_customers_is_one():
    days = pd.date_range("2024-01-01", periods=10).astype("str")
    rows = [(f"c{n}", f"i{n % 4}", day) for n in range(10) for day in days[n % 2 :][:8]]
    rows += [("big", f"i{n}", day) for n in range(4) for day in days]
    table = pd.DataFrame(rows, columns=["customer", "item", "date"])
    assert "big" not in read(table).customers.index
    assert "big" in read(table.assign(email=table["customer"] + "@example.com")).customers.index


@pytest.mark.parametrize(
    ("guest", "people", "rows", "orders"),
    [
        ("Cash Customer", "name", 3, 1),
        (0, "person", 24, 1),
        (-1, "person", 3, 1),
        ("Tiskimyynti", "person", 24, 1),
        (77, "person", 24, 2),
    ],
)
def test_guests_with_few_rows_show_in_their_id_or_their_orders(guest, people, rows, orders):
    table = export(customer=people, item="sku", date="date", order_id="order")
    crowd = table[:rows].assign(customer=guest, order_id=table["order_id"] * 10 + LINES["line"] % orders)
    assert bought(read(pd.concat([table, crowd]))) == expected(people)


def test_a_busy_id_that_may_be_one_person_is_kept_and_named():
    data = read(pd.concat([plain(), plain()[:24].assign(customer="busy@example.com")]))
    assert data.counts["purchases"] == 60 and "guests='busy@example.com'" in warned(data)


@pytest.mark.parametrize(
    ("name", "yes", "no"),
    [
        ("GDPR consent", "Yes", "No"),
        ("Consent status", "granted", "denied"),
        ("Newsletter", "kyllä", "ei"),
        ("Markkinointikielto", "ei", "kyllä"),
        ("Email permission", True, False),
        ("Zgoda marketingowa", "tak", "nie"),
        ("I agree to receive marketing emails", "✔️", None),
        ("Exclude from marketing", 0.0, 1.0),
        ("Opted out of emails", None, "✓"),
        ("Unsubscribed", "no", "bounced"),
    ],
)
def test_a_no_to_marketing_is_read_under_any_usual_name(name, yes, no):
    others = dict.fromkeys(["SMS consent", "Cookie consent", "Marketing campaign"], ["no"] * 36)
    data = read(plain(**others, **{name: [no if person == 2 else yes for person in LINES["person"]]}))
    assert list(data.customers.index[data.unsubscribed]) == ["buyer2@example.com"]


@pytest.mark.parametrize("values", [["có", "không"], ["1", "2"], ["yes", "?"]])
def test_consent_that_cannot_be_read_is_never_a_yes(values):
    people = pd.DataFrame({"customer": LINES["email"].unique()[:2], "Newsletter": values})
    with pytest.raises(whyrec.DataError, match=r"'Newsletter' holds .* where a yes or a no"):
        read(plain(), None, people)
    data = read(plain(), None, people, columns={"consent": ""})
    assert not data.unsubscribed.any()
    # An earlier release stored the column unread.
    assert replace(data, info=replace(data.info, reading=None)).unsubscribed[1]


def test_a_crowd_is_guests_whatever_its_name_in_later_files_too(store):
    name = "Público en general"
    crowd = plain().assign(customer=name)
    info = whyrec.import_purchases(
        "mine", pd.concat([plain(), crowd, crowd])[~pd.concat([LATE] * 3).to_numpy()]
    )
    assert name in info.reading.warnings[-1]
    whyrec.append_purchases("mine", pd.concat([plain(), crowd[-1:]]))
    assert stored() == expected()


def test_statuses_in_another_language_are_asked_about_and_the_advice_loses_no_sale():
    words = np.array(["Valmis", "Lähetetty", "Peruttu"])[LINES["order"] % 3]
    with pytest.raises(whyrec.DataError, match=r"'Tila'.*'Valmis' \(6\)") as error:
        read(plain(Tila=words))
    assert bought(read(plain(Tila=words), keep=error.value.message.parts[2].value)) == expected()
    assert bought(read(plain(Tila=words), keep=["Valmis", "Lähetetty"])) == expected(rows=words != "Peruttu")


def test_a_column_that_behaves_like_a_status_is_found_whatever_it_is_called():
    undone = LINES["order"] % 6 == 0
    assert bought(read(plain(Stan=np.where(undone, "Anulowane", "Zrealizowane")))) == expected(rows=~undone)
    assert "'Hoàn thành', 'Đã hủy'" in warned(read(plain(Đơn=np.where(undone, "Đã hủy", "Hoàn thành"))))
    assert "status" not in warned(read(plain(Payment=np.where(undone, "Card", "Cash"))))


def test_a_later_file_is_asked_about_a_new_status_and_held_to_its_status_column(store):
    whyrec.import_purchases("mine", plain(status=["paid"] * 36)[~LATE], keep="paid")
    with pytest.raises(whyrec.DataError, match=r"'stuck' \(5\).*keep=\['paid', 'stuck'\]"):
        whyrec.append_purchases("mine", plain(status=["stuck"] * 36)[LATE])
    with pytest.raises(whyrec.DataError, match="lacks 'status'"):
        whyrec.append_purchases("mine", plain()[LATE])
    whyrec.append_purchases("mine", plain(status=["shipped"] * 36)[LATE])
    assert stored() == expected()


def test_a_later_file_is_held_to_the_reading_of_the_import_that_replaced_another(store):
    for name in ("status", "state"):
        table = plain(**{name: ["paid"] * 36})
        whyrec.import_purchases("mine", table[~LATE], replace=True)
        assert whyrec.append_purchases("mine", table, dry_run=True).counts["purchases"] == 36


def test_closed_is_refunded_only_beside_complete():
    closed = LINES["order"] == 2003
    assert bought(read(plain(status=np.where(closed, "closed", "complete")))) == expected(rows=~closed)
    for other in ("paid", "processing"):
        assert bought(read(plain(status=np.where(closed, "closed", [other])))) == expected()


@pytest.mark.parametrize("spelling", ["%a %d/%m/%Y", "%d.%m.%y %H:%M", "%A, %d-%m-%Y", "%y-%m-%d"])
def test_one_order_of_day_and_month_holds_for_the_whole_column(spelling):
    table = plain().assign(date=pd.to_datetime(LINES["date"]).dt.strftime(spelling))
    assert bought(read(table, dayfirst=True)) == expected()


def test_dates_that_a_spreadsheet_half_converted_are_refused():
    days = pd.to_datetime(LINES["date"])
    text = days.dt.strftime("%d/%m/%Y").mask(days.dt.day <= 12, days.dt.strftime("%Y-%d-%m"))
    with pytest.raises(whyrec.DataError, match="exchanged their day and month"):
        read(plain().assign(date=text))


def week(*dates):
    return pd.DataFrame({"customer": "buyer1@example.com", "item": "SK-1", "date": dates})


def test_a_weeks_dates_must_follow_on_from_the_datasets(store):
    whyrec.import_purchases(
        "mine", plain().assign(date=pd.to_datetime(LINES["date"]).dt.strftime("%d/%m/%Y"))
    )
    preview = partial(whyrec.append_purchases, "mine", dry_run=True)
    for month_first in (["05/01/2024", "05/02/2024", "05/03/2024"], ["05/02/2024"], ["05/13/2024"]):
        with pytest.raises(whyrec.DataError, match="dayfirst=False"):
            preview(week(*month_first))
    assert preview(week("05/02/2024"), dayfirst=False).reading.first == "2024-05-02"
    for mistyped in (2025, 2023):
        reading = preview(week("28/04/2024", f"29/04/{mistyped}", "30/04/2024", "01/05/2024")).reading
        assert (reading.first, reading.last) == ("2024-04-28", "2024-05-01")
        assert f"'{mistyped}-04-29', first at The table row 2" in reading.warnings[0]
    with pytest.raises(whyrec.DataError, match="keep_outliers=True"):
        preview(week("28/04/2025"))
    assert preview(week("28/04/2025"), keep_outliers=True).counts["purchases"] == 37


def test_points_before_three_digits_are_thousands_unless_an_earlier_file_had_decimals(store):
    data = read(plain(price=LINES["price"].map("{:.3f}".format)))
    assert data.prices["SK-0"] == 2500 and "read as thousands" in warned(data)
    whyrec.import_purchases("mine", saved(plain(price="price")))
    info = whyrec.append_purchases("mine", week("2024-04-28").assign(item="new", price="1.250"))
    assert whyrec.open_dataset(info).prices["new"] == 1.25


def test_three_decimals_show_in_the_currency_the_digits_or_the_quantities():
    price = LINES["price"].map("{:.3f}".format)
    assert read(saved(plain(price=price, Currency=["KWD"] * 36))).prices["SK-0"] == 2.5
    assert read(plain(price=price.str.replace(".", ",") + " DT")).prices["SK-0"] == 2.5
    assert read(plain(price=price.str[:-1] + "9")).prices["SK-0"] == 2.509
    assert read(plain(qty=LINES["quantity"].astype(str) + ",000")).details["quantity"].max() == 4


def test_a_first_file_of_mostly_returns_says_so():
    assert "24 of 36 rows have a negative" in warned(read(plain(qty=np.where(LINES.index < 24, -1, 1))))


@pytest.mark.parametrize("column", ["", "Customer", "Date"])
def test_the_customer_may_be_the_heading_of_each_group(column):
    parts = []
    for email, lines in LINES.groupby("email"):
        rows = lines[["date", "sku", "quantity"]].set_axis(["Date", "SKU", "Qty"], axis=1)
        parts += [
            pd.DataFrame({column: [email]}),
            rows,
            pd.DataFrame({column: [f"Total for {email}"], "Qty": 9}),
        ]
    data = read(saved(pd.concat(parts)))
    assert bought(data) == expected() and data.info.left_out == {"that are headings or totals": 10}


def test_the_customer_may_stand_on_the_first_row_of_each_group():
    table = plain().sort_values("customer")
    assert (
        bought(read(table.assign(customer=table["customer"].mask(table["customer"].duplicated()))))
        == expected()
    )


def test_a_week_whose_customer_ids_are_all_missing_is_refused(store):
    table = export(customer_id="person", email="email", item="sku", date="date")
    whyrec.import_purchases("mine", table)
    with pytest.raises(whyrec.DataError, match=r"every customer in .* would be new"):
        whyrec.append_purchases("mine", table.assign(customer_id=None))


def test_customers_with_no_email_go_by_their_name():
    names, lacks = "Buyer " + LINES["person"].astype(str), (LINES["person"] < 3) | (LINES.index == 35)
    data = read(export(email=LINES["email"].mask(lacks), billing_name=names, item="sku", date="date"))
    assert data.counts["purchases"] == 36
    assert sorted(data.customers.index) == [
        "Buyer 1",
        "Buyer 2",
        *(f"buyer{n}@example.com" for n in (3, 4, 5)),
    ]


@pytest.mark.parametrize("role", ["date", "quantity", "customer"])
def test_an_import_that_would_lose_much_of_a_file_stops(role):
    table = plain(quantity=LINES["quantity"].astype(str))
    table[role] = table[role].mask(LINES.index < 20, None if role == "customer" else "soon")
    with pytest.raises(whyrec.DataError, match=f"would lose 20 of 36 rows with .* {role}"):
        read(table)


def test_sales_may_be_mostly_anonymous_once_the_column_is_confirmed():
    table = plain().assign(customer=LINES["email"].mask(LINES.index < 20))
    assert bought(read(table, columns={"customer": "customer"})) == expected(rows=LINES.index >= 20)
