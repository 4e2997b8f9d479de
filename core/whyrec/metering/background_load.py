"""How busy the rest of the machine is while this process works."""

import time

import psutil

# The system counts processor time in ticks, so less than this may be rounding.
_RESOLUTION = 0.2
# Waiting for a disk is not work, and Linux counts a guest's time under "user" as well.
_NOT_WORK = ("idle", "iowait", "guest", "guest_nice")


def _others_seconds() -> float:
    times = psutil.cpu_times()._asdict()
    return sum(seconds for name, seconds in times.items() if name not in _NOT_WORK) - time.process_time()


class OtherLoad:
    def __init__(self) -> None:
        self._began, self._before = time.perf_counter(), _others_seconds()

    def cores(self) -> float:
        """The mean number of cores that other processes have kept busy since this was made."""
        seconds = _others_seconds() - self._before
        return seconds / (time.perf_counter() - self._began) if seconds > _RESOLUTION else 0.0
