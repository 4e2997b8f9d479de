"""The real server, on an empty store, in a real browser."""

import json
import re
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.browser import tour
from tests.support import samples
from tests.support.browser import choose, click_farthest_dot, dashboard, visit
from tests.support.polling import until
from whyrec.store.files import verify

# What each page must show whole, without scrolling.
FIRST_SCREENS = {
    "Photos": ".wr-row",
    "Recommendations": ".wr-cards",
    "Clauses": ".st-key-tastes",
    "SHAP": ".wr-pair",
    "What if": ".timeline",
    "Efficiency": ".wr-race",
    "Data and models": ".wr-cards",
    "Lists": ".wr-cards:has(.wr-mail)",
    "Home": ".st-key-questions",
}


@pytest.fixture(scope="module")
def site(browser, tmp_path_factory):
    store = tmp_path_factory.mktemp("empty")
    with dashboard(store) as address:
        yield browser, address, store


@pytest.fixture
def page(site):
    page, hosts = site[0].new_page(), set()
    page.set_default_timeout(180_000)
    page.on(
        "request",
        lambda request: request.url.startswith("http") and hosts.add(urlsplit(request.url).hostname),
    )
    page.goto(site[1])
    yield page
    assert not page.locator("[data-testid=stException], [data-testid=stAlertContentError]").count()
    assert hosts == {"127.0.0.1"}
    page.close()


def test_a_new_user_takes_the_tour_from_its_own_links(page, site, tmp_path):
    expect(page.get_by_role("progressbar").first).to_be_visible()
    expect(page.locator(".wr-standings")).to_contain_text("training")
    expect(page.locator(".wr-race path").first).to_be_attached()
    steps = tour.steps()
    assert len(steps) <= 10
    for step, act in zip(steps, tour.ACTIONS, strict=True):
        page.goto(site[1] + step.path)
        act(page, step.control, tmp_path)
        expect(page.get_by_text(step.words).filter(visible=True).first).to_be_visible()
        assert not page.locator("[data-testid=stException], [data-testid=stAlertContentError]").count()


def test_the_bar_is_in_the_tours_order_and_each_picture_is_on_the_first_screen(page):
    page.set_viewport_size({"width": 1280, "height": 720})
    entries = page.get_by_test_id("stTopNav").locator("a, button").filter(visible=True)
    expect(entries).to_have_count(5)
    in_order = sorted(entries.all(), key=lambda entry: entry.bounding_box()["x"])
    assert [re.search("[A-Z].*", entry.inner_text())[0] for entry in in_order] == [
        *("Home", "Photos", "Products", "Efficiency", "Your shop")
    ]
    for title, picture in FIRST_SCREENS.items():
        visit(page, title)
        expect(page.locator(picture).first).to_be_visible()
        expect(page.locator(picture).first, title).to_be_in_viewport(ratio=1, timeout=15_000)
        header = page.locator(".st-key-header").bounding_box()
        assert header["y"] + header["height"] <= 720 / 4, title


def test_a_photo_lights_up_and_a_cell_opens_its_taste(page):
    visit(page, "Photos")
    page.locator("[data-light]").first.hover()
    expect(page.locator("[data-shade]").first).to_have_css("opacity", "1")
    visit(page, "Clauses")
    cell = page.locator(".st-key-tastes .bars .point").last
    cell.hover(force=True)
    cell.click(force=True)
    expect(page).to_have_url(re.compile("taste=T"))
    page.get_by_role("radio", name="The card").click()
    expect(page.locator(".wr-sum")).to_contain_text("points")


def test_a_second_launch_trains_nothing_again(site):
    browser, _, store = site
    written = {file: file.stat().st_mtime for file in store.glob("runs/*/manifest.json")}
    with dashboard(store) as second:
        tab = browser.new_page()
        tab.goto(f"{second}/efficiency")
        expect(tab.locator("[data-replay]")).to_be_visible()
        tab.close()
    assert len(written) >= 6 and written == {file: file.stat().st_mtime for file in written}


def test_from_a_recommendation_to_its_clause_to_an_edit_to_a_link(page, site):
    visit(page, "Recommendations")
    page.get_by_role("link", name="Read the rules behind the first").click()
    page.get_by_role("button", name="Filter and zoom").click()
    page.get_by_role("radio", name="Shared").click()
    expect(page).to_have_url(re.compile("bank=shared"))
    page.keyboard.press("Escape")
    expect(page.get_by_role("combobox", name="Clause", exact=True)).to_have_value(re.compile(r"^S\d+$"))
    detail = page.locator(".st-key-clause-detail")
    expect(detail).to_contain_text("It fires for")
    opened = detail.inner_text()
    page.locator(".st-key-heatmap .scatterlayer .point").last.hover(force=True)
    page.locator(".st-key-heatmap .scatterlayer .point").last.click(force=True)
    until(lambda: detail.inner_text() != opened)

    detail.get_by_role("link", name="Mute or reweight it").click()
    page.get_by_role("radio", name="Customer").click()
    choose(page, "Edit", "Start from a blank customer")
    expect(page.get_by_role("combobox", name="Purchased item")).to_have_count(0)
    page.get_by_role("button", name="Apply").click()
    answer = page.locator(".wr-lead")
    expect(answer).to_contain_text("comes first, in place of")
    page.get_by_role("button", name="Save as a link").click()
    link = page.locator("code", has_text="scenario=").inner_text()

    other = site[0].new_page()
    other.goto(link)
    expect(other.locator(".wr-lead")).to_have_text(answer.inner_text())
    other.close()


def test_a_long_picker_searches_and_a_dot_opens_its_customer(page):
    visit(page, "SHAP")
    picker = page.get_by_role("combobox", name="Customer", exact=True)
    picker.click()
    picker.fill("1828")
    picker.press("Enter")
    page.wait_for_url("**customer=1828*")
    expect(page.locator(".wr-pair")).to_contain_text("Customer 1828")
    customer = click_farthest_dot(page)
    expect(page.locator(".wr-pair")).to_contain_text(f"Customer {customer} (")
    page.locator(".wr-swarm .wr-area").hover(position={"x": 30, "y": 20})
    expect(page.locator(".wr-tip")).to_contain_text("moves the score by")


def test_a_race_grows_survives_a_reload_and_cancels_cleanly(page, site):
    _, address, store = site
    page.goto(f"{address}/efficiency?view=brie")
    page.get_by_role("button", name="4 models").click()
    page.get_by_text("Three runs each").click()
    expect(page).to_have_url(re.compile("thrice=yes"))
    page.keyboard.press("Escape")
    page.get_by_role("button", name="Start a race").click()
    expect(page.locator(".wr-standings")).to_contain_text("training")

    def points():
        return len(json.loads(page.locator(".wr-race [data-points]").get_attribute("data-points"))[0])

    first = until(points)
    until(lambda: points() > first)
    link = page.url
    page.reload()
    expect(page.get_by_text("of 12 runs done")).to_be_visible()
    assert page.url == link and "race=race-" in link
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_text("The race was cancelled.")).to_be_visible()
    for run in (store / "runs").iterdir():
        verify(run)


def test_from_an_export_to_reasons_and_a_report_that_opens_offline(page, site, tmp_path):
    sales = samples.shop_tables(customers=60)[0].query("date.dt.day <= 12")
    sales = sales.set_axis(["Who", "Product ID", "Order date"], axis=1).assign(Description="=<b>Cup</b>")
    sales.to_csv(tmp_path / "export.csv", sep=";", index=False, date_format="%d/%m/%Y")
    page.get_by_role("link", name="Bring your own data").click()
    page.locator("input[type=file]").first.set_input_files(tmp_path / "export.csv")
    expect(page.get_by_text("choose its column under “Customer”")).to_be_visible()
    choose(page, "Customer", "Who")
    expect(page.get_by_text("could be day-first or month-first")).to_be_visible()
    choose(page, "Order of dates", "Day first")
    expect(page.locator(".gtitle")).to_have_text(["Sales by week", "Best sellers"])
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_text("export is stored.")).to_be_visible()
    expect(page.get_by_text("Rows merged with the same customer")).to_be_visible()
    expect(page.get_by_text("Its first list")).to_be_visible()

    page.get_by_role("link", name="Make a report").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download the report").click()
    download.value.save_as(tmp_path / "report.html")
    report, requests = site[0].new_page(), []
    report.on("request", lambda request: requests.append(urlsplit(request.url).scheme))
    report.goto((tmp_path / "report.html").as_uri())
    expect(report.locator(".js-plotly-plot .gtitle")).to_have_count(3)
    expect(report.locator(".wr-swarm")).to_have_count(1)
    report.locator("[data-replay]").first.click()
    expect(report.locator("[data-replay]").first).to_contain_text("Stop")
    expect(report.locator(".wr-lead").first).to_contain_text("puts =<b>Cup</b> first")
    assert set(requests) == {"file"}
    report.close()

    visit(page, "Recommendations")
    expect(page.locator(".wr-lead")).to_contain_text("=<b>Cup</b>")
