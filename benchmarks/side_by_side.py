"""This checkout's dashboard against another commit's: `python -m benchmarks.side_by_side COMMIT`.

Each has a first launch of its own. Then their clicks take turns, so that a slow minute costs both alike.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from itertools import islice
from pathlib import Path

import numpy as np

from benchmarks import redraw
from benchmarks.common import empty_store
from benchmarks.first_launch import FILLED, fill_pages
from tests.support.browser import ROOT, chromium, dashboard, serving, visit


def serve(root, store, **environment):
    """Serve the dashboard of the checkout at `root`, on its own library."""
    return dashboard(store, root, PYTHONPATH=str(root / "core"), **environment)


def first_launch(browser, root, store):
    """Return the seconds until each page is filled, on an empty store with no compiled kernels."""
    page, start = browser.new_page(), time.perf_counter()
    with tempfile.TemporaryDirectory() as kernels, serve(root, store, NUMBA_CACHE_DIR=kernels) as address:
        seconds = {title: time.perf_counter() - start for title in fill_pages(page, address)}
    page.close()
    return seconds


def compare(what, then, now, unit):
    """Print one figure for the other commit and for this checkout, with their ratio."""
    print(f"{what}: {then:.0f} {unit} then, {now:.0f} {unit} now, {now / then:.2f} times", flush=True)


def take_turns(what, then, now, bare):
    """Draw click times from the three servers in turn, and print their medians and 95th percentiles."""
    times = np.array([*islice(zip(then, now, bare), redraw.CHANGES)])
    for name, percentile in (("median", 50), ("95th percentile", 95)):
        *ours, least = np.percentile(times, percentile, axis=0)
        compare(f"{what}, {name}", *ours, "ms")
        print(f"  a bare Streamlit page: {least:.0f} ms", flush=True)


def redraws(browser, *addresses):
    """Time a change of diner and a what-if edit on the other commit, this checkout and a bare page."""
    # A window each, because Chromium seldom paints a tab that is behind another.
    sides = [(browser.browser.new_page(viewport={"width": 1280, "height": 900}), one) for one in addresses]
    diners = redraw.pickers("restaurants")["diner"]
    take_turns("Another diner", *(redraw.picks(*side, "restaurants", "diner", diners) for side in sides))
    take_turns("A what-if edit", *(redraw.edits(*side) for side in sides))


def from_home(browser, address):
    """Open Home in a window with an empty cache, and return the page with its DevTools session."""
    page = browser.browser.new_page(viewport={"width": 1280, "height": 720})
    page.goto(address)
    page.wait_for_selector(FILLED["Home"])
    page.wait_for_timeout(2000)
    return page, page.context.new_cdp_session(page)


def open_fully(page, title):
    """Open a page by the top bar, and leave it time to finish drawing."""
    visit(page, title)
    page.wait_for_selector(FILLED[title])
    page.wait_for_selector(redraw.IDLE)
    page.wait_for_timeout(4000)


def shap_milliseconds(browser, address):
    """Return how long the browser's main thread is busy with SHAP's first draw."""
    page, tools = from_home(browser, address)
    tools.send("Performance.enable")

    def busy():
        metrics = tools.send("Performance.getMetrics")["metrics"]
        return next(1000 * one["value"] for one in metrics if one["name"] == "TaskDuration")

    before = busy()
    open_fully(page, "SHAP")
    spent = busy() - before
    page.close()
    return spent


def race_kilobytes(browser, address):
    """Return what the server sends for a first visit to the race, and for a second: files and messages."""
    (page, tools), sizes, visits = from_home(browser, address), [], []
    tools.send("Network.enable")
    tools.on("Network.loadingFinished", lambda event: sizes.append(event["encodedDataLength"]))
    # A binary message is reported in base64.
    tools.on(
        "Network.webSocketFrameReceived",
        lambda event: sizes.append(0.75 * len(event["response"]["payloadData"])),
    )
    for _ in range(2):
        sizes.clear()
        open_fully(page, "Efficiency")
        visits.append(sum(sizes) / 1000)
        open_fully(page, "Photos")
    page.close()
    return visits


def first_draws(browser, *addresses):
    """Compare SHAP's first draw, as a median of five, and the size of the race, on two servers."""
    times = [[shap_milliseconds(browser, address) for address in addresses] for _ in range(5)]
    compare("SHAP's first draw, in the main thread", *np.median(times, axis=0), "ms")
    sizes = (race_kilobytes(browser, address) for address in addresses)
    for which, *sent in zip(("first", "second"), *sizes):
        compare(f"Sent for a {which} visit to the race", *sent, "kB")


def bare_page():
    """Serve bare_page.py with the dashboard's own Streamlit settings."""
    script = ["-m", "streamlit", "run", "benchmarks/bare_page.py"]
    settings = [
        "--server.address=127.0.0.1",
        "--browser.gatherUsageStats=false",
        "--runner.postScriptGC=false",
    ]
    return serving([sys.executable, *script, *settings, "--server.port"], ROOT, os.environ)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Time this checkout's dashboard against another commit's.")
    parser.add_argument("commit", help="a commit, tag or branch, from 5f9fc15 on")
    commit = parser.parse_args().commit
    with (
        tempfile.TemporaryDirectory() as folder,
        empty_store() as other_store,
        empty_store() as store,
        chromium() as browser,
    ):
        archive = subprocess.run(["git", "archive", commit], cwd=ROOT, stdout=subprocess.PIPE, check=True)
        subprocess.run(["tar", "-x"], cwd=(checkout := Path(folder)), input=archive.stdout, check=True)
        print(f"Then is {commit}, and now is this checkout.", flush=True)
        before = first_launch(browser, checkout, other_store)
        for title, seconds in first_launch(browser, ROOT, store).items():
            compare(f"First launch, {title}", before[title], seconds, "s")
        # Read-only, so that nothing trains meanwhile.
        with (
            serve(checkout, other_store, WHYREC_READ_ONLY="1") as then,
            serve(ROOT, store, WHYREC_READ_ONLY="1") as now,
            bare_page() as bare,
        ):
            redraws(browser, then, now, bare)
            first_draws(browser, then, now)
