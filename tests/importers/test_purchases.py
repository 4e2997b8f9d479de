import pandas as pd
import pytest

import whyrec
from whyrec.importers.import_purchases import read_and_check_purchases
from whyrec.importers.tables.date_parsing import DateFormat, read_dates
from whyrec.importers.tables.value_parsing import as_attribute
from whyrec.store.datasets import dataset_info, open_dataset

CLEAN = "customer,item,date,quantity\n17,007,2024-01-13,2\n18,NA,2024-02-01,1\n17,NA,2024-03-05,3\n"
SAVED = {
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "a title": 'Sales, all of them\n"Exported, today"\n\n' + CLEAN,
    "empty rows": CLEAN.replace("\n18", "\n\n,,,\n18") + ",,,\n",
    "other names": CLEAN.replace("customer,item,date,quantity", "Customer ID, StockCode ,INVOICE_DATE,Qty"),
    "spreadsheet ids": CLEAN.replace("17,", "17.0,").replace("18,", "18.0,"),
    "day first": CLEAN.replace("2024-01-13", "13/1/2024")
    .replace("2024-02-01", "1/2/2024")
    .replace("2024-03-05", "5/3/24"),
    "month first": CLEAN.replace("2024-01-13", "1/13/2024")
    .replace("2024-02-01", "2/1/2024")
    .replace("2024-03-05", "3/5/2024"),
    "another order": "\n".join([CLEAN.splitlines()[0], *CLEAN.splitlines()[:0:-1]]),
    "decimal commas": CLEAN.replace(",", ";").replace(";2\n", ";2,5\n"),
}


def read(tmp_path, text, **options):
    (tmp_path / "sales.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_and_check_purchases("sales", tmp_path / "sales.csv", **options)


def test_ids_stay_text(tmp_path):
    bought = read(tmp_path, CLEAN).purchases_of("17")
    assert bought["item"].tolist() == ["007", "NA"]
    assert bought["date"].tolist() == [pd.Timestamp("2024-01-13"), pd.Timestamp("2024-03-05")]


@pytest.mark.parametrize("variant", SAVED)
def test_a_file_as_people_save_it_gives_the_same_dataset(tmp_path, variant):
    assert read(tmp_path, SAVED[variant]).info == read(tmp_path, CLEAN).info


def test_parquet_gives_the_same_dataset(tmp_path):
    table = pd.DataFrame({"customer": [17.0, 18.0, 17.0], "item": ["007", "NA", "NA"]})
    table.assign(date=pd.to_datetime(["2024-01-13", "2024-02-01", "2024-03-05"])).to_parquet(
        tmp_path / "sales.parquet"
    )
    assert read_and_check_purchases("sales", tmp_path / "sales.parquet").info == read(tmp_path, CLEAN).info


@pytest.mark.parametrize(
    "spelling",
    [
        "2024-03-25",
        "2024/03/25",
        "25.03.2024",
        "03/25/24",
        "25 Mar 2024",
        "25-Mar-24",
        "March 25, 2024",
        "20240325",
        "1711324800",
        "1711324800000",
        "45376",
        "2024-03-25T00:00:00+09:00",
        "3/25/2024 12:00 AM",
        "3/25/2024 12:00 AM PST",
        "202403250000",
        "20240325000000",
        "2024032500",
        "2403250000",
        "25032024",
        "1711324800000000",
        "1711324800000000000",
        "Mon 25/03/2024",
        "Mon Mar 25 00:00:00 UTC 2024",
        "lunes, 25 de marzo de 2024 00:00 hs.",
        "25. März 2024",
        "25 mars 2024 à 00:00",
        "25 марта 2024 г.",
        "25 Maret 2024",
        "2024年3月25日",
        "25MAR2024",
    ],
)
def test_date_spellings(spelling):
    assert read_dates(pd.Series([spelling]), DateFormat())[0][0] == pd.Timestamp("2024-03-25")


@pytest.mark.parametrize(
    "spelling", ["soon", "today", "12", "2024", "March", "08:30", "31/02/2024", "2024-13-01", None]
)
def test_what_is_no_date_is_not_guessed(spelling):
    assert read_dates(pd.Series([spelling, "2024-01-01"]), DateFormat())[0].isna().tolist() == [True, False]


@pytest.mark.parametrize(
    ("texts", "numbers"),
    [
        (["2,55", "10"], [2.55, 10]),
        (["£1,200.50", "3"], [1200.5, 3]),
        (["1.200,50", "-3"], [1200.5, -3]),
        (["0.125", "1.250"], [0.125, 1.25]),
    ],
)
def test_numeric_attributes(texts, numbers):
    assert as_attribute(pd.Series(texts)).tolist() == numbers


def test_codes_with_leading_zeros_are_categories_and_an_ambiguous_comma_is_refused():
    assert as_attribute(pd.Series(["0123", "4567"])).cat.categories.tolist() == ["0123", "4567"]
    with pytest.raises(whyrec.DataError, match="decimals or thousands"):
        as_attribute(pd.Series(["1,200", "3"], name="price"))


def test_a_mark_of_no_value_is_no_customer_among_numbers_and_is_pointed_out_among_names(tmp_path):
    data = read(tmp_path, CLEAN + 'NULL,007,2024-01-01,1\n#N/A,007,2024-01-01,1\n"17,850",007,2024-04-01,1\n')
    assert (list(data.customers.index), data.info.left_out) == (
        ["17", "18", "17850"],
        {"with no customer": 2},
    )
    assert data.info.notes == {"rows whose item is 'NA', which was taken for an id": 2}


def test_a_total_and_an_error_cell_leave_an_items_table_as_it_is(tmp_path):
    items = pd.DataFrame({"item": ["007", "NA", "Total"], "price": ["2.5", "#DIV/0!", "2.5"]})
    assert read(tmp_path, CLEAN, items=items).items["price"].fillna(-1).to_dict() == {"007": 2.5, "NA": -1}


def test_ambiguous_dates_need_the_option(tmp_path):
    text = "customer,item,date\na,x,01/02/2024\n"
    with pytest.raises(whyrec.DataError, match=r"'01/02/2024' could be day-first.*dayfirst"):
        read(tmp_path, text)
    assert [read(tmp_path, text, dayfirst=first).purchases["date"][0].month for first in (True, False)] == [
        2,
        1,
    ]


def test_a_date_order_that_the_file_contradicts_is_refused(tmp_path):
    text = "customer,item,date\na,x,01/02/2024\na,x,13/02/2024\n"
    with pytest.raises(whyrec.DataError, match=r"'13/02/2024' are day-first.*dayfirst=True"):
        read(tmp_path, text, dayfirst=False)
    mixed = read(tmp_path, text + "a,x,02/14/2024\n", dayfirst=True)
    assert mixed.purchases["date"].dt.day.tolist() == [1, 13] and sum(mixed.info.left_out.values()) == 1


def test_an_id_without_its_leading_zeros_is_offered_them(tmp_path):
    data = read(tmp_path, "customer,item,date\n00098,x,2024-01-01\n00980,x,2024-01-01\n")
    with pytest.raises(whyrec.UnknownNameError, match=r"Did you mean '00098'\?"):
        data.customer(98)


def test_every_row_left_out_is_counted(tmp_path):
    info = read(
        tmp_path,
        CLEAN
        + ",007,2024-01-01,1\n17,,2024-01-01,1\n17,9,never,1\n17,9,2024-01-01,-1\n"
        + "17,9,2024-01-01,some\n17,007,2024-01-13 09:00,1\n",
    ).info
    assert info.counts["purchases"] == 3
    assert list(info.left_out.values()) == [1] * 6


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("who,item,date\na,x,2024-01-01\n", {}, "no customer column among 'who'"),
        (CLEAN, {"columns": {"customer": "custmer"}}, "Did you mean 'customer'"),
        (CLEAN, {"columns": {"buyer": "customer"}}, "Unknown column role 'buyer'"),
        (CLEAN.replace("NA", "café").encode("cp1252"), {}, "not UTF-8"),
        ("", {}, "Cannot read"),
        ("customer,item,date\n", {}, "no purchases"),
        (CLEAN + "1,2,3,4,5\n", {}, "line 5"),
        (CLEAN, {"items": pd.DataFrame({"item": ["7"], "size": [1]})}, "leading zeros"),
    ],
)
def test_bad_input_names_its_cause(tmp_path, text, options, message):
    with pytest.raises(whyrec.WhyrecError, match=message):
        read(tmp_path, text, **options)


def test_named_columns_serve_side_tables_with_either_name(tmp_path):
    items, customers = (
        pd.DataFrame({"item": ["x"], "Name": ["Cup"]}),
        pd.DataFrame({"WHO": ["a"], "age": [30]}),
    )
    data = read(
        tmp_path,
        "WHO,WHAT,date\na,x,2024-01-01\n",
        items=items,
        customers=customers,
        columns={"customer": "WHO", "item": "WHAT"},
    )
    assert (data.items.loc["x", "name"], data.customers.loc["a", "age"]) == ("Cup", 30)


def test_a_name_is_replaced_only_on_request(store, tmp_path):
    (sales := tmp_path / "sales.csv").write_text(CLEAN)
    first = whyrec.import_purchases("mine", sales)
    assert whyrec.import_purchases("mine", sales) == first
    sales.write_text(CLEAN + "19,007,2024-04-01,1\n")
    with pytest.raises(whyrec.DataError, match="replace=True"):
        whyrec.import_purchases("mine", sales)
    assert dataset_info("mine") == first
    assert whyrec.import_purchases("mine", sales, replace=True) == dataset_info("mine") != first
    with pytest.raises(whyrec.StoreError, match="has been replaced"):
        open_dataset(first)


@pytest.mark.parametrize("name", ["../up", "", "a/b", "giftshop", "Flowers"])
def test_unusable_names_are_refused(name):
    with pytest.raises(whyrec.DataError, match=r"cannot name|built-in"):
        whyrec.import_purchases(name, pd.DataFrame())
