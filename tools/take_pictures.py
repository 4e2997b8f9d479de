"""Retake the pictures of the README and the manual, from a store that `whyrec prepare` has filled.

python -m tools.take_pictures
"""

from tests.support.browser import ROOT, chromium, dashboard
from whyrec.store.paths import home

# Each file, with its page and the last thing that the page draws.
PICTURES = {
    "home": ("", ".wr-standings"),
    "ranked-photos": ("photos", ".wr-detail"),
    "clause-heatmap": ("clauses", ".st-key-tastes .bars .point"),
    "race": ("efficiency", "[data-replay]"),
}

if __name__ == "__main__":
    with dashboard(home(), WHYREC_READ_ONLY="1") as address, chromium() as browser:
        page = browser.new_page()
        page.set_viewport_size({"width": 1280, "height": 720})
        for name, (path, last) in PICTURES.items():
            page.goto(f"{address}/{path}")
            page.wait_for_selector(last, timeout=120_000)
            page.wait_for_timeout(3000)
            page.screenshot(path=ROOT / "docs" / f"{name}.png")
