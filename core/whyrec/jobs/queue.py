"""The job queue: a folder for each job, which any process can read, and one worker for each lane.

The "train" lane runs one metered job at a time. The "quick" lane runs short, unmetered work for a page, and
the "import" lane reads uploads. Neither waits for training.
"""

import json
import os
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Literal, get_args

import psutil
from filelock import FileLock, Timeout

from whyrec.errors import DamagedError
from whyrec.store.files import read_json, reading, write_json, writing
from whyrec.store.paths import folder, remove_folder
from whyrec.store.windows import retry_if_locked

Lane = Literal["train", "quick", "import"]
State = Literal["queued", "running", "done", "failed", "cancelled"]
# A training job of this priority or a later one gives way to any other, and starts again afterwards.
SPARE_TIME = 2

_workers: dict[Path, subprocess.Popen[bytes]] = {}
_spawning = threading.Lock()


@dataclass(frozen=True)
class Job:
    """A snapshot of a job. `owner` is the process that asked for it. A lower `priority` goes first.

    `dataset` names the dataset that it is about, so that deleting the dataset finds it.
    """

    id: str
    lane: Lane
    request: dict[str, Any]
    state: State
    owner: int
    submitted: float
    priority: int = 0
    error: str = ""
    dataset: str = ""

    @property
    def path(self) -> Path:
        return folder("jobs", self.lane) / self.id

    @property
    def files(self) -> Path:
        """What was uploaded for it. An interrupted job keeps them, and one that has ended does not."""
        return self.path / "files"

    @property
    def exists(self) -> bool:
        return (self.path / "job.json").exists()

    @property
    def active(self) -> bool:
        return self.state in ("queued", "running")

    def events(self) -> list[dict[str, Any]]:
        try:
            text = (self.path / "progress.jsonl").read_text("utf-8")
            # The last piece is empty, or a line that the worker is still writing.
            return [json.loads(line) for line in text.split("\n")[:-1]]
        except (FileNotFoundError, PermissionError, ValueError):
            return []

    def save(self, **changes: Any) -> "Job":
        job = replace(self, **changes)
        write_json(job.path / "job.json", vars(job))
        if not job.active:
            shutil.rmtree(job.files, ignore_errors=True)
        return job


def queue_lock() -> FileLock:
    """Held around every change of a job's state."""
    return FileLock(folder("jobs") / "queue.lock")


def worker_lock(lane: Lane) -> FileLock:
    """Held by a lane's worker for as long as it lives."""
    return FileLock(folder("jobs") / f"{lane}.lock")


def read_job(lane: Lane, job_id: str) -> Job | None:
    path = folder("jobs", lane) / job_id / "job.json"
    try:
        with reading(path):
            return Job(**read_json(path))
    except DamagedError:
        # A job holds nothing that cannot be asked for again.
        return None


def list_jobs(lane: Lane) -> list[Job]:
    """In the order in which they run."""
    jobs = (read_job(lane, path.name) for path in folder("jobs", lane).iterdir())
    return sorted(filter(None, jobs), key=lambda job: (job.priority, job.submitted))


def submit(
    lane: Lane, job_id: str, request: dict[str, Any], dataset: str, priority: int = 0, again: bool = False
) -> Job:
    """Queue a job, or join the one with this id. `again` repeats one that has ended.

    A failure or a cancellation stands for as long as the process that asked lives, so that a page does not
    retry it in a loop, and the next start does.
    """
    with writing(folder("jobs", lane)), queue_lock():
        job = read_job(lane, job_id)
        if job and job.state == "running" and not _has_worker(lane):
            job = abandon(job)
        stale = job and job.state in ("failed", "cancelled") and not psutil.pid_exists(job.owner)
        if job is None or stale or (again and not job.active):
            job = Job(job_id, lane, request, "queued", os.getpid(), time.time(), priority, dataset=dataset)
            job.path.mkdir(exist_ok=True)
            for leftover in ("progress.jsonl", "cancel"):
                retry_if_locked(partial((job.path / leftover).unlink, missing_ok=True))
            job = job.save()
        elif job.active and (priority < job.priority or not psutil.pid_exists(job.owner)):
            job = job.save(priority=min(priority, job.priority), owner=os.getpid())
    if job.state == "queued":
        ensure_worker(lane)
    return job


def follow(lane: Lane, job_id: str) -> Job | None:
    """The job as it stands, if there is one. One that an earlier start left in the queue gets a worker."""
    job = read_job(lane, job_id)
    return resubmit(job) if job and job.active else job


def resubmit(job: Job, again: bool = False) -> Job:
    return submit(job.lane, job.id, job.request, job.dataset, job.priority, again)


def note_activity() -> None:
    (folder("jobs") / "unmetered.mark").touch()


def busy_since(moment: float) -> bool:
    """Whether unmetered work has shared the machine since then."""
    mark = folder("jobs") / "unmetered.mark"
    if mark.exists() and mark.stat().st_mtime >= moment:
        return True
    unmetered = [*list_jobs("quick"), *list_jobs("import")]
    return any(job.state == "running" and _has_worker(job.lane) for job in unmetered)


def abandon(job: Job) -> Job:
    log = folder("jobs") / f"{job.lane}.log"
    return job.save(
        state="failed", error=f"The worker stopped unexpectedly, perhaps out of memory. See {log}."
    )


def cancel(lane: Lane, job_id: str) -> None:
    with queue_lock():
        job = read_job(lane, job_id)
        if job and job.state == "queued":
            job.save(state="cancelled")
        elif job and job.state == "running":
            with writing(job.path):
                (job.path / "cancel").touch()


def forget(is_unwanted: Callable[[Job], bool]) -> None:
    """Delete some jobs with all that they hold. A worker that finds its job gone stops it."""
    with queue_lock():
        for lane in get_args(Lane):
            for job in filter(is_unwanted, list_jobs(lane)):
                remove_folder(job.path)


def clear_logs() -> None:
    for log in folder("jobs").glob("*.log"):
        # A worker may have it open, so it is emptied in place.
        with writing(log):
            os.truncate(log, 0)


def forget_old(lane: Lane, seconds: float) -> None:
    with queue_lock():
        for path in folder("jobs", lane).iterdir():
            job = read_job(lane, path.name)
            if not (job and job.active) and path.stat().st_mtime < time.time() - seconds:
                shutil.rmtree(path, ignore_errors=True)


def _has_worker(lane: Lane) -> bool:
    try:
        with worker_lock(lane).acquire(timeout=0):
            return False
    except Timeout:
        return True


def ensure_worker(lane: Lane) -> None:
    log = folder("jobs") / f"{lane}.log"
    with _spawning, writing(log):
        if (log in _workers and _workers[log].poll() is None) or _has_worker(lane):
            return
        _workers[log] = spawn_worker(lane, os.getpid())


def spawn_worker(lane: Lane, parent: int) -> subprocess.Popen[bytes]:
    # -P keeps the current folder, which may hold anything, off the worker's import path.
    command = [sys.executable, "-P", "-m", "whyrec.jobs", lane, str(parent)]
    # OpenMP's threads spin while they wait, which is ruinous when a page or a browser needs one of the cores.
    environment = {"GOMP_SPINCOUNT": "2000", "KMP_BLOCKTIME": "1"} | dict(os.environ)
    with (folder("jobs") / f"{lane}.log").open("ab") as log:
        return subprocess.Popen(command, env=environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
