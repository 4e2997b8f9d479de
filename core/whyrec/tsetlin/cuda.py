"""Training banks on a GPU, with one block of threads for each bank.

CuPy compiles `feedback.cu` at first use, and keeps the result on disk. Banks that do not fit in half of the
GPU's free memory take turns.
"""

from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from whyrec.tsetlin.automata import Automata, Hyperparameters, Sampler
from whyrec.tsetlin.rules import Rules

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
def why_unavailable() -> str:
    """Return why the GPU engine cannot run here, or "" if it can."""
    if not find_spec("cupy"):
        return "CuPy is not installed (pip install '.[cuda]' in the checkout)"
    try:
        _kernel()
    except Exception as error:
        return f"CuPy cannot start ({' '.join(str(error).split())[:160]})"
    return ""


class CudaAutomata(Automata):
    """Automata whose `state` and `weights` are on the GPU.

    Each epoch's rows are drawn on the CPU, so both engines see the same.
    """

    def __init__(self, settings: Hyperparameters, banks: Sequence[int], rows: np.ndarray) -> None:
        import cupy

        super().__init__(settings, banks, rows)
        self._rows, self._real, self._pool = map(cupy.asarray, (rows, self.real, self.pool))
        self.state = cupy.zeros(self.shape, np.uint64)
        for plane in self.start_planes:
            self.state[:, plane] = self._real
        self.weights = cupy.ones((len(banks), settings.clauses), np.int32)
        self._verdicts = cupy.empty((len(banks), settings.clauses, _TEAM), np.uint8)

    @classmethod
    def budget(cls) -> int:
        """Return half of the free GPU memory, which leaves room for the rows and their order."""
        import cupy

        free, _ = cupy.cuda.runtime.memGetInfo()
        return min(free // 2, _MOST_BYTES)

    def epoch(self, sampler: Sampler) -> None:
        import cupy

        settings, banks = self.settings, len(self.banks)
        orders, targets, seeds = zip(*(self._next_sample(index, sampler) for index in range(banks)))
        bounds = np.cumsum([0, *map(len, orders)], dtype=np.int64)
        on_host = np.concatenate(orders), np.concatenate(targets), bounds, np.array(seeds)
        samples = map(cupy.asarray, on_host)
        arrays = (self.state, self.weights, self._verdicts, self._rows, *samples, self._real, self._pool)
        # The kernel counts a row's length in pieces of two words.
        width = self.shape[-1] // 2
        numbers = map(np.int32, (settings.clauses, width, *settings.limits))
        warps = -(-settings.clauses * _TEAM // _WARP)
        _kernel()((banks,), (min(warps * _WARP, MOST_THREADS),), (*arrays, *numbers))
        # A launch returns at once, and whoever times the epoch means its work.
        cupy.cuda.runtime.deviceSynchronize()

    def rules(self) -> Rules:
        import cupy

        return self._as_rules(cupy.asnumpy(self.state[:, -1]), cupy.asnumpy(self.weights))
