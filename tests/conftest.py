import gc
import json
import os
import sys

import pytest
from hypothesis import settings

import whyrec
from tests.support import samples
from tests.support.browser import stop_workers
from whyrec.cli.main import main

settings.register_profile("quick", max_examples=40, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Give one worker all of a file's tests, or all that train on the gift shop, so a model trains once."""
    for item in items:
        on_giftshop = item.get_closest_marker("real_data") and item.nodeid.startswith("tests/purchases/")
        group = "giftshop" if on_giftshop else item.nodeid.partition("::")[0]
        item.add_marker(pytest.mark.xdist_group(group))


@pytest.fixture(scope="session", autouse=True)
def shared_store(tmp_path_factory):
    """Most tests share one store, so that a run is trained once. No test may reach the model hub."""
    # No test cuts the power, and each flush waits for the disk.
    os.fsync = lambda handle: None
    os.environ.update(WHYREC_HOME=str(tmp_path_factory.mktemp("store")), HF_HUB_OFFLINE="1")
    whyrec.import_purchases("shop", *samples.shop_tables())
    whyrec.import_photos("gallery", *samples.gallery_tables())
    yield
    stop_workers()


@pytest.fixture(autouse=True)
def quick_collections():
    """Every run starts with a full collection, which need not look through what earlier tests loaded."""
    gc.freeze()


@pytest.fixture
def store(tmp_path, monkeypatch):
    """An empty store of the test's own."""
    monkeypatch.setenv("WHYREC_HOME", str(tmp_path / "store"))
    yield tmp_path / "store"
    stop_workers()


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    return samples.write_encoder(tmp_path_factory.mktemp("encoder"))


@pytest.fixture(scope="session")
def album(shared_store, tmp_path_factory, encoder):
    """The folder of the "album" dataset, which has pixels and an encoder."""
    table = samples.write_album(tmp_path_factory.mktemp("album"))
    whyrec.import_photos("album", table, encoder=encoder)
    return table.parent


@pytest.fixture
def command(capsys, monkeypatch):
    """Runs `whyrec WORDS`, and gives its exit code, output and errors."""

    def run(*words):
        monkeypatch.setattr(sys, "argv", ["whyrec", *map(str, words)])
        with pytest.raises(SystemExit) as ended:
            main()
        out, err = capsys.readouterr()
        return ended.value.code, json.loads(out) if "--json" in words else out, err

    return run


@pytest.fixture
def plugged(monkeypatch):
    """The purchase models, from which whatever the test registers is removed afterwards."""
    from whyrec.plugins.discovery import PURCHASE_MODELS, VARIABLE

    monkeypatch.setattr(PURCHASE_MODELS, "_models", dict(PURCHASE_MODELS))
    monkeypatch.setattr(PURCHASE_MODELS, "_files", set())
    monkeypatch.setattr(sys, "path", sys.path.copy())
    monkeypatch.setenv(VARIABLE, "")
    return PURCHASE_MODELS


@pytest.fixture
def small_shop(store, plugged):
    """A store of the test's own, whose "shop" is quick to learn."""
    whyrec.import_purchases("shop", *samples.shop_tables(customers=60, items=18))
