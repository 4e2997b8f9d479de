"""Timing work, and metering its energy with codecarbon's offline tracker."""

import logging
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from filelock import FileLock

from whyrec.devices import synchronise
from whyrec.metering.background_load import OtherLoad
from whyrec.metering.memory import PeakMemory
from whyrec.metering.tracker import MeterSettings, Tracker
from whyrec.metering.usage import (
    Assumptions,
    Cost,
    EnergyUsage,
    Hardware,
    Measurement,
    Provenance,
    Sources,
    TrainingCost,
)
from whyrec.store.paths import folder

TICK = 0.5
_GLANCES = 10
# The accounts that make up a model's cost.
COUNTED = ("features", "training")
log = logging.getLogger(__name__)


def training_lock() -> FileLock:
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
        self._settings = MeterSettings.from_environment()
        self._assumptions: tuple[Assumptions, ...] = ()
        self._other_cores: float | None = None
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
            self._tracker = tracker = Tracker(self.device, self._settings)
            self.hardware, self.sources = tracker.hardware, tracker.sources
            self._assumptions = (tracker.assumptions,)
            tracker.start()
        self._load = OtherLoad()
        self._started_at = self._read_at = time.perf_counter()
        self._ticker.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        self._ticker.join()
        self._read(again=False)
        self._other_cores = self._load.cores()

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

    def seconds(self, *accounts: str) -> float:
        """Up to this moment."""
        with self._lock:
            running = time.perf_counter() - self._opened_at if self._open_account in accounts else 0
            return sum(self._accounts[account].seconds for account in accounts) + running

    def cost(self, *accounts: str) -> Cost:
        """At the latest reading."""
        with self._lock:
            charged = [self._accounts[account] for account in accounts]
            kwh = sum(account.read_kwh for account in charged) if self._working else None
            return Cost(seconds=sum(account.read_seconds for account in charged), kwh=kwh)

    @property
    def provenance(self) -> Provenance:
        return Provenance(
            device=self.device,
            energy=self.sources,
            hardware=self.hardware,
            assumptions=self._assumptions,
            other_cores=self._other_cores,
        )

    def reading(self, account: str, scale: float = 1.0) -> Measurement:
        """An account's cost times `scale`, with where the work ran."""
        cost = self.cost(account)
        kwh = None if cost.kwh is None else cost.kwh * scale
        return Measurement(seconds=cost.seconds * scale, kwh=kwh, **dict(self.provenance))

    def usage(self, overlapped: bool) -> EnergyUsage:
        return EnergyUsage(
            **dict(self.provenance.changed(overlapped=overlapped)),
            cost=TrainingCost(**dict(self.cost(*COUNTED)), peak_bytes=self._memory.bytes),
            feature_cost=self.cost("features"),
            counts_features=True,
            test_cost=self.cost("testing"),
            elapsed=self._read_at - self._started_at,
        )

    def _glance(self) -> None:
        if self._open_account in COUNTED:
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
                kwh = self._tracker.stop()
                if again:
                    self._tracker.start()
        return kwh

    @contextmanager
    def _guard(self) -> Iterator[None]:
        try:
            yield
        except Exception:
            log.warning("The energy meter failed, so this run's energy is not measured.", exc_info=True)
            self._working = False
            self.sources, self._assumptions = Sources(), ()
