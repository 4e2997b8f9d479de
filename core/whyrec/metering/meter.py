"""Timing work, and metering its energy with codecarbon's offline tracker."""

import logging
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from whyrec.devices import gpu_index, synchronise
from whyrec.metering.memory import PeakMemory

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


class Meter:
    """Keeps seconds and kWh for each account, counting only the time spent inside `charging`.

    Energy is read every half second, and shared among the accounts by their time in that interval. `watts`
    is the whole machine's mean over the latest interval. A meter that fails never fails the work: its energy
    is then None.
    """

    def __init__(self, device: str, on_tick: Callable[[], None] = lambda: None) -> None:
        self.device, self.on_tick = device, on_tick
        self.hardware: dict[str, Any] = {}
        self.sources = dict.fromkeys(("cpu", "gpu", "memory"), "not measured")
        self.watts: float | None = None
        self._seconds: dict[str, float] = defaultdict(float)
        self._settled: dict[str, tuple[float, float]] = defaultdict(lambda: (0.0, 0.0))
        self._open: tuple[str, float] | None = None
        self._working = True
        self._lock = threading.RLock()
        self._stop = threading.Event()
        self._ticker = threading.Thread(target=self._tick, daemon=True)

    def __enter__(self) -> "Meter":
        self._memory = PeakMemory()
        with self._guard():
            self.hardware = _tracker(self.device).get_detected_hardware()
            # codecarbon has no public way to ask how it reads each part.
            parts = " ".join(_tracker(self.device)._conf["hardware"]).lower()
            gpu = "measured" if "gpu" in parts else "not measured"
            self.sources = {
                "cpu": "measured" if any(counter in parts for counter in _COUNTERS) else "estimated",
                "gpu": gpu if self.device == "cuda" else "unused",
                "memory": "estimated",
            }
            _tracker(self.device).start_task()
        self._since = time.perf_counter()
        self._ticker.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        self._ticker.join()
        self._read(again=False)

    @contextmanager
    def charging(self, account: str) -> Iterator[None]:
        with self._lock:
            self._open = account, time.perf_counter()
        try:
            yield
            synchronise(self.device)
        finally:
            self._glance()
            with self._lock:
                self._seconds[account], self._open = self.seconds(account), None

    def seconds(self, account: str) -> float:
        with self._lock:
            running = time.perf_counter() - self._open[1] if self._open and self._open[0] == account else 0
            return self._seconds[account] + running

    def reading(self, account: str) -> tuple[float, float | None]:
        """The account's seconds and kWh at the latest reading."""
        seconds, kwh = self._settled[account]
        return seconds, kwh if self._working else None

    def cost(self, account: str) -> dict[str, Any]:
        return dict(zip(("seconds", "kwh"), self.reading(account)))

    def provenance(self) -> dict[str, Any]:
        """Where the work ran, and which of its energy was measured."""
        return {"device": self.device, "energy": self.sources, "hardware": self.hardware}

    def bill(self) -> dict[str, Any]:
        """What a run's manifest records of its cost."""
        return self.provenance() | {
            "cost": self.cost("training") | {"peak_bytes": self._memory.bytes},
            "feature_cost": self.cost("features"),
            "test_cost": self.cost("testing"),
        }

    def _glance(self) -> None:
        if (current := self._open) and current[0] in ("training", "features"):
            self._memory.sample()

    def _tick(self) -> None:
        while not self._stop.wait(TICK / _GLANCES):
            self._glance()
            if time.perf_counter() >= self._since + TICK:
                self._read(again=True)
                self.on_tick()

    def _read(self, again: bool) -> None:
        kwh = 0.0
        if self._working:
            with self._guard():
                task = _tracker(self.device).stop_task()
                kwh = float(task.energy_consumed)
                if self.device == "cpu":
                    # An idle GPU draws more than many a processor, and is no part of this work.
                    kwh -= float(task.gpu_energy)
                # codecarbon keeps every task, which would grow without end in a long-lived worker.
                _tracker(self.device)._tasks.clear()
                if again:
                    _tracker(self.device).start_task()
        with self._lock:
            now = time.perf_counter()
            for account in {*self._seconds, *(self._open or ())[:1]}:
                seconds, (before, total) = self.seconds(account), self._settled[account]
                self._settled[account] = seconds, total + kwh * (seconds - before) / (now - self._since)
            self.watts = 3.6e6 * kwh / (now - self._since) if self._working else None
            self._since = now

    @contextmanager
    def _guard(self) -> Iterator[None]:
        try:
            yield
        except Exception:
            log.warning("The energy meter failed, so this run's energy is not measured.", exc_info=True)
            self._working = False
            self.sources = dict.fromkeys(self.sources, "not measured")
