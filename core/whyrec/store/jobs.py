"""The job queue on disk: jobs/<lane>/<id>/ holds a job's record, its inputs, its progress and its result.

The "train" lane runs one metered job at a time. The "quick" lane runs short, unmetered work for a page, and
the "import" lane reads uploads. Neither waits for training. A job holds nothing that cannot be asked for
again, so a record that cannot be read counts as absent.
"""

import json
import os
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, get_args

import numpy as np
from filelock import FileLock, Timeout

from whyrec.errors import DamagedError
from whyrec.model import Arrays
from whyrec.store.files import read_json, reading, retry_if_locked, write_json, writing
from whyrec.store.paths import folder, remove_folder

Lane = Literal["train", "quick", "import"]
State = Literal["queued", "running", "done", "failed", "cancelled"]


@dataclass(frozen=True)
class JobRecord:
    """A job in the queue, as it stood when it was read.

    `kind` names the job's class, and `fields` holds its fields. `owner` is the process that asked for it, and
    a lower `priority` goes first. `dataset` names what it is about, so that deleting the dataset finds it.
    """

    id: str
    lane: Lane
    kind: str
    fields: dict[str, Any]
    dataset: str
    owner: int
    submitted: float
    priority: int = 0
    state: State = "queued"
    error: dict[str, Any] | None = None

    @property
    def path(self) -> Path:
        return lane_folder(self.lane) / self.id

    @property
    def uploads(self) -> Path:
        """The folder of the files to import. An interrupted job keeps them, and an ended one does not."""
        return self.path / "files"

    @property
    def exists(self) -> bool:
        return (self.path / "job.json").exists()

    @property
    def active(self) -> bool:
        return self.state in ("queued", "running")

    @property
    def cancel_requested(self) -> bool:
        return (self.path / "cancel").exists()

    def save(self, **changes: Any) -> "JobRecord":
        """Write the record with some fields changed, and return it. The caller holds `queue_lock`."""
        record = replace(self, **changes)
        write_json(record.path / "job.json", vars(record), durable=False)
        if not record.active:
            shutil.rmtree(record.uploads, ignore_errors=True)
        return record

    def reset(self) -> None:
        """Make the job's folder, and clear the progress and cancellation of any earlier attempt."""
        self.path.mkdir(exist_ok=True)
        self.clear_progress()
        retry_if_locked(lambda: (self.path / "cancel").unlink(missing_ok=True))

    def clear_progress(self) -> None:
        retry_if_locked(lambda: (self.path / "progress.jsonl").unlink(missing_ok=True))

    def add_event(self, event: dict[str, Any]) -> None:
        with writing(path := self.path / "progress.jsonl"), path.open("a", encoding="utf-8") as progress:
            progress.write(json.dumps(event | {"time": time.time()}) + "\n")

    def events(self) -> list[dict[str, Any]]:
        try:
            text = (self.path / "progress.jsonl").read_text("utf-8")
            # The last piece is empty, or a line that the worker is still writing.
            return [json.loads(line) for line in text.split("\n")[:-1]]
        except (FileNotFoundError, PermissionError, ValueError):
            return []

    @contextmanager
    def new_file(self, name: str | Path) -> Iterator[Path]:
        """Yield a path in the job's folder for the block to write. It fails if the job has been deleted."""
        with writing(path := self.path / name):
            yield path

    def write_result(self, **arrays: Any) -> None:
        with self.new_file("result.npz") as path:
            np.savez(path, allow_pickle=False, **arrays)

    def read_result(self) -> Arrays:
        with reading(path := self.path / "result.npz"), np.load(path) as saved:
            return dict(saved)


def lane_folder(lane: Lane) -> Path:
    return folder("jobs", lane)


def queue_lock() -> FileLock:
    """Return the lock that is held around every change of a job's state."""
    return FileLock(folder("jobs") / "queue.lock")


def worker_lock(lane: Lane) -> FileLock:
    """Return the lock that a lane's worker holds for as long as it lives."""
    return FileLock(folder("jobs") / f"{lane}.lock")


def has_worker(lane: Lane) -> bool:
    try:
        with worker_lock(lane).acquire(timeout=0):
            return False
    except Timeout:
        return True


def worker_log(lane: Lane) -> Path:
    return folder("jobs") / f"{lane}.log"


def read_job(lane: Lane, job_id: str) -> JobRecord | None:
    try:
        with reading(path := lane_folder(lane) / job_id / "job.json"):
            return JobRecord(**read_json(path))
    except DamagedError:
        return None


def list_jobs(lane: Lane) -> list[JobRecord]:
    """List a lane's jobs in the order in which they run."""
    records = (read_job(lane, path.name) for path in lane_folder(lane).iterdir())
    return sorted(filter(None, records), key=lambda record: (record.priority, record.submitted))


def cancel_job(lane: Lane, job_id: str) -> None:
    """Cancel a queued job, or ask the worker to stop a running one."""
    with queue_lock():
        record = read_job(lane, job_id)
        if record and record.state == "queued":
            record.save(state="cancelled")
        elif record and record.state == "running":
            with record.new_file("cancel") as path:
                path.touch()


def delete_jobs(is_unwanted: Callable[[JobRecord], bool]) -> None:
    """Delete some jobs with all that they hold, and any whose record cannot be read.

    A worker that finds its job gone stops it.
    """
    with queue_lock():
        for lane in get_args(Lane):
            for path in lane_folder(lane).iterdir():
                if (record := read_job(lane, path.name)) is None or is_unwanted(record):
                    remove_folder(path)


def delete_old_jobs(lane: Lane, seconds: float) -> None:
    """Delete the jobs that ended more than so many seconds ago."""
    with queue_lock():
        for path in lane_folder(lane).iterdir():
            record = read_job(lane, path.name)
            if not (record and record.active) and path.stat().st_mtime < time.time() - seconds:
                shutil.rmtree(path, ignore_errors=True)


def clear_worker_logs() -> None:
    for log in folder("jobs").glob("*.log"):
        # A worker may have it open, so it is emptied in place.
        with writing(log):
            os.truncate(log, 0)


def note_unmetered_work() -> None:
    """Record that a job outside the meter has just used the machine."""
    (folder("jobs") / "unmetered.mark").touch()


def unmetered_work_since(moment: float) -> bool:
    """Return whether a job outside the meter has shared the machine since then."""
    mark = folder("jobs") / "unmetered.mark"
    if mark.exists() and mark.stat().st_mtime >= moment:
        return True
    unmetered = [*list_jobs("quick"), *list_jobs("import")]
    return any(record.state == "running" and has_worker(record.lane) for record in unmetered)
