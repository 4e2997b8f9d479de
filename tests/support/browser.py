"""A real dashboard server and a real Chromium, for the browser tests and the benchmarks."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
from playwright.sync_api import expect, sync_playwright

ROOT = Path(__file__).resolve().parents[2]
GROUPS = dict.fromkeys(("Recommendations", "Clauses", "SHAP", "What if"), "Products")
GROUPS |= dict.fromkeys(("Data and models", "Lists"), "Your shop")
FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


def find_chromium():
    names = ("chromium", "chromium-browser", "google-chrome")
    return os.environ.get("WHYREC_CHROMIUM") or next(filter(None, map(shutil.which, names)), None)


def stop_tree(process):
    with suppress(psutil.NoSuchProcess):
        # A server that still ran would replace each worker as it is killed.
        process.suspend()
        family = [*process.children(recursive=True), process]
        for member in family:
            with suppress(psutil.NoSuchProcess):
                member.kill()
        psutil.wait_procs(family, timeout=5)


def stop_workers():
    for child in psutil.Process().children(recursive=True):
        if (
            child.is_running()
            and child.status() != psutil.STATUS_ZOMBIE
            and "whyrec.jobs.worker" in child.cmdline()
        ):
            stop_tree(child)


@contextmanager
def serving(command, cwd, env):
    """Yield the address of a server, once it accepts connections. The port is the command's last word."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    headless = env | {"STREAMLIT_SERVER_HEADLESS": "true"}
    server = psutil.Popen([*command, str(port)], cwd=cwd, env=headless, stdout=subprocess.DEVNULL)
    try:
        for _ in range(1200):
            with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                break
            time.sleep(0.05)
        yield f"http://127.0.0.1:{port}"
    finally:
        stop_tree(server)


def dashboard(store, root=ROOT, **environment):
    command = [sys.executable, "-m", "streamlit", "run", "app/main.py", "--server.port"]
    return serving(command, root, os.environ | {"WHYREC_HOME": str(store)} | environment)


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_chromium(), args=FLAGS).new_context(
            viewport={"width": 1280, "height": 900}
        )


def choose(page, label, option):
    box = page.get_by_role("combobox", name=label, exact=True)
    box.click()
    box.fill(option)
    page.get_by_role("option", name=option).first.click()


def click_farthest_dot(page):
    """Click the dot of the beeswarm that is farthest right, and return its customer."""
    area = page.locator(".wr-swarm .wr-area")
    points, names, _ = json.loads(area.get_attribute("data-points"))
    (x, y, name, _), box = max(points), area.bounding_box()
    area.click(position={"x": box["width"] * x / 1000, "y": box["height"] * y / 1000})
    return names[name]


def visit(page, title):
    """Open a page by the top bar."""
    bar = page.get_by_role("banner")
    bar.get_by_role("link", name="Photos").wait_for()
    if title in GROUPS and (group := bar.get_by_role("button", name=GROUPS[title])).count():
        group.click()
    page.locator("header a, [data-testid=stTopNavPopover] a").filter(has_text=title, visible=True).click()
    expect(page).to_have_title(f"{title} · whyrec")
