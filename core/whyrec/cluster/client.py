"""Spreading work over a Dask cluster. Data travels with the work, so no machine needs to share a disk."""

import logging
import pickle
import queue
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import Any, TypeVar

from whyrec.cluster import hosts
from whyrec.cluster.hosts import Identity
from whyrec.errors import SettingError
from whyrec.metering.usage import EnergyUsage, Measurement, Sources
from whyrec.tsetlin.machine import train_on_cluster

Piece = TypeVar("Piece")
Result = TypeVar("Result")

# Dask waits for ever for a worker. This is long enough for a nanny to restart one.
WORKERLESS_SECONDS = 60.0
_SAME_WHYREC = "Install this whyrec on every machine, with pip install '.[dask]', and restart the workers."
log = logging.getLogger("whyrec")


class Cluster:
    """A connection to a Dask cluster. `hosts` has the addresses of each machine's workers, as on connecting.

    Containers that share a Linux machine are metered once. Two virtual machines on one host cannot be
    told from two hosts.
    """

    def __init__(self, client: Any) -> None:
        self.client, self.here = client, hosts.identity()
        self.hosts: dict[str, list[str]] = {}
        names = {self.here.machine: {self.here.name}}
        for worker, found in sorted(self._identities().items()):
            self.hosts.setdefault(found.machine, []).append(worker)
            names.setdefault(found.machine, set()).add(found.name)
        if not self.hosts:
            raise SettingError(f"The scheduler at {client.scheduler.address} has no workers. Start some.")
        for shared in (sorted(each) for each in names.values() if len(each) > 1):
            log.warning("Hosts %s share one machine, so its energy is counted once.", " and ".join(shared))
        self._used: set[str] = set()
        self._readings: dict[str, Measurement | None] = {}
        self._worker_cores: dict[str, float] = {}

    def _identities(self) -> dict[str, Identity]:
        """Ask each worker which machine and which whyrec it runs, and raise if that is another whyrec."""

        # A function that is defined here travels whole, so it also runs where whyrec is missing.
        def ask() -> Any:
            from whyrec.cluster.hosts import identity

            return identity()

        answers = self.client.run(ask, on_error="return")
        for worker, answer in answers.items():
            if isinstance(answer, Exception):
                raise SettingError(f"The worker at {worker} cannot run whyrec ({answer}). {_SAME_WHYREC}")
            if answer.code != self.here.code:
                raise SettingError(f"The worker at {worker} runs another whyrec. {_SAME_WHYREC}")
        return answers

    @property
    def size(self) -> int:
        """The number of workers."""
        return sum(map(len, self.hosts.values()))

    def map(
        self, work: Callable[[Piece], Result], pieces: Sequence[Piece], one_per_host: bool = False
    ) -> Iterator[tuple[int, Result]]:
        """Yield (index, result) for each piece as it ends. A dead worker's pieces go to the others."""
        import cloudpickle

        # The scheduler keeps what a task is given, but not what is scattered, when a worker dies.
        shared = self.client.submit(_PickledWork, cloudpickle.dumps(work), pure=False)
        firsts = [workers[0] for workers in self.hosts.values()]
        where = {"workers": firsts, "allow_other_workers": True} if one_per_host else {}
        futures = {
            self.client.submit(_apply, shared, _OpaqueValue(piece), pure=False, **where): index
            for index, piece in enumerate(pieces)
        }
        ended: queue.SimpleQueue[Any] = queue.SimpleQueue()
        for future in futures:
            future.add_done_callback(ended.put)
        try:
            while futures:
                future = self._next_ended(ended)
                if future.status == "error":
                    # The cause may be a worker that has joined since they were checked.
                    self._identities()
                worker, result = future.result()
                if worker.code != self.here.code:
                    raise SettingError(f"A worker on {worker.name} runs another whyrec. {_SAME_WHYREC}")
                self._used.add(worker.machine)
                yield futures.pop(future), result
        finally:
            self.client.cancel([shared, *futures])

    def in_order(self, work: Callable[[Piece], Result], pieces: Sequence[Piece]) -> Iterator[Result]:
        """Yield each piece's result, as soon as all before it have ended."""
        early, due = {}, 0
        for index, result in self.map(work, pieces):
            early[index] = result
            while due in early:
                yield early.pop(due)
                due += 1

    def _next_ended(self, ended: "queue.SimpleQueue[Any]") -> Any:
        """Wait for the next task to end, and raise if the cluster has had no worker for too long."""
        staffed = time.monotonic()
        while time.monotonic() <= staffed + WORKERLESS_SECONDS:
            with suppress(queue.Empty):
                return ended.get(timeout=WORKERLESS_SECONDS / 20)
            if self.client.nthreads():
                staffed = time.monotonic()
        raise SettingError("Every worker has left the cluster. Start some, and try again.")

    def _run_on(
        self, workers: Sequence[str], function: Callable[..., Any], *arguments: Any
    ) -> dict[str, Any]:
        """Run a function on those of some workers that are still there, and return each one's answer."""
        present = self.client.nthreads()
        alive = [worker for worker in workers if worker in present]
        return self.client.run(function, *arguments, workers=alive, on_error="ignore") if alive else {}

    @contextmanager
    def training_banks(self) -> Iterator[None]:
        """Within the block, train Tsetlin banks on the cluster, and meter each other host."""
        meters = {host: workers[0] for host, workers in self.hosts.items() if host != self.here.machine}
        # A meter takes every process but its own for a stranger, and these are none.
        helpers = {
            host: [one for one in workers if one != meters.get(host)] for host, workers in self.hosts.items()
        }
        self._run_on(list(meters.values()), hosts.start_meter, self.client.id)
        before = {host: self._run_on(workers, time.process_time) for host, workers in helpers.items()}
        began = time.perf_counter()
        try:
            with train_on_cluster(self):
                yield
        finally:
            seconds = time.perf_counter() - began
            for host, workers in helpers.items():
                after = self._run_on(workers, time.process_time)
                worked = sum(after[worker] - before[host][worker] for worker in after.keys() & before[host])
                self._worker_cores[host] = worked / seconds
            read = self._run_on(list(meters.values()), hosts.stop_meter, self.client.id)
            self._readings = {host: read.get(worker) for host, worker in meters.items()}

    def with_other_hosts(self, usage: EnergyUsage) -> EnergyUsage:
        """Add to a run's usage all that each other host used during it.

        A host whose meter was lost voids the sum, and so does one that joined too late to have one.
        """
        others = dict.fromkeys(self._used - {self.here.machine}) | self._readings
        readings = [reading for reading in others.values() if reading and reading.kwh is not None]
        kwh, sources = None, Sources()
        if usage.cost.kwh is not None and len(readings) == len(others):
            kwh = usage.cost.kwh + sum(reading.kwh or 0 for reading in readings)
            is_estimate = any(reading.energy.cpu != "measured" for reading in readings)
            sources = usage.energy.changed(cpu="estimated") if is_estimate else usage.energy
        loads = [
            (record.other_cores or 0) - self._worker_cores.get(host, 0)
            for host, record in {self.here.machine: usage, **others}.items()
            if record
        ]
        return usage.changed(
            cost=usage.cost.changed(kwh=kwh),
            energy=sources,
            hardware=usage.hardware.changed(workers=self.size, hosts=1 + len(others)),
            assumptions=sum((reading.assumptions for reading in readings), usage.assumptions),
            other_cores=max(0.0, *loads),
        )


class _OpaqueValue:
    """Hides a value from Dask, which would look through a list or a function for tasks of its own."""

    def __init__(self, value: Any) -> None:
        self.value = value


class _PickledWork:
    """Work that each worker opens once. It travels on as it was sent, whatever it has cached since.

    Dask would try for ever to pass on something that can no longer be pickled.
    """

    def __init__(self, content: bytes) -> None:
        self.content = content

    def __reduce__(self) -> tuple[type["_PickledWork"], tuple[bytes]]:
        return _PickledWork, (self.content,)

    @cached_property
    def work(self) -> Callable[[Any], Any]:
        return pickle.loads(self.content)


def _apply(sealed: _PickledWork, piece: _OpaqueValue) -> tuple[Identity, Any]:
    return hosts.identity(), sealed.work(piece.value)


@contextmanager
def connect(scheduler: str) -> Iterator[Cluster]:
    """Connect to the Dask scheduler at an address, for the length of the block."""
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
