"""Milliseconds in Chromium from a click until the result is painted: on Photos, and on What if.

The built-in datasets are measured twice: on an idle machine, and during a race.
"""

from itertools import cycle, islice

import numpy as np

import whyrec
from benchmarks.common import empty_store, in_own_process, train_defaults
from benchmarks.first_launch import FILLED
from benchmarks.generated import import_city
from benchmarks.photo_speed import with_generated_words
from tests.support.browser import chromium, dashboard
from tests.support.polling import until
from whyrec import jobs
from whyrec.experiments.races import plan_race
from whyrec.store.datasets import dataset_info, open_dataset

CHANGES = 30
# A redraw takes as long after one epoch as after all, which need over ten minutes at London's size.
SHORT_BRIE = {"inputs": "full", "epochs": 1, "validation": False}
IDLE = "[data-test-script-state=notRunning]"
# Resolves with the time from the next click until the frame after the ranking changes.
TIMER = """selector => { window.redraw = new Promise(done => {
    const ranking = () => document.querySelector(selector)?.textContent, before = ranking();
    document.addEventListener('pointerup', event => new MutationObserver((_, watcher) => {
        if (!ranking() || ranking() === before) return;
        watcher.disconnect();
        requestAnimationFrame(() => setTimeout(() => done(performance.now() - event.timeStamp)));
    }).observe(document.body, {subtree: true, childList: true, characterData: true}),
    {once: true, capture: true});
}) }"""


def train_london():
    london = with_generated_words(import_city("london"))
    whyrec.train(london, "taste")
    whyrec.train(london, "brie", **SHORT_BRIE)


def timed_click(page, target, result):
    """Click a target, and return the milliseconds until the element `result` is painted anew.

    The mouse is put in place first, because Playwright's search for a target runs inside the page.
    """
    target.hover()
    page.wait_for_timeout(300)
    page.evaluate(TIMER, result)
    page.mouse.down()
    page.mouse.up()
    milliseconds = page.evaluate("window.redraw")
    # What is left of this redraw must not slow the next, which may be in another window.
    page.wait_for_timeout(200)
    return milliseconds


def picks(page, address, dataset, word, ids):
    """Choose one id after another on Photos, without end, and yield the time of each redraw."""
    short = whyrec.run_config(dataset, "brie", **SHORT_BRIE).stored_run_id()
    page.goto(f"{address}/photos?dataset={dataset}" + (f"&model={short}" if short else ""))
    page.wait_for_selector(FILLED["Photos"])
    box = page.get_by_role("combobox", name=word.capitalize(), exact=True)
    for name in cycle(ids[:CHANGES]):
        page.wait_for_selector(IDLE)
        if name != box.input_value():
            box.click()
            box.clear()
            box.fill(name)
            yield timed_click(page, page.get_by_role("option", name=name, exact=True), ".st-key-ranking")


def edits(page, address):
    """Remove the latest purchase on What if, without end, and yield the time of each redraw."""
    page.goto(f"{address}/what_if?edit=remove")
    while True:
        page.get_by_role("button", name="Apply").wait_for()
        page.wait_for_selector(IDLE)
        yield timed_click(page, page.get_by_role("button", name="Apply"), ".wr-aside")


def pickers(dataset):
    """Return the ids in each picker of the Photos page, by the picker's noun."""
    info = dataset_info(dataset)
    data = open_dataset(info)
    return {info.user_word: data.users, info.item_word: data.items}


def measure(page, address, dataset):
    """Print the redraw times for each picker of the Photos page."""
    for word, ids in pickers(dataset).items():
        report(f"{dataset}, another {word}", [*islice(picks(page, address, dataset, word, ids), CHANGES)])


def measure_edits(page, address):
    report("giftshop, a what-if edit", [*islice(edits(page, address), CHANGES)])


def report(what, times):
    """Print the median and the 95th percentile of some times."""
    print(
        f"{what}: median {np.median(times):.0f} ms, 95th percentile {np.percentile(times, 95):.0f} ms",
        flush=True,
    )


if __name__ == "__main__":
    with empty_store() as store:
        in_own_process(train_defaults)
        in_own_process(train_london)
        with dashboard(store, WHYREC_TRAIN_DEFAULTS="0") as address, chromium() as browser:
            page = browser.new_page()
            for dataset in ("london", "restaurants"):
                measure(page, address, dataset)
            measure_edits(page, address)

            series = plan_race("giftshop", ["tsetlin-paper", "mlp"], 50)
            race = jobs.submit(jobs.RunSeries(series=series.save()))
            until(lambda: any("quality" in event for event in race.events()))
            print("During a race:")
            measure(page, address, "restaurants")
            measure_edits(page, address)
            assert race.refresh().state == "running"
            race.cancel()
            until(lambda: not race.refresh().active)
