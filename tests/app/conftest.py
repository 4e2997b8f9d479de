import sys

import pytest
from streamlit.testing.v1 import AppTest

from app.common import first_launch
from tests.support.browser import ROOT
from tests.support.jobs import work_off
from whyrec.jobs import queue


@pytest.fixture
def no_worker(monkeypatch):
    """Jobs stay in the queue, and the built-in defaults are not asked for."""
    monkeypatch.setattr(queue, "ensure_worker", lambda lane: None)
    monkeypatch.setattr(first_launch, "start_training", lambda: None)


@pytest.fixture
def open_page(no_worker, monkeypatch):
    """Opens a page, and does the worker's part in this process, so that the page is seen filled."""
    # AppTest leaves the page as __main__, which any process spawned later would run.
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])

    def opened(name, train=True, **query):
        page = AppTest.from_file(str(ROOT / "app" / "main.py"), default_timeout=120)
        page.switch_page(f"../pages/{name}.py")
        page.query_params.update(query)
        page.run()
        while train and work_off("train"):
            page.run()
        assert not page.exception and not [error.value for error in page.error]
        return page

    return opened
