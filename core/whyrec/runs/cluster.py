"""Spreading work over a Dask cluster. Data travels with the work, so no machine needs to share a disk."""

import socket
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, TypeVar

from whyrec.errors import SettingError
from whyrec.metering.bills import Bill, Reading, Sources
from whyrec.metering.meter import Meter
from whyrec.tsetlin.machine import spread_over

Piece = TypeVar("Piece")
Result = TypeVar("Result")

# On a worker that meters its host: the meter, and what stops it.
_running: list[tuple[Meter, ExitStack]] = []


def host_name() -> str:
    return socket.gethostname()


def _start_meter() -> None:
    _stop_meter()
    stack = ExitStack()
    meter = stack.enter_context(Meter("cpu"))
    stack.enter_context(meter.charging("training"))
    _running.append((meter, stack))


def _stop_meter() -> Reading | None:
    if not _running:
        return None
    meter, stack = _running.pop()
    stack.close()
    return meter.reading("training")


class Cluster:
    def __init__(self, client: Any) -> None:
        self.client = client
        self.hosts: dict[str, list[str]] = {}
        for worker, host in sorted(client.run(host_name).items()):
            self.hosts.setdefault(host, []).append(worker)
        if not self.hosts:
            raise SettingError(f"The scheduler at {client.scheduler.address} has no workers. Start some.")
        self._readings: list[Reading | None] = []

    @property
    def size(self) -> int:
        return sum(map(len, self.hosts.values()))

    def map(
        self, work: Callable[[Piece], Result], pieces: Sequence[Piece], one_per_host: bool = False
    ) -> Iterator[tuple[int, Result]]:
        """(index, result) for each piece as it ends. The pieces of a worker that dies go to the others."""
        from distributed import as_completed

        # The scheduler keeps what a task is given, but not what is scattered, when a worker dies.
        shared = self.client.submit(_Held, _Held(work), pure=False)
        firsts = [workers[0] for workers in self.hosts.values()]
        where = {"workers": firsts, "allow_other_workers": True} if one_per_host else {}
        futures = {
            self.client.submit(_apply, shared, _Held(piece), pure=False, **where): index
            for index, piece in enumerate(pieces)
        }
        try:
            for future in as_completed(list(futures), loop=self.client.loop):
                yield futures[future], future.result()
                del futures[future]
        finally:
            self.client.cancel([shared, *futures])

    @contextmanager
    def training_banks(self) -> Iterator[None]:
        """Within it, Tsetlin machines train their banks on the cluster, and one worker meters each host.

        This host has the run's own meter already.
        """
        meters = [workers[0] for host, workers in self.hosts.items() if host != host_name()]
        if meters:
            self.client.run(_start_meter, workers=meters)
        try:
            with spread_over(self):
                yield
        finally:
            alive = [worker for worker in meters if worker in self.client.nthreads()]
            read = self.client.run(_stop_meter, workers=alive) if alive else {}
            self._readings = [read.get(worker) for worker in meters]

    def with_other_hosts(self, bill: Bill) -> Bill:
        """The bill, plus all that each other host used during the run. A lost meter voids the sum."""
        kwh, sources = bill.cost.kwh, bill.energy
        for reading in self._readings:
            if kwh is None or reading is None or reading.kwh is None:
                kwh, sources = None, Sources()
                break
            kwh += reading.kwh
            if reading.energy.cpu != "measured":
                sources = sources.changed(cpu=reading.energy.cpu)
        hardware = bill.hardware.changed(workers=self.size, hosts=1 + len(self._readings))
        return bill.changed(cost=bill.cost.changed(kwh=kwh), energy=sources, hardware=hardware)


class _Held:
    """Hides a value from Dask, which would look through a list or a function for tasks of its own."""

    def __init__(self, value: Any) -> None:
        self.value: Any = value.value if isinstance(value, _Held) else value


def _apply(work: _Held, piece: _Held) -> Any:
    return work.value(piece.value)


@contextmanager
def connect(scheduler: str) -> Iterator[Cluster]:
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise SettingError("A cluster needs the dask extra: pip install '.[dask]' in the checkout.") from None
    try:
        client = Client(scheduler, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise SettingError(f"No Dask scheduler answers at {scheduler!r}. Check the address.") from error
    with client:
        try:
            yield Cluster(client)
        except KilledWorker as error:
            raise SettingError("Workers keep dying on one task, perhaps out of memory.") from error
