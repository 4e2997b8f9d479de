"""Timing work, and metering its energy with codecarbon's offline tracker."""

import logging
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any

from filelock import FileLock

from whyrec.devices import gpu_index, synchronise
from whyrec.metering.bills import Bill, Cost, Hardware, Reading, Source, Sources, TrainingCost
from whyrec.metering.memory import PeakMemory
from whyrec.storage.home import folder

TICK = 0.5
_GLANCES = 10
_COUNTERS = ("rapl", "power gadget", "emi", "applesilicon", "powermetrics")
log = logging.getLogger(__name__)


def offline_tracker(device: str = "cpu") -> Any:
    from codecarbon import OfflineEmissionsTracker

    # It logs before it reads `log_level`.
    logging.getLogger("codecarbon").setLevel(logging.CRITICAL)
    # The country only prices codecarbon's own CO2 figure, which is not used. The other arguments stop a
    # user's .codecarbon.config from turning on anything that writes a file or uses the network.
    return OfflineEmissionsTracker(
        country_iso_code="FRA",
        gpu_ids=[gpu_index()] if device == "cuda" else None,
        output_methods=[],
        emissions_endpoint=None,
        live_output_file=None,
        electricitymaps_api_token=None,
        use_national_grid_eso_api=False,
        allow_multiple_runs=True,
        log_level="critical",
    )


_tracker = cache(offline_tracker)


def machine_lock() -> FileLock:
    """Held around metered work. The meter reads the whole machine, so two at once would each pay for both."""
    return FileLock(folder() / "training.lock")


@dataclass
class _Account:
    """`seconds` are those of its finished blocks. The other two stand as they did at the latest reading."""

    seconds: float = 0.0
    read_seconds: float = 0.0
    read_kwh: float = 0.0


class Meter:
    """Keeps seconds and kWh for each account, counting only the time spent inside `charging`.

    Energy is read every half second, and shared among the accounts by their time in that interval. `watts`
    is the whole machine's mean over the latest interval. A meter that fails never fails the work: its energy
    is then None.
    """

    def __init__(self, device: str, on_tick: Callable[[], None] = lambda: None) -> None:
        self.device, self.on_tick = device, on_tick
        self.hardware, self.sources = Hardware(), Sources()
        self.watts: float | None = None
        self._accounts: dict[str, _Account] = defaultdict(_Account)
        self._open_account: str | None = None
        self._opened_at = 0.0
        self._working = True
        self._lock = threading.RLock()
        self._stop = threading.Event()
        self._ticker = threading.Thread(target=self._tick, daemon=True)

    def __enter__(self) -> "Meter":
        self._memory = PeakMemory()
        with self._guard():
            tracker = _tracker(self.device)
            self.hardware = Hardware(**tracker.get_detected_hardware())
            self.sources = _sources(tracker, self.device)
            tracker.start_task()
        self._started_at = self._read_at = time.perf_counter()
        self._ticker.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        self._ticker.join()
        self._read(again=False)

    @contextmanager
    def charging(self, account: str) -> Iterator[None]:
        with self._lock:
            charged = self._accounts[account]
            self._open_account, self._opened_at = account, time.perf_counter()
        try:
            yield
            synchronise(self.device)
        finally:
            self._glance()
            with self._lock:
                charged.seconds = self.seconds(account)
                self._open_account = None

    def seconds(self, account: str) -> float:
        """Up to this moment."""
        with self._lock:
            running = time.perf_counter() - self._opened_at if account == self._open_account else 0
            return self._accounts[account].seconds + running

    def cost(self, account: str) -> Cost:
        """At the latest reading."""
        with self._lock:
            charged = self._accounts[account]
            return Cost(seconds=charged.read_seconds, kwh=charged.read_kwh if self._working else None)

    def reading(self, account: str, scale: float = 1.0) -> Reading:
        """An account's cost times `scale`, with where the work ran."""
        cost = self.cost(account)
        kwh = None if cost.kwh is None else cost.kwh * scale
        return Reading(
            seconds=cost.seconds * scale,
            kwh=kwh,
            device=self.device,
            energy=self.sources,
            hardware=self.hardware,
        )

    def bill(self, overlapped: bool) -> Bill:
        return Bill(
            device=self.device,
            energy=self.sources,
            hardware=self.hardware,
            overlapped=overlapped,
            cost=TrainingCost(**dict(self.cost("training")), peak_bytes=self._memory.bytes),
            feature_cost=self.cost("features"),
            test_cost=self.cost("testing"),
            elapsed=self._read_at - self._started_at,
        )

    def _glance(self) -> None:
        if self._open_account in ("training", "features"):
            self._memory.sample()

    def _tick(self) -> None:
        while not self._stop.wait(TICK / _GLANCES):
            self._glance()
            if time.perf_counter() >= self._read_at + TICK:
                self._read(again=True)
                self.on_tick()

    def _read(self, again: bool) -> None:
        kwh = self._energy_since_last_reading(again)
        with self._lock:
            now = time.perf_counter()
            interval = now - self._read_at
            for name, account in self._accounts.items():
                seconds = self.seconds(name)
                account.read_kwh += kwh * (seconds - account.read_seconds) / interval
                account.read_seconds = seconds
            self.watts = 3.6e6 * kwh / interval if self._working else None
            self._read_at = now

    def _energy_since_last_reading(self, again: bool) -> float:
        kwh = 0.0
        if self._working:
            with self._guard():
                tracker = _tracker(self.device)
                task = tracker.stop_task()
                kwh = float(task.energy_consumed)
                if self.device == "cpu":
                    # An idle GPU draws more than many a processor, and is no part of this work.
                    kwh -= float(task.gpu_energy)
                # codecarbon keeps every task, which would grow without end in a long-lived worker.
                tracker._tasks.clear()
                if again:
                    tracker.start_task()
        return kwh

    @contextmanager
    def _guard(self) -> Iterator[None]:
        try:
            yield
        except Exception:
            log.warning("The energy meter failed, so this run's energy is not measured.", exc_info=True)
            self._working = False
            self.sources = Sources()


def _sources(tracker: Any, device: str) -> Sources:
    # codecarbon has no public way to ask how it reads each part.
    parts = " ".join(tracker._conf["hardware"]).lower()
    cpu: Source = "measured" if any(counter in parts for counter in _COUNTERS) else "estimated"
    gpu: Source = "measured" if "gpu" in parts else "not measured"
    return Sources(cpu=cpu, gpu=gpu if device == "cuda" else "unused", memory="estimated")
