"""A plugged-in model and imported lists, on the pages."""

import pytest

import whyrec
from tests.support.jobs import work_off
from tests.support.own_models import Saved
from tests.support.pages import figures, lead, markup
from tests.support.samples import TEST_START
from whyrec.experiments import default_models
from whyrec.render.report.write_report import document
from whyrec.training.registry import run_config


@pytest.fixture
def live(small_shop):
    whyrec.register_model("together", Saved)
    run = whyrec.train("shop", "together")
    lists = run.recommend(run.data.customers.index.drop("c000"), 12, TEST_START)
    return whyrec.import_lists("shop", "live", lists, as_of=TEST_START)


def answered(page):
    """After doing the quick worker's part."""
    while work_off("quick"):
        page.run()
    assert not page.exception and not page.error
    return page


def test_a_plugged_in_model_is_explained_by_purchases(live, open_page):
    choices = {"dataset": "shop", "model": "together", "customer": "c001"}
    page = markup(answered(open_page("recommendations", **choices)))
    assert "They bought “Thing" in page and "approximate influences" in page and "which favours" in page
    page = answered(open_page("shap", **choices))
    assert "most because they bought" in lead(page) and "places</b> on average" in markup(page)
    assert "wr-swarm" in markup(page) and "wr-steps" in markup(page) and len(figures(page)) == 2
    assert open_page("what_if", tool="reach", **choices).multiselect


def test_lists_are_shown_and_compared_and_say_what_they_cannot_do(live, open_page, plugged, monkeypatch):
    choices = {"dataset": "shop", "model": live.id}
    assert "live puts" in lead(open_page("recommendations", customer="c001", **choices))
    assert "has nothing for" in lead(open_page("recommendations", customer="c000", **choices))
    for name in ("shap", "what_if"):
        assert "only lists that were imported" in open_page(name, **choices).info[0].value
    monkeypatch.setattr(default_models, "all_configs", lambda info: [run_config("shop", "ease")])
    page = markup(open_page("recommendations", dataset="shop", view="leaderboard", candidate="ease"))
    assert "Switching from live to EASE" in page and "of 12 bought" in page
    assert "has a MAP@12 of" in lead(open_page("data", view="lists", imported=live.id))

    del plugged["together"]
    page = open_page("recommendations", dataset="shop", view="leaderboard", candidate="ease")
    board = page.dataframe[1].value
    assert set(board["Model"]) == {"EASE", "live", "together"}
    (absent,) = whyrec.list_runs().query("model == 'together'")["id"]
    for run_id in (live.id, absent):
        assert len(whyrec.open_run(run_id).audit("region"))
    page = open_page("data", dataset="shop", view="models")
    table = page.dataframe[0].value.set_index("Id")
    assert table["Training time"][live.id] == "not measured" and len(table) == 3
    assert "is not loaded" in page.info[0].value and not page.warning


def test_the_report_has_a_part_for_each(live):
    runs = [whyrec.train("shop", "card")]
    page = document(runs, None, None, None, "World average")
    assert "Switching from live to" in page and "Your own recommender: together" in page
    assert "approximate influences" in page and "<td>nan</td>" not in page and "unknown processor" not in page
