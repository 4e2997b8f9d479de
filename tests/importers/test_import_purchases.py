"""Dry runs, stored readings, and imports that no model could use."""

import re
import shlex

import numpy as np
import pandas as pd
import pytest

import whyrec
from app.common.remedies import as_control
from tests.importers.exports import LINES, export, plain
from tests.support import samples
from tests.support.jobs import work_off
from whyrec import jobs
from whyrec.importers import import_purchases
from whyrec.importers.tables import csv_parsing
from whyrec.importers.tables.sources import Upload
from whyrec.jobs import queue
from whyrec.store.datasets import dataset_info, dataset_names, open_dataset

STATUS = np.where(LINES["order"] == 2003, "voided", "paid")


def test_a_dry_run_stores_nothing_and_says_what_the_import_then_stores(store):
    table = plain(status=STATUS, price="price")
    dry = whyrec.import_purchases("mine", table, dry_run=True)
    assert not store.exists()
    assert (dry.reading.first, dry.reading.last, dry.reading.rows) == ("2024-01-15", "2024-04-26", 36)
    assert dry.reading.examples["with the status 'voided'"][0].startswith("The table row 4: buyer3@")
    whyrec.import_purchases("mine", table)
    assert dataset_info("mine") == dry and dataset_info("mine").reading == dry.reading
    assert open_dataset(dry).prices["SK-1"] == 3.5
    assert whyrec.open_run(whyrec.train("mine", "popularity").id).config.dataset == dry


def test_a_dry_run_of_a_long_file_says_that_it_is_a_sample(store, tmp_path, monkeypatch):
    samples.shop_tables(customers=20)[0].to_csv(tmp_path / "long.csv", index=False)
    monkeypatch.setattr(csv_parsing, "_BLOCK", 1000)
    monkeypatch.setattr(import_purchases, "SAMPLE_ROWS", 100)
    dry, real = (
        whyrec.import_purchases("long", tmp_path / "long.csv", dry_run=flag) for flag in (True, False)
    )
    assert f"sample of the first {dry.reading.rows} rows" in dry.reading.warnings[0]
    assert dry.reading.rows < 200 < real.reading.rows and not real.reading.sample


def test_next_weeks_file_is_read_like_this_weeks(store):
    days = pd.to_datetime(LINES["date"]).dt.strftime("%d/%m/%Y")
    table = export(A="person", B="sku", C=days, status=np.where(LINES["line"] == 1, "open", "paid"))
    columns = {"customer": "A", "item": "B", "date": "C"}
    whyrec.import_purchases("first", table, columns=columns, keep="paid", window=14)
    later = whyrec.import_purchases(
        "later", table[table["C"] == "02/02/2024"].assign(status="paid"), like="first"
    )
    assert (later.reading.first, later.settings) == ("2024-02-02", {"window": 14})
    assert (
        whyrec.import_purchases("again", table, like="first").fingerprint == dataset_info("first").fingerprint
    )
    with pytest.raises(whyrec.DataError, match="no stored reading"):
        whyrec.import_purchases("other", table, like="giftshop")


@pytest.mark.parametrize(
    ("table", "purchases"),
    [
        (plain().to_csv(index=False, header=False), 36),
        (plain(product_id=LINES.index % 5 + 40).rename(columns={"item": "sku"}).to_csv(index=False), 36),
        (plain().assign(date="01/02/2024", item=LINES.index).to_csv(index=False), 36),
        (plain(status=np.where(STATUS == "paid", "paid", "on hold")).to_csv(index=False), 36),
        (plain().replace({"date": {"2024-01-15": "2099-01-15"}}).to_csv(index=False), 36),
    ],
    ids=["no header", "two items", "order of dates", "unknown status", "outlier"],
)
def test_the_commands_remedies_are_its_own_flags_and_they_work(store, tmp_path, command, table, purchases):
    (tmp_path / "sales.csv").write_text(table)
    words = ["import", "purchases", "mine", tmp_path / "sales.csv", "--dry-run"]
    said = "".join(command(*words)[1:])
    flags = re.findall(r"(?:pass|such as) (--.*?)(?:,? or |\.\s)", said)
    assert not re.search(r"\w=[{\[T]", said)
    flag = flags[0] if said.startswith("Error") else flags[-1]
    assert command(*words, *shlex.split(flag), "--json")[1]["counts"]["purchases"] == purchases
    assert "mine" not in dataset_names()


def test_the_pages_remedies_are_its_controls(store, monkeypatch):
    monkeypatch.setattr(queue, "ensure_worker", lambda lane: None)
    parts = [Upload("a.csv", part.to_csv(index=False).encode()) for part in (plain()[:9], plain()[9:])]
    jobs.submit(jobs.ImportUpload.from_files("purchases", "sent", {"table": parts}, window=90))
    work_off("import")
    info = dataset_info("sent")
    assert info.counts["purchases"] == 36
    assert "set “Days in a window” to" in info.reading.worded_warnings(as_control)[0]


def test_nobody_returning_is_said_and_no_window_is_offered(store):
    info = whyrec.import_purchases("once", export(customer="order", item="sku", date="date"))
    assert (
        "No customer bought on two different days" in info.caveat
        and "window=" not in info.reading.warnings[0]
    )


@pytest.mark.parametrize("fault", ["span", "test window"])
def test_the_window_that_is_offered_works(store, fault):
    sales = samples.shop_tables(customers=40)[0]
    stranger = sales[:1].assign(customer="new", date=sales["date"].max() + pd.Timedelta(days=35))
    sales = sales[sales["date"] < "2024-02-15"] if fault == "span" else pd.concat([sales, stranger])
    (warning,) = whyrec.import_purchases("mine", sales).reading.warnings
    assert fault in warning
    window = int(re.search(r"would work: pass window=(\d+)", warning)[1])
    assert not whyrec.import_purchases("mine", sales, window=window, replace=True).reading.warnings
    assert whyrec.train("mine", "popularity").metrics["map@12"] > 0


def test_a_log_in_which_nobody_buys_anything_twice(store):
    rng, rows = np.random.default_rng(0), []
    for viewer in range(300):
        films = rng.choice(np.arange(viewer % 4, 80, 4), 12, replace=False)
        rows += zip([viewer] * 12, films, 1_700_000_000 + 86_400 * rng.integers(180, size=12))
    info = whyrec.import_purchases("films", pd.DataFrame(rows, columns=["userId", "movieId", "timestamp"]))
    rules, popular = (whyrec.train("films", model) for model in ("tsetlin", "popularity"))
    assert not info.reading.warnings and rules.metrics["map@12"] > 2 * popular.metrics["map@12"]
    seen = set(rules.data.purchases_of("0")["item"])
    assert all(int(film) % 4 == 0 and film not in seen for film in rules.recommend("0", 3)["item"])
