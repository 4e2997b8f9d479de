"""Training banks on a GPU. CuPy compiles `feedback.cu` at first use, and keeps the result on disk."""

from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from whyrec.tsetlin.automata import Automata, Lesson
from whyrec.tsetlin.rules import Rules

if TYPE_CHECKING:
    from whyrec.tsetlin.machine import Machine

SOURCE = Path(__file__).parent / "kernels" / "feedback.cu"
# As in the kernel: the threads that share a clause, and those that run in step.
_TEAM, _WARP = 4, 32
MOST_THREADS = 1024
# More banks than this at once would keep no more of the GPU busy.
_MOST_BYTES = 1 << 31


@cache
def _kernel() -> Any:
    import cupy

    kernel = cupy.RawKernel(SOURCE.read_text(encoding="utf-8"), "train_banks")
    kernel.compile()
    return kernel


@cache
def obstacle() -> str:
    """Why the GPU engine cannot run here, or nothing if it can."""
    if not find_spec("cupy"):
        return "CuPy is not installed (pip install '.[cuda]' in the checkout)"
    try:
        _kernel()
    except Exception as error:
        return f"CuPy cannot start ({' '.join(str(error).split())[:160]})"
    return ""


class CudaAutomata(Automata):
    """`state` and `weights` are on the GPU. Lessons are drawn on the CPU, so both engines see the same."""

    def __init__(self, machine: "Machine", banks: Sequence[int], rows: np.ndarray) -> None:
        import cupy

        super().__init__(machine, banks, rows)
        self._rows, self._real, self._pool = map(cupy.asarray, (rows, self.real, self.pool))
        self.state = cupy.zeros(self.shape, np.uint64)
        for plane in self.start_planes:
            self.state[:, plane] = self._real
        self.weights = cupy.ones((len(banks), machine.clauses), np.int32)
        self._verdicts = cupy.empty((len(banks), machine.clauses, _TEAM), np.uint8)

    @classmethod
    def budget(cls) -> int:
        """Half of the free memory, which leaves room for the rows and the lessons."""
        import cupy

        free, _ = cupy.cuda.runtime.memGetInfo()
        return min(free // 2, _MOST_BYTES)

    def epoch(self, lesson: Lesson) -> None:
        import cupy

        machine, banks = self.machine, len(self.banks)
        orders, targets, seeds = zip(*(self._next_lesson(index, lesson) for index in range(banks)))
        bounds = np.cumsum([0, *map(len, orders)], dtype=np.int64)
        lessons = map(
            cupy.asarray, (np.concatenate(orders), np.concatenate(targets), bounds, np.array(seeds))
        )
        arrays = (self.state, self.weights, self._verdicts, self._rows, *lessons, self._real, self._pool)
        # The kernel counts a row's length in pieces of two words.
        width = self.shape[-1] // 2
        limits = (machine.threshold, machine.max_literals, machine.max_weight, machine.boost)
        numbers = map(np.int32, (machine.clauses, width, *limits))
        warps = -(-machine.clauses * _TEAM // _WARP)
        _kernel()((banks,), (min(warps * _WARP, MOST_THREADS),), (*arrays, *numbers))
        # A launch returns at once, and whoever times the epoch means its work.
        cupy.cuda.runtime.deviceSynchronize()

    def rules(self) -> Rules:
        import cupy

        return self._as_rules(cupy.asnumpy(self.state[:, -1]), cupy.asnumpy(self.weights))
