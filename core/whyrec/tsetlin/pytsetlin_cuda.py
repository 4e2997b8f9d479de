"""Training with the pyTsetlinMachineCUDA library, and turning its state into rules.

Its clauses learn without waiting for each other, so no two fits give the same bits. Its own scoring is not
used, because that clips the votes at the threshold, which makes ties.
"""

import sys
from collections.abc import Callable, Iterator
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import numpy as np

from whyrec.errors import SettingError
from whyrec.tsetlin import cuda
from whyrec.tsetlin.automata import Hyperparameters, alternating_rules
from whyrec.tsetlin.kernels.feedback import PLANES
from whyrec.tsetlin.packing import real_bits
from whyrec.tsetlin.rules import Rules

# The library holds a weight in a byte.
MAX_WEIGHT = 255
_THREADS = 128


@cache
def _library() -> Any:
    # It would make a CUDA context of its own, while CuPy and PyTorch work in the primary one.
    sys.modules.setdefault("pycuda.autoinit", import_module("pycuda.autoprimaryctx"))
    return import_module("PyTsetlinMachineCUDA.tm")


def why_unavailable() -> str:
    """Return why the library cannot run here, or "" if it can."""
    if not find_spec("PyTsetlinMachineCUDA"):
        return "it is not installed (pip install '.[cuda]' in the checkout)"
    if problem := cuda.why_unavailable():
        return problem
    if not find_spec("pycuda"):
        return "PyCUDA is not installed (pip install pycuda, with the CUDA toolkit's nvcc on the PATH)"
    try:
        _library()
    except Exception as error:
        return f"PyCUDA cannot start ({' '.join(str(error).split())[:160]})"
    return ""


def rules_from_state(state: np.ndarray, weights: np.ndarray, features: int) -> Rules:
    """Convert the automata and weights of pyTsetlinMachineCUDA, or of pyTsetlinMachine, to rules.

    `weights` is [classes, clauses]. `state` holds uint32 [classes, clauses, chunks of 32 literals, planes].
    """
    included = state.reshape(*weights.shape, _chunks(features), PLANES)[..., -1]
    real = real_bits(features)
    masks = np.zeros((*weights.shape, len(real)), np.uint64)
    masks.view(np.uint32)[..., : included.shape[2]] = included
    # The library trains the padding of the last chunk too, and ignores it only when it scores.
    masks &= real
    return alternating_rules(masks, weights, features)


def _chunks(features: int) -> int:
    return -(-2 * features // 32)


def _require_memory(settings: Hyperparameters, classes: int, examples: int) -> None:
    """Raise unless the GPU has room for the library, which keeps each clause's vote on every example."""
    for_a_class = settings.clauses * (examples + 4 * PLANES * _chunks(settings.features)) + 8 * examples
    needed, free = classes * for_a_class + 4 * examples * settings.features, cuda.free_bytes()
    if needed > free:
        raise SettingError(
            f"pyTsetlinMachineCUDA needs {needed / 1e9:,.1f} GB of GPU memory for {classes:,} items, "
            f"{settings.clauses:,} clauses and {examples:,} purchases, and {free / 1e9:,.1f} GB is free. "
            "Use a smaller catalogue, fewer clauses, or engine 'whyrec'."
        )


def train(
    settings: Hyperparameters, bits: np.ndarray, rows: np.ndarray, labels: np.ndarray, banks: int, epochs: int
) -> Iterator[tuple[float, Callable[[], Rules] | None]]:
    """Train a bank for each class, yielding what `Machine.train` does.

    Example i is the bool row `bits[rows[i]]`, of class `labels[i]`.
    """
    # The library has no class beyond the last that it sees.
    library, classes = _library(), int(labels.max()) + 1
    _require_memory(settings, classes, len(rows))
    # It takes the examples in the order given, and starts afresh if that changes.
    order = np.random.default_rng(settings.seed).permutation(len(rows))
    examples = bits[rows[order]], labels[order]
    # A thread for each clause, as far as there are random generators for them.
    generators = library.g.generators_per_block * library.g.block_count
    blocks = min(-(-classes * settings.clauses // _THREADS), generators // _THREADS)
    machine = library.MultiClassTsetlinMachine(
        settings.clauses,
        settings.threshold,
        settings.specificity,
        boost_true_positive_feedback=int(settings.boost),
        max_weight=settings.max_weight,
        grid=(blocks, 1, 1),
        block=(_THREADS, 1, 1),
    )
    machine.fit(*examples, epochs=0)
    # It leaves the last chunk of each clause as it found the memory, and it knows no `depth`.
    state = np.zeros((classes, settings.clauses, _chunks(settings.features), PLANES), np.uint32)
    state[..., settings.start_planes] = 0xFFFFFFFF
    library.cuda.memcpy_htod(machine.ta_state_gpu, state)

    def read() -> Rules:
        weights = np.empty(state.shape[:2], np.uint8)
        library.cuda.memcpy_dtoh(weights, machine.clause_weights_gpu)
        library.cuda.memcpy_dtoh(state, machine.ta_state_gpu)
        unseen = Rules.from_lists([{}] * (banks - classes), settings.features)
        return Rules.stack([rules_from_state(state, weights, settings.features), unseen])

    for epoch in range(epochs):
        machine.fit(*examples, epochs=1, incremental=True)
        yield (epoch + 1) / epochs, read
