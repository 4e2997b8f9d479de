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
from whyrec.jobs.queue import Job, Lane, State
from whyrec.metering.recorder import Event, Listener
from whyrec.store.files import writing
from whyrec.store.windows import retry_if_locked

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
                waiting = [job for job in queue.list_jobs(self.lane) if job.state == "queued"]
                self.job = waiting[0].save(state="running") if waiting else None
            if self.job is None:
                time.sleep(0.2)
            else:
                self._do(self.job)
                busy = time.monotonic()

    def _do(self, job: Job) -> None:
        def listener(event: Event) -> None:
            with writing(path := job.path / "progress.jsonl"), path.open("a", encoding="utf-8") as progress:
                progress.write(json.dumps(event | {"time": time.time()}) + "\n")

        try:
            retry_if_locked(lambda: (job.path / "progress.jsonl").unlink(missing_ok=True))
            self.tasks[job.request["task"]](job, listener)
            if self.lane != "train":
                queue.note_activity()
        except KeyboardInterrupt:
            self._end(state="queued")
            raise SystemExit from None
        except WhyrecError as error:
            self._end(state="failed", error=str(error))
        except Exception as error:
            traceback.print_exc()
            self._end(state="failed", error=f"{type(error).__name__}: {error}")
        else:
            self._end(state="done")

    def _end(self, **changes: Any) -> None:
        with queue.queue_lock():
            if self.job and self.job.exists:
                self.job.save(**changes)
            self.job = None

    def _watch(self) -> None:
        """A kernel cannot be interrupted, so the process ends. Runs appear atomically, so none is cut."""
        while True:
            time.sleep(0.2)
            job = self.job
            if not self._parent_lives():
                with queue.queue_lock():
                    self._leave("queued")
            elif job and (not job.exists or (job.path / "cancel").exists()):
                with queue.queue_lock():
                    # It may have ended while the lock was awaited.
                    if self.job is job:
                        self._leave("cancelled", hand_over=True)
            elif job and self._must_give_way(job):
                with queue.queue_lock():
                    if self.job is job:
                        self._leave("queued", hand_over=True)

    def _must_give_way(self, job: Job) -> bool:
        if self.lane != "train" or job.priority < queue.SPARE_TIME:
            return False
        urgent = [other for other in queue.list_jobs("train") if other.priority < queue.SPARE_TIME]
        # A page may have come to need this very job, which is then among them.
        states = {other.state for other in urgent}
        return "queued" in states and "running" not in states

    def _leave(self, state: State, hand_over: bool = False) -> None:
        """End the process, leaving its job in `state`. With `hand_over` a new worker takes its place."""
        try:
            if self.job and self.job.exists:
                self.job.save(state=state)
            if hand_over:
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
