"""Compiling the GPU's kernels, and training banks with them.

CuPy compiles the kernels at first use, and keeps the result on disk. Banks that do not fit in half of the
GPU's free memory take turns.
"""

from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from whyrec.tsetlin.automata import Automata, Hyperparameters, Sampler, alternating_rules
from whyrec.tsetlin.kernels.threads import thread_count
from whyrec.tsetlin.rules import Rules

_SOURCES = "kernels/common.cuh", "kernels/feedback.cu", "coalesced/kernel.cu"
# As in common.cuh: the threads that run in step, and the most in a block.
WARP, MOST_THREADS = 32, 1024
# A thread holds one piece of a clause, of 128 literals. A block with fewer pieces than this would spend
# longer waiting for its bank's other blocks than working. It is a guess, which no GPU has checked.
_FEWEST_PIECES = 256
# More banks than this at once would keep no more of the GPU busy.
_MOST_BYTES = 1 << 31


def source() -> str:
    """Return the source of all the kernels, as one text, since CuPy's cache would miss an included file."""
    return "\n".join((Path(__file__).parent / file).read_text(encoding="utf-8") for file in _SOURCES)


@cache
def _module() -> Any:
    import cupy

    module = cupy.RawModule(code=source())
    module.compile()
    return module


def launch(kernel: str, blocks: int, threads: int, arrays: Sequence[Any], numbers: Sequence[int]) -> None:
    """Run a kernel on the GPU's `arrays`, and wait for it, since whoever times the call means its work."""
    import cupy

    _module().get_function(kernel)((blocks,), (threads,), (*arrays, *map(np.int32, numbers)))
    cupy.cuda.runtime.deviceSynchronize()


@cache
def why_unavailable() -> str:
    """Return why the GPU engine cannot run here, or "" if it can."""
    if not find_spec("cupy"):
        return "CuPy is not installed (pip install '.[cuda]' in the checkout)"
    try:
        _module()
    except Exception as error:
        return f"CuPy cannot start ({' '.join(str(error).split())[:160]})"
    return ""


def block_size(threads: int) -> int:
    """Round a number of threads up to whole warps, as far as one block allows."""
    return min(-(-threads // WARP) * WARP, MOST_THREADS)


def _card() -> dict[str, Any]:
    import cupy

    return cupy.cuda.runtime.getDeviceProperties(cupy.cuda.runtime.getDevice())


def hardware() -> str:
    """Name what the two engines would run on, which decides the faster."""
    return f"{_card()['name'].decode()} beside {thread_count()} CPU threads"


def free_bytes() -> int:
    import cupy

    return cupy.cuda.runtime.memGetInfo()[0]


class Layout(NamedTuple):
    """How a bank is laid over the GPU: `parts` blocks of `threads`, with `team_size` threads to a clause."""

    parts: int
    threads: int
    team_size: int

    @classmethod
    def plan(cls, banks: int, clauses: int, pieces: int, multiprocessors: int) -> "Layout":
        """Spread each bank over the multiprocessors that would otherwise be idle.

        A bank's blocks wait for each other. With a multiprocessor for each, none is left waiting to start.
        """
        parts = max(1, min(multiprocessors // banks, clauses * pieces // _FEWEST_PIECES, clauses, WARP))
        share, team_size = -(-clauses // parts), 4
        while team_size < min(pieces, WARP) and 2 * team_size * share <= MOST_THREADS:
            team_size *= 2
        return cls(parts, block_size(share * team_size), team_size)


class CudaAutomata(Automata):
    """Automata whose `state` and `weights` are on the GPU.

    Each epoch's rows are drawn on the CPU, so both engines see the same.
    """

    def __init__(self, settings: Hyperparameters, banks: Sequence[int], rows: np.ndarray) -> None:
        import cupy

        super().__init__(settings, banks, rows)
        self._rows, self._real, self._pool = map(cupy.asarray, (rows, self.real, self.pool))
        self.state = cupy.zeros(self.shape, np.uint64)
        for plane in settings.start_planes:
            self.state[:, plane] = self._real
        self.weights = cupy.ones((len(banks), settings.clauses), np.int32)
        self._pieces = rows.shape[1] // 2
        self.layout = Layout.plan(len(banks), settings.clauses, self._pieces, _card()["multiProcessorCount"])
        self._verdicts = cupy.empty((len(banks), settings.clauses, self.layout.team_size), np.uint8)

    @classmethod
    def budget(cls) -> int:
        """Return half of the free GPU memory, which leaves room for the rows and their order."""
        return min(free_bytes() // 2, _MOST_BYTES)

    def epoch(self, sampler: Sampler) -> None:
        import cupy

        settings, banks = self.settings, len(self.banks)
        orders, targets, seeds = zip(*(self._next_sample(index, sampler) for index in range(banks)))
        bounds = np.cumsum([0, *map(len, orders)], dtype=np.int64)
        on_host = np.concatenate(orders), np.concatenate(targets), bounds, np.array(seeds)
        parts, threads, team_size = self.layout
        changed = self.state, self.weights, self._verdicts, cupy.zeros((banks, 2, parts), np.int64)
        arrays = (*changed, self._rows, *map(cupy.asarray, on_host), self._real, self._pool)
        numbers = parts, team_size, settings.clauses, self._pieces, *settings.limits
        launch("train_banks", banks * parts, threads, arrays, numbers)

    def rules(self) -> Rules:
        import cupy

        included, weights = cupy.asnumpy(self.state[:, -1]), cupy.asnumpy(self.weights)
        return alternating_rules(included, weights, self.settings.features)
