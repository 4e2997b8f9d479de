"""What a cluster's worker is asked: which machine it is on, which whyrec it runs, and what energy it used."""

import socket
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from whyrec.data.fingerprint import fingerprint
from whyrec.metering.meter import Meter
from whyrec.metering.usage import Measurement

# Linux draws it at each start. Containers share their host's, whatever names they are given.
_BOOT_ID = Path("/proc/sys/kernel/random/boot_id")
_PACKAGE = Path(__file__).resolve().parents[1]

# On a worker that meters its host: the meter and what stops it, by the client that asked.
_running: dict[str, tuple[Meter, ExitStack]] = {}


@dataclass(frozen=True)
class Identity:
    """Which machine a process is on, and which whyrec it runs.

    `code` is a hash of whyrec's source, because two checkouts may differ under one version number.
    """

    name: str
    machine: str
    code: str


@cache
def identity() -> Identity:
    name = socket.gethostname()
    machine = _BOOT_ID.read_text("ascii") if _BOOT_ID.exists() else name
    # A wheel also holds the dashboard, and git on Windows changes line endings.
    names = sorted(path.relative_to(_PACKAGE).as_posix() for path in _PACKAGE.rglob("*.py"))
    sources = ((_PACKAGE / name).read_text("utf-8") for name in names if not name.startswith("bundled/"))
    return Identity(name, machine, fingerprint(*(source.encode() for source in sources)))


def start_meter(client: str) -> None:
    """Start metering this host for a client. Any earlier client's energy is then not measured."""
    for earlier in list(_running):
        stop_meter(earlier)
    stack = ExitStack()
    meter = stack.enter_context(Meter("cpu"))
    stack.enter_context(meter.charging("training"))
    _running[client] = meter, stack


def stop_meter(client: str) -> Measurement | None:
    """Stop metering this host, and return what it used, or None if another client took the meter."""
    if client not in _running:
        return None
    meter, stack = _running.pop(client)
    stack.close()
    return meter.reading("training")
