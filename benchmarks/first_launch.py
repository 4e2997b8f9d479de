"""Seconds from `streamlit run` on an empty store, with no compiled kernels, until each page is filled."""

import tempfile
import time
from pathlib import Path

from tests.support.browser import chromium, dashboard, visit

# What each page shows once the models of its first screen have all been trained, here and at earlier commits.
FILLED = {
    "Photos": ".wr-row [data-row='1'], .st-key-ranking:not(:has(.wr-row)) figure",
    "Recommendations": "text=What they had bought",
    "SHAP": ".wr-swarm, .st-key-beeswarm-0 .point",
    "What if": ".wr-slopes",
    "Clauses": ".js-plotly-plot, .wr-sum",
    "Efficiency": "[data-replay], :text('has the highest test')",
    "Lists": ".wr-mail",
    "Home": ".wr-standings :text('Card'), .wr-scores :text('Neural network')",
}


def fill_pages(page, address):
    """Visit each page in turn, and yield its title once it is filled."""
    page.set_default_timeout(300_000)
    page.goto(address)
    page.wait_for_selector("text=Read the reasons")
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
            page.close()
            newest = max(run.stat().st_mtime for run in Path(store, "runs").iterdir())
            print(f"{launch} launch: it trained {'models' if newest > began else 'nothing'}")
