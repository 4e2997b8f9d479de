"""Stores that a release wrote, and what any store should hold."""

import json
import shutil

import whyrec
from tests.support.browser import ROOT
from whyrec.data import builtin, library
from whyrec.runs.store import read_manifest
from whyrec.storage import home


def unpack(name, store):
    """Gives the release's own answers. A fixture stands for users' stores, so it is never made again."""
    fixtures = ROOT / "tests" / "fixtures"
    shutil.unpack_archive(fixtures / f"{name}.zip", store)
    return json.loads((fixtures / f"{name}.json").read_text())


def restart():
    """Forget what this process holds in memory."""
    home._opened.cache_clear()
    library.forget_loaded()


def contents(store):
    return {path.name for path in store.glob("datasets/*")}


def needed_contents():
    infos = whyrec.list_datasets() + [read_manifest(run).recipe.dataset for run in whyrec.list_runs()["id"]]
    return {info.fingerprint for info in infos if info.name not in builtin.NAMES}


def leftovers(store):
    """The files of a store, apart from those that hold nothing."""
    files = [path for path in store.rglob("*") if path.is_file() and path.stat().st_size]
    return sorted(str(path.relative_to(store)) for path in files if path.name != "store.json")
