"""The meter, which charges time and energy to the parts of a piece of work."""

import logging
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from whyrec.devices import synchronise
from whyrec.metering import usage
from whyrec.metering.sensors import BackgroundLoad, EnergySensor, MeterSettings, PeakMemory

TICK_SECONDS = 0.5
_MEMORY_SAMPLES_PER_TICK = 10
# The accounts that make up a model's cost. Imports, compilation and evaluation are no part of it.
COST_ACCOUNTS = ("features", "training")
log = logging.getLogger(__name__)


@dataclass
class _Account:
    """The time and energy charged to one part of the work.

    `seconds` are those of its finished blocks. The other two fields stand as they did at the latest reading.
    """

    seconds: float = 0.0
    read_seconds: float = 0.0
    read_kwh: float = 0.0


class Meter:
    """A context manager that keeps seconds and kWh for named accounts, such as "training".

    Only time inside `charging` counts. Energy is read every half second, and shared among the accounts by
    their time in that interval. `watts` is the whole machine's mean over the latest interval. A meter that
    fails never fails the work: its energy is then None. One that is never entered keeps time alone.
    """

    def __init__(self, device: str, on_tick: Callable[[], None] = lambda: None) -> None:
        self.device, self.on_tick = device, on_tick
        self.hardware, self.sources = usage.Hardware(), usage.Sources()
        self._settings = MeterSettings.from_environment()
        self._assumptions: tuple[usage.Assumptions, ...] = ()
        self._other_cores: float | None = None
        self.watts: float | None = None
        self._accounts: dict[str, _Account] = defaultdict(_Account)
        self._open_account: str | None = None
        self._opened_at = 0.0
        self._working = True
        self._memory = PeakMemory()
        self._lock = threading.RLock()
        self._stop = threading.Event()
        self._ticker = threading.Thread(target=self._tick, daemon=True)

    def __enter__(self) -> "Meter":
        self._memory = PeakMemory()
        with self._surviving_failure():
            self._sensor = sensor = EnergySensor(self.device, self._settings)
            self.hardware, self.sources = sensor.hardware, sensor.sources
            self._assumptions = (sensor.assumptions,)
            sensor.start()
        self._load = BackgroundLoad()
        self._started_at = self._read_at = time.perf_counter()
        self._ticker.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        self._ticker.join()
        self._take_reading(again=False)
        self._other_cores = self._load.cores()

    @contextmanager
    def charging(self, account: str) -> Iterator[None]:
        """Charge the time and energy of a `with` block to an account."""
        with self._lock:
            charged = self._accounts[account]
            self._open_account, self._opened_at = account, time.perf_counter()
        try:
            yield
            synchronise(self.device)
        finally:
            self._sample_memory()
            with self._lock:
                charged.seconds = self.seconds(account)
                self._open_account = None

    def seconds(self, *accounts: str) -> float:
        """Return the seconds charged to these accounts, up to this moment."""
        with self._lock:
            running = time.perf_counter() - self._opened_at if self._open_account in accounts else 0
            return sum(self._accounts[account].seconds for account in accounts) + running

    def cost(self, *accounts: str) -> usage.Cost:
        """Return the seconds and kWh charged to these accounts, as of the latest energy reading."""
        with self._lock:
            charged = [self._accounts[account] for account in accounts]
            kwh = sum(account.read_kwh for account in charged) if self._working else None
            return usage.Cost(seconds=sum(account.read_seconds for account in charged), kwh=kwh)

    @property
    def provenance(self) -> usage.Provenance:
        return usage.Provenance(
            device=self.device,
            energy=self.sources,
            hardware=self.hardware,
            assumptions=self._assumptions,
            other_cores=self._other_cores,
        )

    def reading(self, account: str, scale: float = 1.0) -> usage.Measurement:
        """Return an account's cost times `scale`, with where the work ran."""
        cost = self.cost(account)
        kwh = None if cost.kwh is None else cost.kwh * scale
        return usage.Measurement(seconds=cost.seconds * scale, kwh=kwh, **dict(self.provenance))

    def usage(self, overlapped: bool) -> usage.EnergyUsage:
        """Return all that a training run cost. `overlapped` says that other whyrec work ran beside it."""
        return usage.EnergyUsage(
            **dict(self.provenance.changed(overlapped=overlapped)),
            cost=usage.TrainingCost(**dict(self.cost(*COST_ACCOUNTS)), peak_bytes=self._memory.bytes),
            feature_cost=self.cost("features"),
            counts_features=True,
            test_cost=self.cost("testing"),
            elapsed=self._read_at - self._started_at,
        )

    def _sample_memory(self) -> None:
        if self._open_account in COST_ACCOUNTS:
            self._memory.sample()

    def _tick(self) -> None:
        """Sample memory and read energy at intervals, on a thread, until the meter stops."""
        while not self._stop.wait(TICK_SECONDS / _MEMORY_SAMPLES_PER_TICK):
            self._sample_memory()
            if time.perf_counter() >= self._read_at + TICK_SECONDS:
                self._take_reading(again=True)
                self.on_tick()

    def _take_reading(self, again: bool) -> None:
        """Read the energy, and share it among the accounts. With `again`, start the next interval."""
        kwh = 0.0
        if self._working:
            with self._surviving_failure():
                kwh = self._sensor.stop()
                self.sources = self._sensor.sources
                if again:
                    self._sensor.start()
        with self._lock:
            now = time.perf_counter()
            interval = now - self._read_at
            for name, account in self._accounts.items():
                seconds = self.seconds(name)
                account.read_kwh += kwh * (seconds - account.read_seconds) / interval
                account.read_seconds = seconds
            self.watts = 3.6e6 * kwh / interval if self._working else None
            self._read_at = now

    @contextmanager
    def _surviving_failure(self) -> Iterator[None]:
        """Log any error from the energy sensor, and carry on with energy marked as not measured."""
        try:
            yield
        except Exception:
            log.warning("The energy meter failed, so this run's energy is not measured.", exc_info=True)
            self._working = False
            self.sources, self._assumptions = usage.Sources(), ()
