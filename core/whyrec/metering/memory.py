"""How much main memory a piece of work adds to its process."""

import ctypes
import gc
import platform

import psutil


class PeakMemory:
    """The highest sample, above what the process held at the start."""

    def __init__(self) -> None:
        # Memory that an earlier run freed stays in the process, and would make this one look smaller.
        gc.collect()
        if platform.libc_ver()[0] == "glibc":
            ctypes.CDLL(None).malloc_trim(0)
        self._process = psutil.Process()
        self._start = self._process.memory_info().rss
        self.bytes = 0

    def sample(self) -> None:
        self.bytes = max(self.bytes, self._process.memory_info().rss - self._start)
