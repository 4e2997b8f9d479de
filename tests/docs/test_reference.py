"""The built site shows every public name, draws its formulas, and loads nothing from another host."""

import inspect
import re
import subprocess
import sys

import pytest

import whyrec
import whyrec.tsetlin
from tests.support.browser import ROOT


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """The text of each page and style sheet, by its path."""
    folder = tmp_path_factory.mktemp("site")
    subprocess.run([sys.executable, "-m", "mkdocs", "build", "--site-dir", folder], cwd=ROOT, check=True)
    files = [*folder.rglob("*.html"), *folder.rglob("*.css")]
    return {path.relative_to(folder).as_posix(): path.read_text("utf-8") for path in files}


def test_every_public_name_is_in_the_reference(site):
    names = {*whyrec.__all__, *(f"tsetlin.{name}" for name in whyrec.tsetlin.__all__)}
    for kind in (whyrec.PurchaseRun, whyrec.PhotoRun):
        methods = {name for name, _ in inspect.getmembers(kind, inspect.isfunction) if name[0] != "_"}
        names |= {f"{kind.__name__}.{name}" for name in methods | {"metrics", "history"}}
    pages = "".join(text for path, text in site.items() if path.startswith("reference/"))
    missing = sorted(names - set(re.findall(r'id="whyrec\.([\w.]+)"', pages)))
    assert not missing, f"These need a docstring: {', '.join(missing)}"
    for attribute in ("id", "dataset", "model", "seed", "settings", "device", "cost"):
        assert f"<b><code>{attribute}</code></b>" in site["reference/runs.html"]


def test_formulas_need_no_script(site):
    assert "<math" in site["models.html"] and "arithmatex" not in site["models.html"]


def test_no_page_loads_anything_from_another_host(site):
    remote = re.compile(r"""(?:\bsrc=|<link[^>]*href=|url\(|@import )["']?(?:https?:)?//""")
    assert not [path for path, text in site.items() if remote.search(text)]
