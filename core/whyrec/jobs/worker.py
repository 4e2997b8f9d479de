"""The process that takes one lane's jobs, one at a time. It leaves when idle, or when its parent has gone."""

import json
import os
import threading
import time
import traceback
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

import psutil
from filelock import Timeout

from whyrec.errors import WhyrecError
from whyrec.jobs import queue
from whyrec.jobs.queue import Job, Lane
from whyrec.metering.recorder import Event, Listener
from whyrec.storage.files import writing

# What to do for each value of a request's "task".
Tasks = Mapping[str, Callable[[Job, Listener], object]]

IDLE_SECONDS = 300
_DAY = 24 * 3600


class Worker:
    def __init__(self, lane: Lane, parent: int, tasks: Tasks) -> None:
        self.lane, self.parent, self.tasks = lane, psutil.Process(parent), tasks
        self.job: Job | None = None

    def serve(self) -> None:
        queue.forget_old(self.lane, _DAY)
        with queue.queue_lock():
            for job in queue.list_jobs(self.lane):
                if job.state == "running":
                    queue.abandon(job)
        threading.Thread(target=self._watch, daemon=True).start()
        busy = time.monotonic()
        while time.monotonic() < busy + IDLE_SECONDS:
            with queue.queue_lock():
                job_next = next((job for job in queue.list_jobs(self.lane) if job.state == "queued"), None)
                self.job = job_next and job_next.save(state="running")
            if self.job is None:
                time.sleep(0.2)
            else:
                self._do(self.job)
                busy = time.monotonic()

    def _do(self, job: Job) -> None:
        def listener(event: Event) -> None:
            with writing(path := job.path / "progress.jsonl"), path.open("a") as progress:
                progress.write(json.dumps(event | {"time": time.time()}) + "\n")

        try:
            (job.path / "progress.jsonl").unlink(missing_ok=True)
            self.tasks[job.request["task"]](job, listener)
            if self.lane != "train":
                queue.note_activity()
        except KeyboardInterrupt:
            self._end(state="queued")
            raise SystemExit from None
        except Exception as error:
            traceback.print_exc()
            self._end(
                state="failed",
                error=str(error) if isinstance(error, WhyrecError) else f"{type(error).__name__}: {error}",
            )
        else:
            self._end(state="done")

    def _end(self, **changes: Any) -> None:
        with queue.queue_lock():
            if self.job:
                self.job.save(**changes)
            self.job = None

    def _watch(self) -> None:
        """A kernel cannot be interrupted, so the process ends. Runs appear atomically, so none is cut."""
        while True:
            time.sleep(0.2)
            job, orphaned = self.job, not self._parent_lives()
            if orphaned or (job and (job.path / "cancel").exists()):
                with queue.queue_lock():
                    if not orphaned and self.job is not job:
                        continue
                    try:
                        if self.job:
                            self.job.save(state="queued" if orphaned else "cancelled")
                        if not orphaned:
                            queue.spawn_worker(self.lane, self.parent.pid)
                    finally:
                        os._exit(0)

    def _parent_lives(self) -> bool:
        try:
            return self.parent.is_running() and self.parent.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False


def serve(lane: Lane, parent: int, tasks: Tasks) -> None:
    if hasattr(os, "nice"):
        # Pages come first when the cores are few.
        os.nice(10)
    with (
        suppress(Timeout, KeyboardInterrupt, psutil.NoSuchProcess),
        queue.worker_lock(lane).acquire(timeout=5),
    ):
        Worker(lane, parent, tasks).serve()
