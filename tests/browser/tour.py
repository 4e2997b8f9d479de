"""The steps of docs/tour.md, and what a visitor does at each."""

import re
from dataclasses import dataclass

from playwright.sync_api import expect

from tests.support import samples
from tests.support.browser import ROOT, choose, click_farthest_dot


@dataclass
class Step:
    """A step's link, the control that it names in bold, and the words that it says will appear."""

    path: str
    control: str
    words: str


def steps():
    found = []
    for section in re.findall(r"(?s)## \d+\. (.*?)(?=\n## )", (ROOT / "docs" / "tour.md").read_text("utf-8")):
        (path,), (do,), (see,) = (
            re.findall(pattern, section)
            for pattern in (r"\(http://127.0.0.1:8501(.*?)\)", "- Do: (.*)", "- See: (.*)")
        )
        found.append(Step(path, "".join(re.findall(r"\*\*(.*?)\*\*", do)), *re.findall("“(.*?)”", see)))
    return found


def press(page, control, folder):
    page.get_by_text(control).filter(visible=True).click()


def another_diner(page, control, folder):
    photos, sources = page.locator(".wr-row img"), "images => images.map(image => image.src)"
    expect(photos).to_have_count(32)
    before = photos.evaluate_all(sources)
    choose(page, control, "Diner 07")
    expect(page).to_have_url(re.compile(r"user=Diner\+07"))
    expect(page.locator(".wr-lead")).to_contain_text("Diner 07")
    assert photos.evaluate_all(sources) != before


def other_list(page, control, folder):
    choose(page, control, "12583")


def first_snapshot(page, control, folder):
    page.get_by_role("slider", name=control).press("Home")


def another_customer(page, control, folder):
    expect(page.locator(".wr-pair")).to_contain_text(f"Customer {click_farthest_dot(page)} (exact)")


def replay(page, control, folder):
    press(page, f"▶ {control}", folder)
    expect(page.locator(".wr-standings")).to_contain_text("…")


def upload(page, control, folder):
    samples.shop_tables(customers=60)[0].to_csv(folder / "sales.csv", index=False)
    page.get_by_label(control).locator("input[type=file]").set_input_files(folder / "sales.csv")


def three_new(page, control, folder):
    page.get_by_role("spinbutton", name=control).fill("3")
    page.keyboard.press("Enter")


ACTIONS = (
    press,
    another_diner,
    other_list,
    first_snapshot,
    another_customer,
    press,
    replay,
    press,
    upload,
    three_new,
)
