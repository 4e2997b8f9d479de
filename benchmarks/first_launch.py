"""Seconds from `streamlit run` on an empty store, with no compiled kernels, until each page is filled."""

import tempfile
import time
from pathlib import Path

from tests.support.browser import chromium, dashboard, visit

FILLED = {
    "Photos": ".wr-row img",
    "Recommendations": "text=What they had bought",
    "What if": ".wr-slopes",
    "Clauses": ".js-plotly-plot",
    "SHAP": ".st-key-beeswarm-0 .point",
    "Efficiency": "text=has the highest test",
    "Home": ".wr-scores >> text=Neural network",
}


def fill_pages(page, address):
    """Visit each page in turn, and yield its title once it is filled."""
    page.set_default_timeout(300_000)
    page.goto(address)
    page.wait_for_selector("text=Watch them train")
    yield "Home's questions"
    for title, mark in FILLED.items():
        visit(page, title)
        page.wait_for_selector(mark)
        yield title


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as store,
        tempfile.TemporaryDirectory() as kernels,
        chromium() as browser,
    ):
        for launch in ("first", "second"):
            page, start, began = browser.new_page(), time.perf_counter(), time.time()
            with dashboard(store, NUMBA_CACHE_DIR=kernels) as address:
                for title in fill_pages(page, address):
                    print(f"{launch} launch: {title} at {time.perf_counter() - start:.1f} s", flush=True)
                if launch == "first":
                    page.goto(f"{address}/efficiency?dataset=restaurants")
                    page.wait_for_selector(FILLED["Efficiency"])
                    print(f"first launch: every page's models trained at {time.perf_counter() - start:.1f} s")
                    page.goto(address)
                    page.wait_for_selector("text=Readable rules cost", timeout=900_000)
                    print(f"first launch: the race's own models too at {time.perf_counter() - start:.1f} s")
            page.close()
            newest = max(run.stat().st_mtime for run in Path(store, "runs").iterdir())
            print(f"{launch} launch: it trained {'models' if newest > began else 'nothing'}")
