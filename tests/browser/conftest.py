import os

import pytest
from playwright.sync_api import expect

from tests.support.browser import chromium, find_chromium

expect.set_options(timeout=180_000)


@pytest.fixture(scope="session")
def browser():
    if not find_chromium() and not os.environ.get("CI"):
        pytest.skip("Chromium is not on PATH, and WHYREC_CHROMIUM is not set")
    assert find_chromium(), "CI must run the browser tests, and Chromium is not installed"
    with chromium() as context:
        yield context
