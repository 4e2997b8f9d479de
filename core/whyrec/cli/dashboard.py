"""The commands that show whyrec to other people: dashboard, report and prepare."""

import os
import subprocess
import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import whyrec
from whyrec.cli.options import Country, Device
from whyrec.cli.terminal import progress_bar, show
from whyrec.store.files import IS_WINDOWS, READ_ONLY_VARIABLE
from whyrec.store.paths import BUNDLE, home


def dashboard(
    port: Annotated[int | None, Option(help="By default 8501, or the next free one.")] = None,
    address: Annotated[str, Option(help="The interface to listen on. There is no login.")] = "127.0.0.1",
    allow_host: Annotated[
        list[str] | None, Option(metavar="NAME", help="Another name by which browsers reach this machine.")
    ] = None,
    read_only: Annotated[bool, Option("--read-only", help="Nothing is saved, trained or deleted.")] = False,
) -> None:
    """Start the dashboard."""
    home()
    if read_only:
        os.environ[READ_ONLY_VARIABLE] = "1"
    options = ["--server.address", address]
    if port:
        options += ["--server.port", str(port)]
    for name in allow_host or ():
        options += ["--server.allowedHosts", name]
    script = str(BUNDLE / "app" / "main.py")
    command = [sys.executable, "-P", "-m", "streamlit", "run", script, *options]
    if IS_WINDOWS:
        # There, exec leaves the server running behind a new prompt, and splits paths at their spaces.
        sys.exit(subprocess.call(command))
    os.execv(sys.executable, command)


def report(
    output: Annotated[Path, Argument(help="The HTML file to write.")] = Path("whyrec-report.html"),
    photos: Annotated[str | None, Option(metavar="DATASET", help="Cover this photo dataset.")] = None,
    purchases: Annotated[str | None, Option(metavar="DATASET", help="Cover this purchase dataset.")] = None,
    user: Annotated[str | None, Option(help="Whom to rank photos for.")] = None,
    item: Annotated[str | None, Option(help="Whose photos to rank.")] = None,
    customer: Annotated[str | None, Option(help="Whose recommendations to explain.")] = None,
    country: Country = "World average",
    device: Device = "auto",
) -> None:
    """Write one HTML file that opens offline. With no dataset named, it covers the built-in ones."""
    options: dict[str, Any] = {"user": user, "item": item, "customer": customer, "country": country}
    with progress_bar() as progress:
        path = whyrec.report(output, photos, purchases, device=device, progress=progress, **options)
    show({"report": path}, False)


def prepare(
    datasets: Annotated[list[str] | None, Argument(help="By default, every dataset.")] = None,
    device: Device = "auto",
) -> None:
    """Train and download all that a demo needs, so that it then runs offline and read-only."""
    names = datasets or [info.name for info in whyrec.list_datasets()]
    with progress_bar() as progress:
        whyrec.prepare(names, device, progress)
    show({"ready": ", ".join(names)}, False)
