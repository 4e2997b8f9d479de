"""Submitting a job, and reading its progress and result. Each lane has one worker, started when needed."""

import os
import subprocess
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic

import psutil

from whyrec import jobs
from whyrec.errors import DamagedError, WhyrecError
from whyrec.jobs.job import Job, Result
from whyrec.store import jobs as records
from whyrec.store.files import is_read_only, writing
from whyrec.store.jobs import JobRecord, Lane, State

# A training job of this priority or a later one gives way to any other, and starts again afterwards.
SPARE_TIME = 2

_workers: dict[Path, subprocess.Popen[bytes]] = {}
_spawning = threading.Lock()


@dataclass(frozen=True)
class Status(Generic[Result]):
    """A job as it stood when it was asked after. `result` is None until it is done."""

    job: Job[Result]
    record: JobRecord | None
    result: Result | None = None

    @property
    def id(self) -> str:
        return self.record.id if self.record else self.job.id

    @property
    def state(self) -> State:
        return self.record.state if self.record else "done"

    @property
    def active(self) -> bool:
        return self.state in ("queued", "running")

    @property
    def priority(self) -> int:
        return self.record.priority if self.record else 0

    @property
    def error(self) -> WhyrecError | None:
        return WhyrecError.from_json(self.record.error) if self.record and self.record.error else None

    def events(self) -> list[dict[str, Any]]:
        """Read its progress so far. Each event has a `stage`, and the share `done`."""
        return self.record.events() if self.record else []

    def jobs_ahead(self) -> int:
        """Count the jobs that the worker will finish before this one."""
        waiting = [one for one in records.list_jobs(self.job.lane) if one.active]
        ids = [one.id for one in sorted(waiting, key=lambda one: one.state != "running")]
        return ids.index(self.id) if self.id in ids else 0

    def refresh(self) -> "Status[Result] | None":
        """Return its status now, or None if the job has been deleted."""
        return _status(self.job, _revive(records.read_job(self.job.lane, self.id))) if self.record else self

    def cancel(self) -> None:
        records.cancel_job(self.job.lane, self.id)

    def retry(self) -> None:
        submit(self.job, again=True)


def submit(job: Job[Result], priority: int | None = None, again: bool = False) -> Status[Result]:
    """Queue a job, or join an equal one, unless its result is at hand. `again` repeats one that has ended.

    A failure or a cancellation stands for as long as the process that asked lives, so that a page does not
    retry it in a loop, and the next start does.
    """
    if (result := job.immediate_result()) is not None:
        return Status(job, None, result)
    priority = job.priority if priority is None else priority
    record = _enqueue(job, priority, again)
    return _status(job, record) or Status(job, _enqueue(job, priority, again=True))


def find(job: Job[Result]) -> Status[Result] | None:
    """Return a job's status without submitting it, or None if it has neither a result nor a record."""
    if (result := job.immediate_result()) is not None:
        return Status(job, None, result)
    return _status(job, _revive(records.read_job(job.lane, job.id)))


def find_by_id(kind: type[Job[Result]], job_id: str) -> Status[Result] | None:
    """Return the status of the job of this kind that has this id, such as one that a URL names."""
    record = records.read_job(kind.lane, job_id) if job_id.replace("-", "").isalnum() else None
    if record is None or record.kind != kind.__name__:
        return None
    return _status(job_of(record), _revive(record))


def unfinished(kind: type[Job[Result]]) -> list[Status[Result]]:
    """List the jobs of one kind that are waiting or under way, in the order in which they run."""
    found = []
    for record in [] if is_read_only() else records.list_jobs(kind.lane):
        if record.active and record.kind == kind.__name__:
            # It may name a model that only another whyrec knows.
            with suppress(WhyrecError):
                found.append(Status(job_of(record), record))
    return found


def job_of(record: JobRecord) -> Job[Any]:
    return getattr(jobs, record.kind).model_validate(record.fields)


def _status(job: Job[Result], record: JobRecord | None) -> Status[Result] | None:
    """Pair a job with its record and any result. Return None if the record or a finished result is gone."""
    with suppress(DamagedError):
        if record:
            return Status(job, record, job.read_result(record) if record.state == "done" else None)
    return None


def _enqueue(job: Job[Any], priority: int, again: bool) -> JobRecord:
    """Write a job's record unless one stands, move it up if `priority` is sooner, and see to its worker."""
    with writing(records.lane_folder(job.lane)), records.queue_lock():
        record = records.read_job(job.lane, job.id)
        if again and record and record.state == "running" and not records.has_worker(job.lane):
            record = fail_abandoned(record)
        stale = record and record.state in ("failed", "cancelled") and not psutil.pid_exists(record.owner)
        if record is None or stale or (again and not record.active):
            kind, fields = type(job).__name__, job.model_dump(mode="json")
            record = JobRecord(
                job.id, job.lane, kind, fields, job.dataset_name, os.getpid(), time.time(), priority
            )
            record.reset()
            job.write_inputs(record)
            record = record.save()
        elif record.active and priority < record.priority:
            record = record.save(priority=priority)
    return _revive(record) or record


def _revive(record: JobRecord | None) -> JobRecord | None:
    """Start a worker for a queued job, adopt one whose owner has gone, and fail one whose worker has died."""
    if record is None or not record.active:
        return record
    if is_read_only() and record.lane != "quick":
        return None
    with records.queue_lock():
        if (record := records.read_job(record.lane, record.id)) is None:
            return None
        if record.state == "running" and not records.has_worker(record.lane):
            record = fail_abandoned(record)
            if not psutil.pid_exists(record.owner) and record.lane != "import":
                record = record.save(state="queued", error=None)
        if record.active and not psutil.pid_exists(record.owner):
            record = record.save(owner=os.getpid())
    if record.state == "queued":
        ensure_worker(record.lane)
    return record


def fail_abandoned(record: JobRecord) -> JobRecord:
    """Mark as failed a running job that no worker has. The caller holds `queue_lock`."""
    log = records.worker_log(record.lane)
    error = WhyrecError(f"The worker stopped unexpectedly, perhaps out of memory. See {log}.")
    return record.save(state="failed", error=error.to_json())


def ensure_worker(lane: Lane) -> None:
    """Start a lane's worker, unless it has one or one is starting."""
    log = records.worker_log(lane)
    with _spawning, writing(log):
        if (log in _workers and _workers[log].poll() is None) or records.has_worker(lane):
            return
        _workers[log] = spawn_worker(lane, os.getpid())


def spawn_worker(lane: Lane, parent: int) -> subprocess.Popen[bytes]:
    """Start a worker process, which leaves when the process `parent` has gone."""
    # -P keeps the current folder, which may hold anything, off the worker's import path.
    command = [sys.executable, "-P", "-m", "whyrec.jobs.worker", lane, str(parent)]
    # OpenMP's threads spin while they wait, which is ruinous when a page or a browser needs one of the cores.
    environment = {"GOMP_SPINCOUNT": "2000", "KMP_BLOCKTIME": "1"}
    # So do OpenBLAS's, which cannot be told not to. They leave one core free.
    threads = os.environ.get("OMP_NUM_THREADS") or str(max(1, (os.cpu_count() or 1) - 1))
    environment = environment | {"OPENBLAS_NUM_THREADS": threads} | dict(os.environ)
    with records.worker_log(lane).open("ab") as log:
        return subprocess.Popen(command, env=environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
