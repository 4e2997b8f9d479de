"""The commands and snippets of the README and the manual, taken from the Markdown itself."""

import os
import re
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path
from urllib.request import urlopen

import pytest

from tests.support.browser import ROOT, serving

TOOLS = Path(sys.executable).parent
FENCED = re.compile(r"(?ms)^```(\w*)\n(.*?)^```$")
RUN_IN_FULL = ("README.md", "docs/tutorial.md")


def blocks(page, language):
    return [code for kind, code in FENCED.findall((ROOT / page).read_text("utf-8")) if kind == language]


def commands(page):
    text = FENCED.sub("", (ROOT / page).read_text("utf-8"))
    # In running text, code with a space in it is a command.
    inline = [code for code in re.findall(r"`([^`]+)`", text) if " " in code]
    lines = [line for block in blocks(page, "sh") for line in block.splitlines()]
    return [tuple(words) for line in lines + inline if (words := shlex.split(line, comments=True))]


def run_python(page):
    names = {}
    for number, code in enumerate(blocks(page, "python"), 1):
        exec(compile(code, f"{page}, snippet {number}", "exec"), names)
    return names


def check_serves(command):
    with (
        serving(command, ROOT, dict(os.environ)) as address,
        urlopen(f"{address}/_stcore/health", timeout=60) as answer,
    ):
        assert answer.read() == b"ok"


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("page", RUN_IN_FULL)
def test_no_block_is_in_a_language_that_is_not_run(page):
    assert {kind for kind, _ in FENCED.findall((ROOT / page).read_text("utf-8"))} == {"sh", "python"}


@pytest.mark.parametrize(
    "words", sorted({words for page in RUN_IN_FULL for words in commands(page)}), ids=" ".join
)
def test_a_command_works(words):
    """`make` and `pip` are not run from here: .ci/run runs the targets, and `make wheel` installs."""
    match words:
        case ("make", target):
            assert re.search(rf"(?m)^{target}:", (ROOT / "Makefile").read_text("utf-8"))
        case ("pip", "install", "."):
            assert (
                "whyrec" in tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["scripts"]
            )
        case ("pip", "install", "-r", requirements):
            assert "-e ." in (ROOT / requirements).read_text("utf-8").splitlines()
        case ("streamlit", *arguments):
            assert f"$(BIN)/{' '.join(words)}\n" in (ROOT / "Makefile").read_text("utf-8")
            check_serves([TOOLS / "streamlit", *arguments, "--server.port"])
        case ("whyrec", "dashboard", *options):
            check_serves([TOOLS / "whyrec", "dashboard", *options, "--port"])
        case ("whyrec", *arguments):
            subprocess.run([TOOLS / "whyrec", *arguments], check=True)
        case _:
            pytest.fail("Add a case that checks this command.")


def test_the_readmes_example_writes_emails():
    run_python("README.md")
    assert "You have ordered this four times" in Path("emails.csv").read_text("utf-8")


def test_the_tutorial_does_what_it_says_and_ends_at_a_picture():
    names = run_python("docs/tutorial.md")
    assert names["reasons"]["contribution"].sum() == pytest.approx(names["top"]["score"][0])
    assert names["item"] not in set(names["run"].recommend(names["record"], top=3)["item"])
    assert f"Why item {names['item']}?" in Path("reasons.html").read_text("utf-8")


@pytest.mark.parametrize("page", ["docs/explanations.md", "docs/photos.md"])
def test_a_how_to_on_the_built_in_data_runs(page):
    assert run_python(page)["run"]


def test_each_source_file_that_the_manual_names_exists():
    text = "".join(page.read_text("utf-8") for page in (ROOT / "docs").glob("*.md"))
    paths = re.findall(r"`(\w+/[\w/]+\.pyi?)`", text)
    assert not [
        path for path in paths if not any((top / path).exists() for top in (ROOT, ROOT / "core/whyrec"))
    ]
