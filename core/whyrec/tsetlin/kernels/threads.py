"""Running kernels on several cores.

The kernels release the GIL and run on plain threads. Numba's own thread pool is avoided, because it can
abort the process when two callers enter it at once, as two browser tabs do.
"""

import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from numba import config

Task = TypeVar("Task")
Result = TypeVar("Result")


def thread_count() -> int:
    """Return the number of cores that this process may use, or NUMBA_NUM_THREADS where that is set."""
    return int(config.NUMBA_NUM_THREADS)


def in_threads(work: Callable[[Task], Result], tasks: Sequence[Task]) -> list[Result]:
    """Apply `work` to each task on a pool of threads, and return the results in order."""
    if len(tasks) < 2 or thread_count() < 2:
        return [work(task) for task in tasks]
    with ThreadPoolExecutor(thread_count()) as pool:
        return list(pool.map(work, tasks))


def spans(total: int, smallest: int = 1, largest: int = sys.maxsize) -> list[tuple[int, int]]:
    """Cut range(total) into a few (start, stop) pieces for each thread, of sizes within these limits."""
    step = min(max(smallest, -(-total // (4 * thread_count())), 1), largest)
    return [(start, min(start + step, total)) for start in range(0, total, step)]
