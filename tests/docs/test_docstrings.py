"""The examples in the library's docstrings run, each in a folder with a small shop's files."""

import doctest
import importlib

import pandas as pd
import pytest

import whyrec
from tests.support import samples
from tests.support.browser import ROOT


def docstrings_with_examples():
    for path in sorted((ROOT / "core").rglob("*.py")):
        if ">>>" in path.read_text("utf-8"):
            name = ".".join(path.relative_to(ROOT / "core").with_suffix("").parts)
            module = importlib.import_module(name.removesuffix(".__init__"))
            # The module's own names are out of reach, as they are for a reader.
            found = doctest.DocTestFinder().find(module, globs={"whyrec": whyrec})
            yield from (docstring for docstring in found if docstring.examples)


DOCSTRINGS = list(docstrings_with_examples())


@pytest.fixture
def shop_folder(tmp_path, monkeypatch):
    """Start from the same files and datasets. The store is shared, so that a model trains once."""
    monkeypatch.chdir(tmp_path)
    sales, _, _ = samples.shop_tables()
    sales.to_csv("sales.csv", index=False)

    week = pd.Timedelta(days=7)
    last_week = sales[sales["date"] > sales["date"].max() - week]
    last_week.assign(date=last_week["date"] + week).to_csv("week.csv", index=False)

    lists = sales.loc[sales["date"] < samples.TEST_START, ["customer", "item"]].drop_duplicates()
    lists.assign(rank=lists.groupby("customer").cumcount() + 1).to_csv("lists.csv", index=False)

    whyrec.import_purchases("shop", "sales.csv", replace=True)
    whyrec.save_policy("shop", whyrec.Policy())
    before = {dataset.name for dataset in whyrec.list_datasets()}
    yield
    for name in {dataset.name for dataset in whyrec.list_datasets()} - before:
        whyrec.delete_dataset(name)


@pytest.mark.parametrize("docstring", DOCSTRINGS, ids=lambda docstring: docstring.name)
def test_a_docstrings_examples_run(docstring, shop_folder, plugged):
    report = []
    result = doctest.DocTestRunner(verbose=False, optionflags=doctest.NORMALIZE_WHITESPACE).run(
        docstring, out=report.append
    )
    if result.failed:
        pytest.fail("".join(report), pytrace=False)


def test_the_examples_of_wrapped_functions_and_methods_are_found():
    names = {docstring.name.rpartition(".")[2] for docstring in DOCSTRINGS}
    assert {"train", "recommend", "rank", "Policy"} <= names
