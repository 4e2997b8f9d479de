"""The report, and tables as CSV."""

import io
import re

import pandas as pd
import pytest

import whyrec
from tests.support import samples
from whyrec.store.exports import to_csv

NAMES = ["=1+1", "+cmd", "-x", "@SUM(A1)", "\t=1", " =1"]


def test_a_spreadsheet_runs_no_name_and_numbers_stay_numbers():
    table = pd.DataFrame({"=name": [*NAMES, "-1.5", "café", None], "score": -1.0})
    back = pd.read_csv(io.BytesIO(to_csv(table).encode()), dtype=str, keep_default_na=False)
    assert list(back) == ["'=name", "score"] and set(back["score"]) == {"-1.0"}
    assert back["'=name"].tolist() == [*(f"'{name}" for name in NAMES), "-1.5", "café", ""]


def test_ids_stay_exact_unless_a_spreadsheet_could_do_harm_with_them(caplog):
    exact = ["+44 7911 123456", "+44 (0)20 7946-0000", "+447911123456@sms.example", "-Mx_9aB", "@anna"]
    harmful = ["=1+1", "+cmd|' /C calc'!A0", "@SUM(A1)", '-HYPERLINK("x")']
    table = pd.DataFrame(dict.fromkeys(["customer", "item_2"], exact + harmful))
    back = pd.read_csv(io.BytesIO(to_csv(table).encode()), dtype=str)
    assert back["customer"].tolist() == back["item_2"].tolist() == exact + [f"'{one}" for one in harmful]
    assert "Parquet keeps them exact" in caplog.text


def test_every_customers_list_is_written_with_reasons(tmp_path, command):
    assert command("recommend", "shop", "tsetlin", "--all", "--top", 3, "-o", tmp_path / "all.csv")[0] == 0
    table, run = pd.read_csv(tmp_path / "all.csv"), whyrec.train("shop", "tsetlin")
    expected = run.recommend(run.data.customers.index, 3)
    assert (
        table[["customer", "item"]].to_numpy().tolist() == expected[["customer", "item"]].to_numpy().tolist()
    )
    first = table.iloc[0]
    assert first["reasons"].startswith(run.reasons(first["customer"], first["item"])["reason"][0])


def test_the_report_covers_the_chosen_people_and_keeps_their_text_as_text(store, tmp_path):
    hostile = "</script><b>x"
    sales, items, customers = samples.shop_tables(customers=60)
    items = items.assign(name=hostile + items["name"]).rename(columns={"department": hostile})
    whyrec.import_purchases("shop", sales, items, customers)
    table = pd.read_csv(samples.write_album(tmp_path, 4, 6))
    table = table.assign(author=hostile, source="javascript:alert(1)", user=table["user"] + hostile)
    whyrec.import_photos("album", table, samples.gallery_tables()[1][:24], images=tmp_path)

    path = whyrec.report(
        tmp_path / "r.html", "album", "shop", user=f"u2{hostile}", item="r1", customer="c007"
    )

    body = path.read_text().partition("<body>")[2]
    assert "<b>x" not in body and "javascript:" not in body and "Photo: &lt;/script&gt;" in body
    assert "for u2&lt;" in body and "<b>c007</b>" in body
    assert [body.count(one) for one in ("Plotly.newPlot", 'class="wr-race"', 'class="wr-swarm"')] == [5, 4, 1]
    day = whyrec.train("shop", "card").test_start
    assert f"<b>c007</b> on {day.day} {day:%b}" in body
    assert not [link for link in re.findall(r'src="(.{5})', body) if link != "data:"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"photos": "shop"}, "holds purchases"),
        ({"purchases": "shop", "customer": "c07"}, "Did you mean"),
        ({"purchases": "shop", "user": "u01"}, "needs a dataset of photos"),
    ],
)
def test_a_mistake_in_a_report_is_one_line(tmp_path, options, message):
    with pytest.raises(whyrec.WhyrecError, match=message):
        whyrec.report(tmp_path / "r.html", **options)
