"""Windows and macOS, as far as they can be simulated here."""

import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import whyrec
from tests.support import samples
from whyrec.store import files
from whyrec.store.files import read_json, write_json
from whyrec.store.paths import atomic_folder, folder, remove_folder


@pytest.fixture
def refusals(store, monkeypatch):
    """Windows, where each step fails as many times as this says, because a reader has the file open."""
    left = {"replace": 0, "rename": 0, "read_bytes": 0}

    def refusing(name, step):
        def attempt(*arguments):
            if left[name]:
                left[name] -= 1
                raise PermissionError(13, "Access is denied")
            return step(*arguments)

        return attempt

    monkeypatch.setattr(files, "IS_WINDOWS", True)
    for name in left:
        monkeypatch.setattr(Path, name, refusing(name, getattr(Path, name)))
    return left


def test_a_reader_that_lets_go_holds_up_no_change(refusals):
    target = folder("runs") / "one"
    for number in (1, 2):
        refusals.update(replace=3, rename=3)
        with atomic_folder(target) as draft:
            write_json(draft / "file.json", {"number": number})
    refusals.update(read_bytes=3, rename=3)
    assert read_json(target / "file.json") == {"number": 2}
    remove_folder(target)
    assert not target.exists() and not any(refusals.values())


def test_a_file_that_stays_open_is_kept_and_the_message_says_to_close_it(refusals, monkeypatch):
    write_json(path := folder() / "file.json", {"number": 1})
    monkeypatch.setattr(files, "PATIENCE", 0.05)
    refusals["replace"] = 10**6
    with pytest.raises(whyrec.StoreError, match="Close any program that has it open"):
        write_json(path, {"number": 2})
    assert read_json(path) == {"number": 1}


def test_the_names_that_windows_forbids(monkeypatch):
    forbidden, allowed = (
        ["con", "NUL.csv", "Com1", "aux .x", "shop.", "shop "],
        ["console", "com10", "my.con"],
    )
    monkeypatch.setattr(files, "IS_WINDOWS", True)
    assert list(filter(files.is_forbidden, forbidden + allowed)) == forbidden


def python(script, **environment):
    inherited = {name: value for name, value in os.environ.items() if name != "OMP_NUM_THREADS"}
    ended = subprocess.run([sys.executable, "-c", script], env=inherited | environment, capture_output=True)
    assert ended.returncode == 0, ended.stderr.decode()


def test_on_macos_neither_openmp_runtime_starts_a_thread():
    python("""
import lazy_loader, sys, threadpoolctl
real, sys.platform = sys.platform, "darwin"
import whyrec
sys.platform = real
import lightgbm, torch
assert torch.get_num_threads() == 1
runtimes = threadpoolctl.ThreadpoolController().select(user_api="openmp").info()
assert {runtime["num_threads"] for runtime in runtimes} == {1}
""")


def test_windows_refuses_a_devices_name_and_maps_no_stored_file(store, monkeypatch):
    monkeypatch.setattr(files, "IS_WINDOWS", True)
    with pytest.raises(whyrec.DataError, match="Windows allows no file named 'aux'"):
        whyrec.import_photos("aux", *samples.gallery_tables())
    whyrec.import_photos("gallery", *samples.gallery_tables())
    assert not isinstance(whyrec.train("gallery", "centroid").data.subject, np.memmap)


def test_lightgbm_without_its_runtime_says_what_to_install(monkeypatch):
    def find_spec(name, *_):
        if name == "lightgbm":
            raise OSError("Library not loaded: @rpath/libomp.dylib")

    monkeypatch.delitem(sys.modules, "lightgbm", raising=False)
    monkeypatch.setattr(sys, "meta_path", [SimpleNamespace(find_spec=find_spec), *sys.meta_path])
    with pytest.raises(whyrec.SettingError, match="brew install libomp"):
        whyrec.train("shop", "tree", force=True)
