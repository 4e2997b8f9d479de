"""This checkout's dashboard against the first release's: `python -m benchmarks.side_by_side`.

Each has a first launch of its own. Then their clicks take turns, so that a slow minute costs both alike.
"""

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
from tests.support.browser import ROOT, chromium, dashboard, serving

RELEASE = "31db044"
FILLED_THEN = FILLED | {
    "Clauses": ".st-key-heatmap .point",
    "What if": "text=Neural network, after",
    "Home": "text=Neural network >> nth=1",
}


def serve(root, store, **environment):
    return dashboard(store, root, PYTHONPATH=str(root / "core"), **environment)


def first_launch(browser, root, store, marks):
    page, start = browser.new_page(), time.perf_counter()
    with tempfile.TemporaryDirectory() as kernels, serve(root, store, NUMBA_CACHE_DIR=kernels) as address:
        seconds = {title: time.perf_counter() - start for title in fill_pages(page, address, marks)}
    page.close()
    return seconds


def compare(what, then, now, unit):
    print(f"{what}: {then:.0f} {unit} at {RELEASE}, {now:.0f} {unit} now, {now / then:.2f} times", flush=True)


def take_turns(what, then, now, bare):
    times = np.array([*islice(zip(then, now, bare), redraw.CHANGES)])
    for name, percentile in (("median", 50), ("95th percentile", 95)):
        *ours, least = np.percentile(times, percentile, axis=0)
        compare(f"{what}, {name}", *ours, "ms")
        print(f"  a bare Streamlit page: {least:.0f} ms", flush=True)


def redraws(browser, *addresses):
    # A window each, because Chromium seldom paints a tab that is behind another.
    sides = [(browser.browser.new_page(viewport={"width": 1280, "height": 900}), one) for one in addresses]
    diners = redraw.pickers("restaurants")["diner"]
    take_turns("Another diner", *(redraw.picks(*side, "restaurants", "diner", diners) for side in sides))
    results = ".wr-lead", ".wr-aside", ".wr-aside"
    take_turns("A what-if edit", *(redraw.edits(*side, result) for side, result in zip(sides, results)))


def bare_page():
    """With the dashboard's own settings."""
    script = ["-m", "streamlit", "run", "benchmarks/bare_page.py"]
    settings = [
        "--server.address=127.0.0.1",
        "--browser.gatherUsageStats=false",
        "--runner.postScriptGC=false",
    ]
    return serving([sys.executable, *script, *settings, "--server.port"], ROOT, os.environ)


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as folder,
        empty_store() as its_store,
        empty_store() as store,
        chromium() as browser,
    ):
        archive = subprocess.run(["git", "archive", RELEASE], cwd=ROOT, capture_output=True, check=True)
        subprocess.run(["tar", "-x"], cwd=(release := Path(folder)), input=archive.stdout, check=True)
        before = first_launch(browser, release, its_store, FILLED_THEN)
        for title, seconds in first_launch(browser, ROOT, store, FILLED).items():
            compare(f"First launch, {title}", before[title], seconds, "s")
        # Read-only, so that nothing trains meanwhile.
        with (
            serve(release, its_store, WHYREC_READ_ONLY="1") as then,
            serve(ROOT, store, WHYREC_READ_ONLY="1") as now,
            bare_page() as bare,
        ):
            redraws(browser, then, now, bare)
