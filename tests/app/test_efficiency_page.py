import pytest

import whyrec
from tests.support import samples
from tests.support.pages import figures, lead, markup, press, standings, view
from whyrec.experiments import plan_race
from whyrec.metering.carbon import grid_intensities
from whyrec.render.markup import GRAMS, amount
from whyrec.render.report.write_report import document
from whyrec.store.jobs import list_jobs

QUICK = {"validation": False}


@pytest.fixture
def gallery(store):
    whyrec.import_photos("gallery", *samples.gallery_tables(users=12, each=8))


@pytest.fixture
def shop(store):
    whyrec.import_purchases("shop", *samples.shop_tables(customers=60))


def test_a_race_shows_one_contest_at_a_time_and_the_report_agrees(shop, open_page):
    race = whyrec.race("shop", [("tsetlin-paper", QUICK), ("tree", QUICK), "buy-again"])
    today, paper = (
        open_page("efficiency", race=race.id, **tab) for tab in ({}, {"view": "tsetlin", "dataset": "shop"})
    )
    assert list(standings(today)) == ["Buy again"]
    assert {name.split(",")[0] for name in standings(paper)} == {"Tsetlin (paper)", "Decision tree"}
    assert lead(paper).startswith("With readable rules") and "CO₂" in lead(paper) and ". " not in lead(paper)

    plan_race("shop", ["popularity"], 1).save()
    report = document([whyrec.train("shop", "card", **QUICK)], None, None, None, "World average")
    assert lead(today) in report and lead(paper) in report and "<span>Popularity" not in report


def test_a_small_race_does_not_take_the_place_of_the_stored_models(gallery, open_page):
    for model, settings in (("taste", {}), ("brie", {"inputs": "full"})):
        whyrec.train("gallery", model, **settings)
    whyrec.race("gallery", ["taste"])
    whyrec.rename_run(whyrec.train("gallery", "taste").id, "Ours")
    page = open_page("efficiency", dataset="gallery")
    assert set(standings(page)) == {"Ours", "BRIE, full inputs"} and "Ours" in lead(page)
    assert "Ours" in open_page("photos", dataset="gallery").selectbox[-1].options


def test_a_race_across_contests_says_why_it_has_no_verdict(gallery, open_page):
    race = whyrec.race("gallery", ["taste", "centroid"])
    assert lead(open_page("efficiency", race=race.id)) == race.verdict[0]
    assert race.verdict[0].startswith(
        "This race has no verdict, because Centroid reads only the paper’s input"
    )


def test_each_paper_is_one_click_away_and_coming_back_restores_the_dataset(shop, open_page):
    page = open_page("efficiency", train=False, dataset="shop")
    for tab, dataset in (("tsetlin", "shop"), ("brie", "restaurants"), ("race", "shop")):
        page.segmented_control(key="efficiency-view").set_value(tab).run()
        assert view(page)["dataset"] == dataset and not page.warning


def test_a_finished_race_has_a_verdict_and_a_replay_that_says_it_is_one(gallery, open_page):
    race = whyrec.race("gallery", ["brie", "centroid"])
    page = open_page("efficiency", race=race.id)
    assert (
        view(page)["view"] == "brie" and lead(page) == race.verdict[0] and "Time is measured" in markup(page)
    )
    assert "Replay</button>" in markup(page) and "Nothing trains" in markup(page)


def test_two_tabs_that_start_a_race_share_one(gallery, open_page):
    tabs = [open_page("efficiency", dataset="gallery") for _ in range(2)]
    for tab in tabs:
        press(tab, "Start a race")
    queued = [job.id for job in list_jobs("train") if job.active]
    assert [[view(tab)["race"]] for tab in tabs] == [queued, queued]
    assert set(standings(tabs[0]).values()) == {("to come", "")}


def test_the_choice_of_models_to_race_survives_a_reload(open_page):
    page = open_page("efficiency", dataset="shop")
    for chosen in (page.multiselect[0].options[:2], []):
        page.multiselect[0].set_value(chosen).run()
        assert open_page("efficiency", **view(page)).multiselect[0].value == chosen


def test_the_country_prices_the_race_again(open_page):
    page = open_page("efficiency", dataset="shop", country="France", race="stored")
    page.selectbox(key="efficiency-country").select("Poland").run()
    run = whyrec.train("shop", "tsetlin")
    emitted = amount(run.cost["kwh"] * grid_intensities()["Poland"], GRAMS)
    assert standings(page)["Tsetlin"] == (f"{run.quality:.3f}", emitted) and "memory estimated" in markup(
        page
    )


def test_a_projection_follows_the_requests_a_day(gallery, open_page):
    def serving(requests):
        page = open_page("efficiency", dataset="gallery", year="yes", requests=requests)
        return figures(page)[0]["data"][1]["x"][0]

    assert serving("3000") == pytest.approx(3 * serving("1000"))
