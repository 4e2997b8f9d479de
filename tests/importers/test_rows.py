"""Which rows are purchases, and that every line is accounted for."""

import numpy as np
import pandas as pd
import pytest

import whyrec
from tests.importers.exports import FIRST, LINES, bought, expected, plain, read, warned
from whyrec.importers.tables.sources import Upload

UNDONE = LINES["order"].isin([2003, 2008])


@pytest.mark.parametrize(
    ("column", "good", "bad"),
    [
        ("Financial Status", "partially_refunded", "voided"),
        ("post_status", "wc-completed", "wc-failed"),
        ("State", "complete", "canceled"),
        ("event", "transaction", "addtocart"),
        ("Stage", "Paid", "REFUNDED"),
        ("Cancelled at", None, "2024-02-01 10:00"),
        ("is_refunded", "false", "true"),
    ],
)
def test_what_is_no_purchase_is_left_out_and_counted(column, good, bad):
    data = read(plain(**{column: np.where(UNDONE, bad, good)}))
    assert bought(data) == expected(rows=~UNDONE) and list(data.info.left_out.values()) == [5]


@pytest.mark.parametrize(
    ("column", "values"),
    [
        ("State", ["Ohio", "Utah"]),
        ("Member status", ["paid", "cancelled"]),
        ("Type", ["Mug", "Tray", "Cart"]),
    ],
)
def test_a_column_that_only_sounds_like_a_status_drops_nothing(column, values):
    data = read(plain(**{column: np.resize(values, 36)}))
    assert bought(data) == expected() and "status" not in data.info.reading.columns


def test_whether_an_order_was_paid_comes_before_whether_it_was_sent():
    table = plain(fulfillment_status=["fulfilled"] * 36, financial_status=np.where(UNDONE, "pending", "paid"))
    assert bought(read(table, keep=["paid"])) == expected(rows=~UNDONE)


def test_one_lines_return_does_not_undo_its_order():
    returned = (LINES["order"] == 2003) & (LINES["line"] == 2)
    data = read(plain(order_id="order", status=np.where(returned, "returned", None)))
    assert bought(data) == expected(rows=~returned)


def test_an_unknown_status_is_shown_and_keep_settles_it():
    table = plain(status=np.where(UNDONE, "on hold", np.where(FIRST, "paid", "refunded")))
    assert "'on hold' (5)" in warned(read(table)) and "keep=['paid', 'on hold']" in warned(read(table))
    assert bought(read(table)) == expected(rows=UNDONE | FIRST)
    assert bought(read(table, keep=["Paid"])) == expected(rows=~UNDONE & FIRST)
    assert bought(read(table, keep=["paid", "refunded"])) == expected(rows=~UNDONE)
    with pytest.raises(whyrec.DataError, match="Did you mean 'paid'"):
        read(table, keep=["payd"])


def text(**changes):
    lines = plain(note=["x"] * 36, qty="quantity").to_csv(index=False).splitlines()
    for line, cell in changes.items():
        lines[int(line[4:]) - 1] = lines[int(line[4:]) - 1].replace(",x,", f",{cell},")
    return Upload("sales.csv", "\n".join(lines).encode())


@pytest.mark.parametrize(
    "changes",
    [
        {"line3": '"Big pot'},
        {"line3": '"Big pot', "line20": '12" pan'},
        {"line3": '"Big pot', "line20": 'pan 12"'},
        {"line3": '"Big pot', "line4": '"red, or blue"'},
        {"line3": '"Big', "line4": '"Bigger'},
        {"line37": '"Big pot'},
        {"line3": '"Big, red, round pot'},
    ],
)
def test_a_stray_quote_is_refused_by_its_line(changes):
    with pytest.raises(whyrec.DataError, match=f"line {next(iter(changes))[4:]} opens a quote"):
        read(text(**changes))


@pytest.mark.parametrize(
    "cell", ["Flat 2\n1,High St,Leeds,LS1,UK", 'A 6"" pot,\r\nred', "a,b,c,d,e\nf,g,2024-01-01,1,2"]
)
def test_a_line_break_in_a_quoted_cell_is_read_whatever_the_cell_holds(cell):
    assert bought(read(text(line3=f'"{cell}"', line37=f'"{cell}"'))) == expected()


def test_a_cell_of_several_lines_is_one_cell_and_later_lines_keep_their_numbers():
    upload = text(line3='"Leave it,\n\nat the door, by the mat, or, say, ring"', line5='6" by 4"')
    data = read(Upload("sales.csv", b"Sales\n" + upload.content + b"\n\nann,SK-1\n"))
    reading = data.info.reading
    assert bought(data) == expected() and "quote" not in warned(data)
    assert reading.examples == {"with an unreadable quantity": ["sales.csv line 42: ann, SK-1"]}
    assert (reading.rows, reading.other_lines) == (37, {"titles and headers": 2, "empty": 1})


def test_absurd_dates_are_named_and_set_no_window():
    table = plain()
    table.loc[[0, 1], "date"] = "1900-01-01", "2099-12-31"
    data = read(table)
    assert bought(data) == expected(rows=LINES.index > 1) and "'1900-01-01', '2099-12-31'" in warned(data)
    assert read(table, keep_outliers=True).info.reading.last == "2099-12-31"


def test_a_mistyped_year_is_an_outlier_but_a_second_season_is_not():
    table = pd.concat([plain().assign(customer=f"c{number}") for number in range(10)], ignore_index=True)
    assert read(table.assign(date=table["date"].mask(table.index == 9, "2025-01-20"))).info.left_out == {
        "with a date far from all the others": 1
    }
    assert not read(table.assign(date=table["date"].mask(table.index < 36, "2026-01-20"))).info.left_out.get(
        "with a date far from all the others"
    )


def test_numbers_that_give_unlikely_dates_are_pointed_out():
    assert "unlikely for sales" in warned(read(plain().assign(date=LINES["order"] + 10_000)))
