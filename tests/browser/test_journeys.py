"""The real server, on an empty store, in a real browser."""

import re
from contextlib import suppress
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import Error, expect

from tests.support import samples
from tests.support.browser import choose, dashboard, visit
from tests.support.polling import until
from whyrec.store.files import verify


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


def test_a_first_launch_fills_every_page_by_itself(page, site):
    expect(page.get_by_role("progressbar").first).to_be_visible()

    visit(page, "Efficiency")
    points = page.locator("[data-chart=emissions] .scatterlayer .point")
    first = until(points.count)
    until(lambda: points.count() > first)
    expect(page.get_by_text("Training now.")).to_be_visible()

    visit(page, "Photos")
    photos = page.locator(".wr-row img")
    expect(photos).to_have_count(32)
    before = photos.evaluate_all("images => images.map(image => image.src)")
    choose(page, "Diner", "Diner 07")
    until(lambda: photos.evaluate_all("images => images.map(image => image.src)") != before)
    assert "user=Diner+07" in page.url
    page.locator("[data-light]").first.hover()
    expect(page.locator("[data-shade]").first).to_have_css("opacity", "1")

    visit(page, "Recommendations")
    expect(page.get_by_text("What they bought next")).to_be_visible()
    visit(page, "Clauses")
    expect(page.get_by_text("What each clause includes")).to_be_visible()
    cell = page.locator(".st-key-tastes .bars .point").last
    cell.hover(force=True)
    cell.click(force=True)
    expect(page).to_have_url(re.compile("taste=T"))
    page.get_by_role("radio", name="The card").click()
    expect(page.locator(".wr-sum")).to_contain_text("points")
    page.get_by_role("radio", name="One item").click()
    expect(page.get_by_text("What each clause asks for")).to_be_visible()
    visit(page, "SHAP")
    until(lambda: page.locator(".st-key-beeswarm-0 .point").count() > 1000)
    visit(page, "Efficiency")
    expect(page.get_by_text("has the highest test MAP@12")).to_be_visible()
    visit(page, "Home")
    expect(page.get_by_text("Taste picks this photo")).to_be_visible()
    visit(page, "Photos")
    expect(page.get_by_role("combobox", name="Diner", exact=True)).to_have_value("Diner 07")


def test_a_second_launch_trains_nothing_again(page, site):
    browser, address, store = site
    for dataset in ("giftshop", "restaurants"):
        page.goto(f"{address}/efficiency?dataset={dataset}")
        expect(page.get_by_text("has the highest test")).to_be_visible()
    written = {file: file.stat().st_mtime for file in store.glob("runs/*/manifest.json")}
    with dashboard(store) as second:
        tab = browser.new_page()
        tab.goto(second)
        expect(tab.locator(".wr-scores")).to_have_count(2)
        tab.close()
    # Only the race needs the rivals on full inputs, which may still be training.
    assert len(written) >= 11 and written == {file: file.stat().st_mtime for file in written}


def test_from_a_recommendation_to_its_clause_to_an_edit_to_a_link(page, site):
    visit(page, "Recommendations")
    page.get_by_role("link", name="Read the rules behind the first").click()
    page.get_by_role("radio", name="Shared").click()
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
    expect(page.get_by_text("Tsetlin: customer 1828")).to_be_visible()
    dot = page.locator(".st-key-beeswarm-0 .scatterlayer .point").last

    def click_dot():
        # Plotly replaces its dots as it redraws, and a forced action does not look for the new one.
        with suppress(Error):
            dot.hover(force=True)
            dot.click(force=True)
            return True

    until(click_dot)
    expect(page.get_by_text("Tsetlin: customer 1828")).to_have_count(0)


def test_a_race_grows_keeps_its_zoom_survives_a_reload_and_cancels_cleanly(page, site):
    _, address, store = site
    page.goto(f"{address}/efficiency?dataset=restaurants")
    expect(page.get_by_text("has the highest test")).to_be_visible()
    page.get_by_text("Three runs each").click()
    page.get_by_role("button", name="Start a race").click()
    expect(page.get_by_text("Training now.")).to_be_visible()

    chart = page.locator("[data-chart=by-time].js-plotly-plot")
    points = "chart => chart.data.reduce((count, line) => count + line.x.length, 0)"
    zoom = "chart => chart._fullLayout.xaxis.range"
    until(lambda: chart.evaluate(points))
    chart.scroll_into_view_if_needed()
    area = chart.locator(".nsewdrag").bounding_box()
    page.mouse.move(area["x"] + 40, area["y"] + 40)
    page.mouse.down()
    page.mouse.move(area["x"] + 140, area["y"] + 120, steps=4)
    page.mouse.up()
    until(lambda: chart.evaluate(zoom)[0] > 0)
    zoomed, seen, canvas = chart.evaluate(zoom), chart.evaluate(points), chart.element_handle()
    until(lambda: chart.evaluate(points) > seen + 1)
    assert chart.evaluate(zoom) == zoomed and canvas.evaluate("chart => chart.isConnected")

    link = page.url
    page.reload()
    expect(page.get_by_text("of 15 runs done")).to_be_visible()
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
    expect(report.locator(".js-plotly-plot .gtitle")).to_have_count(10)
    expect(report.locator(".wr-lead")).to_contain_text("puts =<b>Cup</b> first")
    assert set(requests) == {"file"}
    report.close()

    visit(page, "Recommendations")
    expect(page.locator(".wr-lead")).to_contain_text("=<b>Cup</b>")
