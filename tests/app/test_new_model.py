"""The models of docs/architecture.md, each one file and one line, on the pages that they can serve."""

import re

import pytest

import whyrec
from tests.support.browser import ROOT
from tests.support.pages import figures, lead, press
from tests.support.samples import gallery_tables, shop_tables
from whyrec.training.registry import MODELS


@pytest.fixture(autouse=True)
def added(store, monkeypatch):
    whyrec.import_purchases("shop", *shop_tables(customers=40, items=12))
    whyrec.import_photos("gallery", *gallery_tables(users=8, each=8))
    guide = (ROOT / "docs" / "architecture.md").read_text("utf-8")
    examples = re.findall(r"(?s)```python\n# core/whyrec/(\w+)/models/\w+\.py\n(.*?)```", guide)
    assert len(examples) == 2
    for kind, source in examples:
        module = {}
        exec(source, module)
        model = list(module.values())[-1]
        monkeypatch.setitem(MODELS[kind], model.name, model)


def offers(page, label):
    return any(label in picker.options for picker in (*page.selectbox, *page.multiselect))


def test_a_purchase_model(open_page):
    for name in ("recommendations", "shap", "what_if"):
        page = open_page(name, dataset="shop", model="latest")
        assert offers(page, "Latest first") and not page.warning
    press(page, "Apply")
    assert lead(page).startswith("After 1 edit")
    assert open_page("what_if", dataset="shop", model="latest", tool="reach").multiselect
    assert "Latest first" in str(figures(open_page("recommendations", dataset="shop", view="leaderboard")))
    assert offers(open_page("efficiency", train=False, dataset="shop"), "Latest first")
    assert offers(open_page("data", dataset="shop", view="models"), "Latest first")
    assert not offers(open_page("clauses", dataset="shop"), "Latest first")


def test_a_photo_model(open_page):
    assert "Cosine picks" in lead(open_page("photos", dataset="gallery", model="cosine"))
    for view in ("owner", "you"):
        assert offers(open_page("photos", dataset="gallery", model="cosine", view=view), "Cosine")
    assert "Cosine" in str(figures(open_page("photos", dataset="gallery", view="scores")))
    race = whyrec.race("gallery", ["cosine", "random"])
    assert lead(open_page("efficiency", race=race.id)).startswith("Cosine has the higher")
