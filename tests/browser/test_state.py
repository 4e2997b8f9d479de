"""Over all pages: the URL is the view, an action changes one thing, and Back takes it back."""

import os
from urllib.parse import parse_qs, urlsplit

import pandas as pd
import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

import whyrec
from tests.support import samples
from tests.support.browser import click_farthest_dot, dashboard, visit
from tests.support.polling import until

SHOP, GALLERY = "dataset=shop", "dataset=gallery"
VIEWS = [
    f"photos?{GALLERY}",
    f"photos?{GALLERY}&view=owner",
    f"recommendations?{SHOP}",
    f"clauses?{SHOP}",
    f"clauses?{SHOP}&view=item",
    f"what_if?{SHOP}",
    f"shap?{SHOP}",
    f"lists?{SHOP}",
    f"efficiency?{SHOP}&year=yes",
    f"data?{SHOP}&view=models",
]


@pytest.fixture(scope="module")
def address(album):
    """A server that trains only what a page asks for."""
    # Or Efficiency would train them in the background, while a later test counts the runs.
    for model in ("tsetlin", "card", "buy-again"):
        whyrec.train("shop", model)
    whyrec.train("gallery", "taste")
    for dataset in ("gallery", "album"):
        whyrec.train(dataset, "brie", inputs="full")
    whyrec.train("album", "taste")
    whyrec.train("shop", "card", final=True, catalogue="all")
    with dashboard(os.environ["WHYREC_HOME"], WHYREC_TRAIN_DEFAULTS="0") as address:
        yield address


@pytest.fixture
def page(browser):
    page = browser.new_page()
    page.set_default_timeout(30_000)
    yield page
    assert not page.locator("[data-testid=stException], [data-testid=stAlertContentError]").count()
    page.close()


def settled(page):
    """The URL's choices, the history's length and the answer, once they have stopped changing."""
    seen = []

    def is_still():
        page.wait_for_timeout(150)
        page.wait_for_selector("[data-test-script-state=notRunning] .wr-lead")
        url, length = page.evaluate("[location.href, history.length]")
        seen.append((parse_qs(urlsplit(url).query), length, page.locator(".wr-lead").first.inner_text()))
        return len(seen) > 2 and seen[-1] == seen[-2] == seen[-3]

    until(is_still)
    return seen[-1]


def opened(page, url):
    page.goto(url)
    return settled(page)


def test_arriving_from_the_top_bar_adds_one_entry_and_back_leaves(page, address):
    choices, length, answer = opened(page, f"{address}/recommendations?{SHOP}&customer=c042")
    for title in ("Clauses", "What if", "SHAP"):
        visit(page, title)
        there, longer, _ = settled(page)
        assert longer == length + 1 and (there["dataset"], there["customer"]) == (["shop"], ["c042"])
        page.go_back()
        expect(page).to_have_title("Recommendations · whyrec")
        assert settled(page)[::2] == (choices, answer)


@pytest.mark.parametrize("view", VIEWS)
def test_each_picker_changes_itself_alone_and_every_way_back_agrees(page, browser, address, view):
    choices, length, answer = opened(page, f"{address}/{view}")
    assert length == 2
    boxes = page.locator("[data-testid=stSelectbox]").get_by_role("combobox")
    names = [box.get_attribute("aria-label") for box in boxes.all() if box.is_visible()]
    for name in [name for name in names if name not in ("Dataset", "Model", "Ranks", "Showing")][:2]:
        box = page.get_by_role("combobox", name=name, exact=True)
        box.press("ArrowDown")
        page.get_by_role("option", selected=False).first.click()
        changed, longer, changed_answer = settled(page)
        differing = {key for key in choices | changed if choices.get(key) != changed.get(key)}
        assert len(differing) == 1 and longer == length + 1, (name, differing)
        page.go_back()
        assert settled(page)[::2] == (choices, answer)
        page.go_forward()
        assert settled(page)[::2] == (changed, changed_answer)
        page.go_back()
        settled(page)
    page.reload()
    assert settled(page)[::2] == (choices, answer)
    tab = browser.new_page()
    assert opened(tab, page.url)[::2] == (choices, answer)
    tab.close()


def test_each_link_leads_to_the_same_customer_and_item(page, address):
    opened(page, f"{address}/recommendations?{SHOP}&customer=c042")
    visit(page, "Clauses")
    page.get_by_role("radio", name="One item").click()
    here = settled(page)[0]
    page.get_by_role("link", name="Mute or reweight it").click()
    expect(page).to_have_title("What if · whyrec")
    assert all(settled(page)[0][key] == here[key] for key in ("customer", "item", "model"))
    for words in ("Read the rules behind", "See what drives it", "Change the customer"):
        visit(page, "Recommendations")
        length = settled(page)[1]
        page.get_by_role("link", name=words).click()
        expect(page).not_to_have_title("Recommendations · whyrec")
        there, longer, _ = settled(page)
        assert there["customer"] == ["c042"] and longer == length + 1


def test_a_dot_opens_its_customer_for_the_same_item(page, address):
    opened(page, f"{address}/recommendations?{SHOP}")
    visit(page, "SHAP")
    before = settled(page)[0]
    click_farthest_dot(page)
    until(lambda: settled(page)[0]["customer"] != before["customer"])
    assert settled(page)[0]["item"] == before["item"]
    page.go_back()
    assert settled(page)[0]["customer"] == before["customer"]
    click_farthest_dot(page)
    until(lambda: settled(page)[0]["customer"] != before["customer"])


def test_what_is_typed_without_enter_counts(page, address):
    opened(page, f"{address}/what_if?{SHOP}&edit=set")
    page.get_by_role("combobox", name="Attribute").click()
    page.get_by_role("option", name="age").click()
    page.get_by_role("spinbutton", name="New value").fill("77")
    page.get_by_role("button", name="Apply").click()
    expect(page.get_by_text("Set their age to 77")).to_be_visible()
    page.get_by_role("radio", name="Rules").click()
    page.get_by_role("spinbutton", name="Weight").fill("-3")
    page.get_by_role("button", name="Reweight").click()
    expect(page.get_by_text("a weight of -3")).to_be_visible()

    opened(page, f"{address}/data?{SHOP}&view=models&model=popularity")
    page.get_by_text("Settings", exact=True).click()
    page.get_by_role("spinbutton", name="Best sellers to rank").fill("17")
    page.get_by_role("button", name="Train", exact=True).click()
    runs = lambda: map(whyrec.open_run, whyrec.list_runs().query("model == 'popularity'")["id"])  # noqa: E731
    until(lambda: any(len(run.catalogue) == 17 for run in runs()))


def test_the_timeline_adds_moves_swaps_and_removes_and_back_undoes(page, address):
    opened(page, f"{address}/what_if?{SHOP}&customer=c042")
    track = page.locator(".timeline .track").first
    marks, answer = track.locator(".mark"), page.locator(".wr-lead").first
    count, width = marks.count(), track.bounding_box()["width"]
    track.click(position={"x": 2, "y": 10})
    expect(marks).to_have_count(count + 1)
    marks.first.click()
    page.get_by_role("button", name="Move", exact=True).click()
    track.click(position={"x": width - 2, "y": 10})
    expect(answer).to_contain_text("After 2 edits")
    expect(page.get_by_text("to 29 May 2024")).to_be_visible()
    marks.last.click()
    page.get_by_role("button", name="Swap", exact=True).click()
    expect(page.get_by_role("combobox", name="Edit", exact=True)).to_have_value(
        "Swap a purchase for another item"
    )
    assert page.get_by_role("combobox", name="Purchase", exact=True).input_value().startswith("29 May 2024")
    marks.last.click()
    page.get_by_role("button", name="Remove", exact=True).click()
    expect(marks).to_have_count(count)
    settled(page)
    page.go_back()
    expect(answer).to_contain_text("After 2 edits")
    visit(page, "SHAP")
    settled(page)
    visit(page, "What if")
    expect(answer).to_contain_text("After 2 edits")


def test_a_second_click_that_comes_before_the_redraw_counts(page, address):
    sent = []

    def relay(browser):
        server = browser.connect_to_server()
        browser.on_message(lambda message: (sent.append((server, message)), server.send(message)))

    page.route_web_socket("**/_stcore/stream*", relay)
    opened(page, f"{address}/what_if?{SHOP}&customer=c042&edit=remove")
    page.get_by_role("button", name="Apply").click()
    expect(page.locator(".wr-lead").first).to_contain_text("After 1 edit")
    settled(page)
    # The same message again still names the purchase that has just been removed.
    server, click = next(one for one in reversed(sent) if b"purchases-purchase" in one[1])
    server.send(click)
    expect(page.locator(".wr-lead").first).to_contain_text("After 2 edits")


def test_a_double_click_makes_one_edit(page, address):
    opened(page, f"{address}/what_if?{SHOP}&customer=c042&edit=remove")
    page.get_by_role("button", name="Apply").dblclick(delay=400)
    assert settled(page)[2].startswith("After 1 edit")


def test_uploads_of_one_name_and_likes_outlast_another_page_and_go_one_by_one(page, address, album):
    opened(page, f"{address}/photos?dataset=album&view=you")
    files = [
        {"name": "mine.png", "mimeType": "image/png", "buffer": (album / f"{user}-0.png").read_bytes()}
        for user in "01"
    ]
    page.locator("input[type=file]").set_input_files(files)
    uploads, like = page.get_by_role("button", name="Remove this photo"), page.get_by_label("Like photo 2")
    expect(uploads).to_have_count(2)
    expect(page.locator(".wr-lead")).to_contain_text("BRIE picks", timeout=90_000)
    like.click()
    expect(like).to_have_attribute("aria-pressed", "true")
    visit(page, "Data and models")
    visit(page, "Photos")
    expect(like).to_have_attribute("aria-pressed", "true")
    uploads.first.click()
    expect(uploads).to_have_count(1)


def test_a_click_on_a_photo_shows_its_reasons_and_back_returns(page, address):
    _, _, answer = opened(page, f"{address}/photos?{GALLERY}")
    page.get_by_label("Number 3 for Taste").click()
    expect(page.locator(".wr-lead")).to_contain_text("Taste makes this photo")
    assert settled(page)[0]["row"] == ["2"]
    page.go_back()
    assert settled(page)[2] == answer
    expect(page.get_by_label("Number 1 for BRIE, full inputs")).to_have_attribute("aria-pressed", "true")


@pytest.mark.parametrize(("theme", "first"), [("light", 0), ("dark", 9)])
def test_our_markup_has_no_serious_accessibility_fault(page, address, theme, first):
    page.emulate_media(color_scheme=theme)
    ours, faults = {"include": [["[data-testid=stHtml]"], ["[data-testid^=stBidiComponent]"]]}, []
    views = [
        *VIEWS,
        f"clauses?{SHOP}&view=card",
        f"efficiency?{GALLERY}",
        f"what_if?{SHOP}&edits=[{{%22kind%22:%22blank%22}}]",
    ]
    for view in views[first:]:
        opened(page, f"{address}/{view}")
        found = Axe().run(page, ours).response["violations"]
        serious = [fault for fault in found if fault["impact"] in ("serious", "critical")]
        faults += [(view, fault["id"], fault["nodes"][0]["html"][:150]) for fault in serious]
    assert not faults


# Of a group of radio buttons, Tab stops at one and the arrow keys reach the rest. What Tab is told to skip
# repeats another control: a picker's arrow, a field's steppers, and the timeline, whose edits the form makes.
MARK_CONTROLS = """() => {
    const shadows = [...document.querySelectorAll('*')].flatMap(one => one.shadowRoot ?? []);
    const kinds = 'a[href], button, input, summary, textarea';
    const all = [document, ...shadows].flatMap(root => [...root.querySelectorAll(kinds)]);
    const group = one => one.closest('[role=radiogroup]') ?? one;
    const shown = one => one.checkVisibility({visibilityProperty: true});
    const usable = one => shown(one) && !one.disabled && one.tabIndex >= 0;
    window.unreached = new Set(all.filter(usable).map(group));
    document.addEventListener('keyup', event => window.unreached.delete(group(event.composedPath()[0])));
    return window.unreached.size;
}"""


def test_tab_reaches_every_control(page, address):
    missed = []
    for view in VIEWS:
        opened(page, f"{address}/{view}")
        controls = page.evaluate(MARK_CONTROLS)
        assert controls > 8
        for _ in range(2 * controls + 20):
            page.keyboard.press("Tab")
        missed += [(view, html) for html in page.evaluate("[...unreached].map(one => one.outerHTML)")]
    assert not missed


def test_a_policy_is_typed_the_lists_are_downloaded_and_a_week_is_added(page, address, tmp_path):
    sales, items, _ = samples.shop_tables(customers=60)
    late = sales["date"] > sales["date"].max() - pd.Timedelta(days=7)
    whyrec.import_purchases("growing", sales[~late], items)
    whyrec.train("growing", "card", final=True, catalogue="all")
    sales[late].to_csv(week := tmp_path / "week.csv", index=False)
    (stock := tmp_path / "stock.csv").write_text(
        "sku,stock\n" + "".join(f"i{n:02},{n % 2}\n" for n in range(30))
    )

    opened(page, f"{address}/lists?dataset=growing")
    page.locator("input[type=file]").set_input_files(stock)
    expect(page.get_by_text("15 of 31 items are in stock")).to_be_visible()
    page.wait_for_url("**/*stock*")
    page.reload()
    expect(page.get_by_text("15 of 31 items are in stock")).to_be_visible()
    page.get_by_role("button", name="Make the file").click()
    page.get_by_role("button", name="Download (").wait_for(timeout=90_000)
    page.get_by_role("dialog").get_by_role("button", name="Close").click()
    # A limit that is typed without Enter reaches the file, though one under the earlier policy is at hand.
    page.get_by_label("Most of one department").fill("1")
    page.get_by_role("button", name="Make the file").click()
    with page.expect_download(timeout=90_000) as download:
        page.get_by_role("button", name="Download (").click(timeout=90_000)
    sent = pd.read_csv(download.value.path())
    assert len(sent) == 3 * 60 and sent["item"].str[-1].astype(int).mod(2).all()

    page.get_by_text("Next week").click()
    page.get_by_text("New sales or refunds").wait_for()
    page.locator("input[type=file]").first.set_input_files(week)
    expect(page.get_by_text("This file adds")).to_be_visible()
    page.get_by_role("button", name="Add the week").click()
    expect(page.locator(".wr-lead").first).to_contain_text("new purchases", timeout=120_000)
    page.get_by_role("button", name="Undo the last file").click()
    page.get_by_role("button", name="Take it back").click()
    expect(page.locator(".wr-lead").first).to_contain_text("Add a later export", timeout=120_000)
    whyrec.delete_dataset("growing")
