"""Twenty browser sessions clicking at once for five minutes, during a race.

All of them edit the same customer, and each checks that the page counts its own edits and no one else's.
"""

import asyncio
import random
import sys
import time

from playwright.async_api import Error, async_playwright

from benchmarks.racing import dashboard_with_race
from tests.support.browser import FLAGS, GROUPS, find_chromium
from whyrec import jobs

SESSIONS, MINUTES = 20, int(sys.argv[1]) if len(sys.argv) > 1 else 5
# An element that each page has only once it is filled.
PAGES = {
    "Photos": ".wr-row img",
    "Recommendations": ".st-key-download-recommendations",
    "Clauses": ".js-plotly-plot",
    "SHAP": ".wr-swarm",
    "Lists": ".wr-mail",
    "Efficiency": ".wr-race",
    "Home": ".wr-compact",
}
ERRORS = "[data-testid=stException], [data-testid=stAlertContentError]"
# Twenty of Playwright's own searches, which repeat at every frame, would take both cores.
# A target is clicked as it is found. A busy browser may have disabled or replaced it by the next call.
# A tab that is starved of CPU loses its connection, and its links are disabled until it has a new one.
FIND = """([selector, words, errors, press]) => {
    if (document.querySelector(errors)) throw Error(document.querySelector(errors).textContent);
    const all = [...document.querySelectorAll(selector)];
    const target = all.find(one => !one.hasAttribute("disabled") && one.textContent.includes(words));
    if (press) target?.click();
    return Boolean(target);
}"""


async def find(page, selector, words="", press=False):
    try:
        await page.wait_for_function(FIND, arg=[selector, words, ERRORS, press], polling=500)
    except Error as error:
        error.add_note(f"Wanted {words or selector} at {page.url}: {await page.inner_text('body'):.600}")
        raise


async def click(page, selector, words):
    await find(page, selector, words, press=True)


async def go(page, title, *mark):
    if title in GROUPS:
        await click(page, "header button", GROUPS[title])
    await click(page, "header a, [data-testid=stTopNavPopover] a", title)
    await find(page, "title", title)
    await find(page, *mark)


async def click_around(page, rng, deadline):
    """Click through the pages, and return the number of clicks.

    A wrong count of edits or an error on a page raises.
    """
    edits = clicks = 0
    while time.monotonic() < deadline:
        await go(page, "What if", "h1", "What would change it?")
        for _ in range(2):
            undo = edits > 0 and rng.random() < 0.3
            await click(page, "[data-test-script-state=notRunning] button", "Undo" if undo else "Apply")
            edits += -1 if undo else 1
            await find(page, ".wr-lead", f"After {edits} edit" if edits else "Make an edit")
        await go(page, *rng.choice(list(PAGES.items())))
        clicks += 4
    return clicks


async def watch(server, deadline):
    while time.monotonic() < deadline + 1:
        print(
            f"{deadline - time.monotonic():3.0f} s to go: server {server.memory_info().rss / 1e6:,.0f} MB",
            flush=True,
        )
        await asyncio.sleep(30)


async def crowd(address, server, race):
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=find_chromium(), args=FLAGS)
        # The browsers share the server's cores, and spend less of them on small, still windows.
        context = await browser.new_context(viewport={"width": 1280, "height": 400}, reduced_motion="reduce")
        pages = [await context.new_page() for _ in range(SESSIONS)]
        for page in pages:
            page.set_default_timeout(300_000)
            await page.goto(f"{address}/what_if?edit=remove")
            await find(page, ".wr-lead", "Make an edit")
        # What every session shares is loaded once, and is no growth.
        for title, mark in PAGES.items():
            await go(pages[0], title, mark)
        jobs.submit(race)
        deadline = time.monotonic() + 60 * MINUTES
        visitors = (click_around(page, random.Random(seed), deadline) for seed, page in enumerate(pages))
        _, *clicks = await asyncio.gather(watch(server, deadline), *visitors)
    print(f"{sum(clicks):,} clicks, at least {min(clicks)} in each session; no error, and no one else's edit")


if __name__ == "__main__":
    with dashboard_with_race() as (address, server, race):
        asyncio.run(crowd(address, server, race))
        print(f"The race is {jobs.find(race).state}, with {sum(map(bool, race.series.results()))} runs done")
