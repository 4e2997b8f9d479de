import json
import pickle
from dataclasses import asdict

import pytest

import whyrec
from app.common.remedies import as_control, as_lists_control
from tests.support import samples
from whyrec.cli.terminal import as_flags
from whyrec.data.dataset_info import DatasetInfo
from whyrec.errors import DamagedError, DataError, Remedy, WhyrecError
from whyrec.importers.photos.image_decoding import PhotoTooLargeError

WORDINGS = [
    (
        "columns",
        {"item": None},
        "columns={'item': ...}",
        "--column item=NAME",
        "choose its column under “Item”",
    ),
    (
        "columns",
        {"item": "a b"},
        "columns={'item': 'a b'}",
        "--column 'item=a b'",
        "choose 'a b' under “Item”",
    ),
    ("columns", {"price": ""}, "columns={'price': ''}", "--column price=", "choose None under “Price”"),
    (
        "columns",
        {"user": 0, "item": 1},
        "positions from 0, such as columns={'user': 0, 'item': 1}",
        "positions from 0, such as --column user=0 --column item=1",
        "choose each column by its position",
    ),
    ("keep", None, "keep=[...]", "--keep VALUE", "choose them under “Statuses that are purchases”"),
    (
        "keep",
        ["paid", "on hold"],
        "keep=['paid', 'on hold']",
        "--keep paid --keep 'on hold'",
        "choose them under “Statuses that are purchases”",
    ),
    ("lines", None, "it as lines=", "it as --lines", "upload it under “Order lines”"),
    ("guests", "", "guests=''", "--guests ''", "switch on “Every id is one customer”"),
    ("keep_outliers", True, "keep_outliers=True", "--keep-outliers", "switch on “Keep outlying dates”"),
    ("window", 1, "window=1", "--window 1", "set “Days in a window” to 1"),
    ("dayfirst", False, "dayfirst=False", "--monthfirst", "choose “Month first”"),
    (
        "dayfirst",
        None,
        "dayfirst=True or dayfirst=False",
        "--dayfirst or --monthfirst",
        "choose the “Order of dates”",
    ),
    (
        "encoding",
        None,
        "its encoding, such as encoding='cp1252' or 'utf-16'",
        "its encoding, such as --encoding cp1252 or utf-16",
        "choose its “Text encoding”",
    ),
    ("images", None, "their folder as images=", "their folder as --images", "upload those that it names"),
    ("replace", True, "replace=True", "--replace", "tick “Replace its data”"),
    ("as_of", None, "as_of='YYYY-MM-DD'", "--as-of YYYY-MM-DD", "give the day under “Made on”"),
]


@pytest.mark.parametrize(("argument", "value", "python", "flags", "control"), WORDINGS)
def test_a_remedy_has_three_wordings_in_any_process(argument, value, python, flags, control):
    raised = DataError("To mend {it}, ", Remedy(argument, value), ".")
    sent = WhyrecError.from_json(json.loads(json.dumps(raised.to_json())))
    for error in (raised, sent, pickle.loads(pickle.dumps(raised))):
        assert type(error) is DataError and error.message.parts[1] == Remedy(argument, value)
        assert str(error) == f"To mend {{it}}, pass {python}."
        assert error.message.worded(as_flags) == f"To mend {{it}}, pass {flags}."
        assert error.message.worded(as_control) == f"To mend {{it}}, {control}."


def test_the_form_for_lists_has_controls_of_its_own():
    assert as_lists_control("columns", {"rank": None}) == "choose the rank under “Columns”"
    assert as_lists_control("replace", True) == "tick “Replace them”"


def test_json_keeps_the_nearest_common_class():
    assert type(WhyrecError.from_json(DamagedError("Damaged.").to_json())) is DamagedError
    assert type(WhyrecError.from_json(PhotoTooLargeError("Too large.").to_json())) is DataError


def test_a_stored_warning_is_worded_for_whoever_reads_it(store, command):
    whyrec.import_purchases("mine", samples.shop_tables()[0], window=90)
    info = whyrec.list_datasets()[-1]
    assert info.reading.warnings[0].endswith("pass window=60.")
    assert info.reading.worded_warnings(as_control)[0].endswith("set “Days in a window” to 60.")
    printed = command("datasets", "--json")[1][-1]["reading"]
    assert printed["warnings"][0].endswith("pass --window 60.") and "warning_parts" not in printed

    earlier = asdict(info)
    del earlier["reading"]["warning_parts"]
    assert DatasetInfo(**earlier).reading.worded_warnings(as_control) == info.reading.warnings
