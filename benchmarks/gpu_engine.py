"""Our engine on the CPU and on a GPU, with where the GPU's time goes, and pyTsetlinMachineCUDA beside them.

python -m benchmarks.gpu_engine

The last is left out unless it is installed: `pip install pycuda pyTsetlinMachineCUDA`, with the CUDA toolkit.
"""

import sys
from dataclasses import replace
from importlib import import_module
from importlib.util import find_spec
from unittest.mock import patch

import numpy as np

from benchmarks.common import stopwatch
from benchmarks.engine_speed import giftshop
from whyrec.tsetlin import cuda
from whyrec.tsetlin.kernels import threads
from whyrec.tsetlin.machine import Machine, multi_class_sampler
from whyrec.tsetlin.packing import Columns, pack_rows

EPOCHS = 10


def generated(rows, features, classes):
    """Generate a task whose rows are noisy copies of one pattern for each class."""
    rng = np.random.default_rng(0)
    patterns, labels = rng.random((classes, features)) < 0.2, rng.integers(classes, size=rows + 1000)
    bits = patterns[labels] ^ (rng.random((len(labels), features), np.float32) < 0.25)
    return {"X": bits[:rows], "y": labels[:rows], "test": bits[rows:], "answers": labels[rows:]}


def timed_fit(machine, task):
    """Return the median seconds of three fits, and the rules."""
    classes, rows, times = task["y"].max() + 1, pack_rows(task["X"]), []
    sampler = multi_class_sampler(np.arange(len(rows)), task["y"], classes)
    machine.fit(rows, sampler, range(1), 1)
    for _ in range(3):
        with stopwatch() as watch:
            rules = machine.fit(rows, sampler, range(classes), EPOCHS)
        times.append(watch.seconds)
    return np.median(times), rules


def kernel_seconds(machine, task):
    """Return the time that one fit spends in the kernel, by the GPU's own clock."""
    import cupy

    kernel, spans = cuda._kernel(), []

    def launch(*arguments):
        start, stop = cupy.cuda.Event(), cupy.cuda.Event()
        start.record()
        kernel(*arguments)
        stop.record()
        spans.append((start, stop))

    classes = task["y"].max() + 1
    sampler = multi_class_sampler(np.arange(len(task["y"])), task["y"], classes)
    with patch.object(cuda, "_kernel", lambda: launch):
        machine.fit(pack_rows(task["X"]), sampler, range(classes), EPOCHS)
    return sum(cupy.cuda.get_elapsed_time(*span) for span in spans) / 1000


def ours(name, machine, task):
    """Print our engine's time on the CPU and on the GPU."""
    cores = threads.thread_count()
    with patch.object(threads, "thread_count", lambda: 2):
        two, _ = timed_fit(machine, task)
    cpu, expected = timed_fit(machine, task)
    on_gpu = replace(machine, device="cuda")
    gpu, rules = timed_fit(on_gpu, task)
    np.testing.assert_equal(vars(rules), vars(expected))
    accuracy = (rules.scores(Columns.from_bits(task["test"])).argmax(axis=1) == task["answers"]).mean()
    print(
        f"{name} | whyrec: 2 threads {two:.2f} s, {cores} threads {cpu:.2f} s, GPU {gpu:.2f} s, of which "
        f"the kernel {kernel_seconds(on_gpu, task):.3f} s; the same clauses; accuracy {accuracy:.3f}",
        flush=True,
    )


def theirs(name, machine, task):
    """Print pyTsetlinMachineCUDA's time and accuracy, without its compiling and uploading."""
    # It would make a CUDA context of its own, and CuPy works in the primary one.
    sys.modules.setdefault("pycuda.autoinit", import_module("pycuda.autoprimaryctx"))
    library = import_module("PyTsetlinMachineCUDA.tm")
    # Each thread needs a random state, and a small card has fewer than the default grid's 208 × 128.
    blocks = min(208, library.g.generators_per_block * library.g.block_count // 128)
    peer = library.MultiClassTsetlinMachine(
        machine.clauses, machine.threshold, machine.specificity, max_weight=255, grid=(blocks, 1, 1)
    )
    X, y = task["X"].astype(np.uint8), task["y"].astype(np.uint32)
    peer.fit(X, y, epochs=0)
    with stopwatch() as watch:
        peer.fit(X, y, epochs=EPOCHS, incremental=True)
    accuracy = (peer.predict(task["test"].astype(np.uint8)) == task["answers"]).mean()
    print(f"{name} | pyTsetlinMachineCUDA: {watch.seconds:.1f} s; accuracy {accuracy:.3f}", flush=True)


if __name__ == "__main__":
    if cuda.why_unavailable():
        sys.exit(cuda.why_unavailable())
    tasks = [
        ("giftshop, 400 classes", giftshop(), (200, 5000, 4.0), True),
        ("generated, 10 classes", generated(20_000, 784, 10), (200, 1000, 10.0), True),
        # The peer would need classes × clauses × rows bytes for this one, which is 80 GB.
        ("generated, 1,000 classes", generated(400_000, 784, 1000), (200, 1000, 10.0), False),
    ]
    for name, task, settings, with_peer in tasks:
        machine = Machine(task["X"].shape[1], *settings)
        ours(name, machine, task)
        if with_peer and find_spec("PyTsetlinMachineCUDA"):
            theirs(name, machine, task)
