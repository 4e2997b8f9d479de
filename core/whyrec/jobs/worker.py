"""The process that takes one lane's jobs, one at a time: `python -m whyrec.jobs.worker LANE PARENT`."""

import os
import sys
import threading
import time
import traceback
from contextlib import suppress
from typing import Any, cast

import psutil
from filelock import Timeout

from whyrec.errors import WhyrecError
from whyrec.jobs import queue
from whyrec.store import jobs as records
from whyrec.store.jobs import JobRecord, Lane, State, queue_lock

IDLE_SECONDS = 300
_DAY = 24 * 3600


class Worker:
    """Works through a lane's queue. It leaves when it is idle, or when its parent process has gone."""

    def __init__(self, lane: Lane, parent: int) -> None:
        self.lane, self.parent = lane, psutil.Process(parent)
        self.current: JobRecord | None = None

    def serve(self) -> None:
        records.delete_old_jobs(self.lane, _DAY)
        with queue_lock():
            for record in records.list_jobs(self.lane):
                if record.state == "running":
                    queue.fail_abandoned(record)
        threading.Thread(target=self._watch, daemon=True).start()
        busy = time.monotonic()
        while time.monotonic() < busy + IDLE_SECONDS:
            with queue_lock():
                waiting = [record for record in records.list_jobs(self.lane) if record.state == "queued"]
                self.current = waiting[0].save(state="running") if waiting else None
            if self.current is None:
                time.sleep(0.2)
            else:
                self._work_on(self.current)
                busy = time.monotonic()

    def _work_on(self, record: JobRecord) -> None:
        try:
            record.clear_progress()
            queue.job_of(record).work(record, record.add_event)
            if self.lane != "train":
                records.note_unmetered_work()
        except KeyboardInterrupt:
            self._end_job(state="queued")
            raise SystemExit from None
        except WhyrecError as error:
            self._end_job(state="failed", error=error.to_json())
        except Exception as error:
            traceback.print_exc()
            self._end_job(state="failed", error=WhyrecError(f"{type(error).__name__}: {error}").to_json())
        else:
            self._end_job(state="done")

    def _end_job(self, **changes: Any) -> None:
        with queue_lock():
            if self.current and self.current.exists:
                self.current.save(**changes)
            self.current = None

    def _watch(self) -> None:
        """End the process when its job is cancelled, deleted or must give way, or when its parent has gone.

        A kernel cannot be interrupted in any other way. Runs appear atomically, so none is cut.
        """
        while True:
            time.sleep(0.2)
            record = self.current
            if not self._parent_lives():
                with queue_lock():
                    self._exit("queued")
            elif record and (not record.exists or record.cancel_requested):
                with queue_lock():
                    # It may have ended while the lock was awaited.
                    if self.current is record:
                        self._exit("cancelled", hand_over=True)
            elif record and self._must_give_way(record):
                with queue_lock():
                    if self.current is record:
                        self._exit("queued", hand_over=True)

    def _must_give_way(self, record: JobRecord) -> bool:
        """Return whether this is a job for spare time, and a more urgent one is waiting."""
        if self.lane != "train" or record.priority < queue.SPARE_TIME:
            return False
        urgent = [other for other in records.list_jobs("train") if other.priority < queue.SPARE_TIME]
        # A page may have come to need this very job, which is then among them.
        states = {other.state for other in urgent}
        return "queued" in states and "running" not in states

    def _exit(self, state: State, hand_over: bool = False) -> None:
        """End the process, leaving its job in `state`. With `hand_over` a new worker takes its place."""
        try:
            if self.current and self.current.exists:
                self.current.save(state=state)
            if hand_over:
                queue.spawn_worker(self.lane, self.parent.pid)
        finally:
            os._exit(0)

    def _parent_lives(self) -> bool:
        try:
            return self.parent.is_running() and self.parent.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False


def main(lane: Lane, parent: int) -> None:
    """Serve a lane, unless it has a worker already."""
    if hasattr(os, "nice"):
        # Pages come first when the cores are few.
        os.nice(10)
    with (
        suppress(Timeout, KeyboardInterrupt, psutil.NoSuchProcess),
        records.worker_lock(lane).acquire(timeout=5),
    ):
        Worker(lane, parent).serve()


if __name__ == "__main__":
    main(cast(Lane, sys.argv[1]), int(sys.argv[2]))
