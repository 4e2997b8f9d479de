"""Install whyrec outside the checkout, from a wheel and from a git URL, then train and open the dashboard.

    python -m tools.check_wheel [--fresh]

Each new environment borrows this one's dependencies, which take gigabytes. --fresh installs them as well.
"""

import os
import subprocess
import sys
import sysconfig
import tempfile
import venv
import zipfile
from pathlib import Path
from typing import Any

import pandas as pd

from tests.support import samples
from tests.support.browser import ROOT, chromium, serving, visit


def follow_the_weekly_routine(tools: Path, **outside: Any) -> None:
    """Every command of its page in the docs, on a small shop."""
    sales, items, _ = samples.shop_tables()
    sales["date"] += pd.Timestamp.today().normalize() - sales["date"].max()
    items["category"] = ["tobacco", *(f"shelf {number % 7}" for number in items.index[1:])]
    is_late = sales["date"] > sales["date"].max() - pd.Timedelta(days=7)
    files = {"sales": sales[~is_late], "week": sales[is_late], "products": items}
    for name, table in (files | {"stock": items[["item"]].assign(stock=1)}).items():
        table.to_csv(outside["cwd"] / f"{name}.csv", index=False)
    for line in (ROOT / "docs" / "weekly-lists.md").read_text("utf-8").splitlines():
        if line.startswith("whyrec "):
            words = line.partition(" > ")[0].split()[1:]
            subprocess.run([tools / "whyrec", *words], check=True, stdout=subprocess.DEVNULL, **outside)
    assert len(pd.read_csv(outside["cwd"] / "emails.csv")) == sales["customer"].nunique()


def check(requirement: str, folder: Path, fresh: bool) -> None:
    venv.create(folder / "venv", with_pip=True)
    tools, packages = folder / "venv" / "bin", next(folder.glob("venv/lib/*/site-packages"))
    environment = os.environ | {"WHYREC_HOME": str(folder / "store"), "PYTHONPATH": ""}
    outside = {"cwd": folder, "env": environment}
    options = [] if fresh else ["--no-deps"]
    subprocess.run([tools / "pip", "install", "-q", requirement, *options], check=True, **outside)
    if not fresh:
        # The .pth files in a folder so added are not read, which keeps the checkout out of sight.
        (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))

    where = [tools / "python", "-c", "import whyrec.store.paths as home; print(home.BUNDLE)"]
    assert subprocess.check_output(where, text=True, **outside).startswith(str(packages))
    subprocess.run([tools / "whyrec", "train", "restaurants", "taste"], check=True, **outside)
    if requirement.endswith(".whl"):
        follow_the_weekly_routine(tools, **outside)
    with serving([tools / "whyrec", "dashboard", "--port"], **outside) as address, chromium() as browser:
        page = browser.new_page()
        page.set_default_timeout(180_000)
        page.goto(address)
        visit(page, "Photos")
        page.wait_for_selector(".wr-row img")
    print(f"{requirement} trains and serves.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        root = Path(temporary).resolve()
        subprocess.run(
            [sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", root, ROOT], check=True
        )
        wheel = next(root.glob("*.whl"))
        names = {
            name.split("/")[0] for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name
        }
        assert names == {"whyrec"}, names
        check(str(wheel), root / "wheel", "--fresh" in sys.argv)
        if (ROOT / ".git").exists():
            check(f"git+{ROOT.as_uri()}", root / "git", "--fresh" in sys.argv)
