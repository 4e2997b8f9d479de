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

from tests.support.browser import ROOT, chromium, serving, visit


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

    where = [tools / "python", "-c", "import whyrec.storage.home as home; print(home.BUNDLE)"]
    assert subprocess.check_output(where, text=True, **outside).startswith(str(packages))
    subprocess.run([tools / "whyrec", "train", "restaurants", "taste"], check=True, **outside)
    with serving([tools / "whyrec", "dashboard", "--port"], **outside) as address, chromium() as browser:
        page = browser.new_page()
        page.set_default_timeout(180_000)
        page.goto(address)
        visit(page, "Photos")
        page.wait_for_selector(".st-key-ranking img")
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
