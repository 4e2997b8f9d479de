"""Times the Tsetlin engines: ours on the CPU and on a GPU, and pyTsetlinMachineCUDA. `make gpu` runs it.

It ends by timing each Tsetlin model on both devices. Those timings go to your store, for device "auto".
"""

from dataclasses import replace
from importlib.util import find_spec
from unittest.mock import patch

import numpy as np

from benchmarks.common import empty_store, stopwatch
from benchmarks.engine_speed import giftshop
from benchmarks.gpu import train_repeatedly
from whyrec import SettingError
from whyrec.store.experiments import save_timings
from whyrec.tsetlin import cuda, pytsetlin_cuda
from whyrec.tsetlin.kernels.threads import thread_count
from whyrec.tsetlin.machine import Machine, multi_class_sampler
from whyrec.tsetlin.packing import Columns, pack_rows

EPOCHS = 10


def generated(rows, features, classes):
    """Generate a task whose rows are noisy copies of one pattern for each class."""
    rng = np.random.default_rng(0)
    patterns, labels = rng.random((classes, features)) < 0.2, rng.integers(classes, size=rows + 1000)
    bits = patterns[labels] ^ (rng.random((len(labels), features), np.float32) < 0.25)
    return {"X": bits[:rows], "y": labels[:rows], "test": bits[rows:], "answers": labels[rows:]}


def accuracy(rules, task):
    return (rules.scores(Columns.from_bits(task["test"])).argmax(axis=1) == task["answers"]).mean()


def timed_fit(machine, task):
    """Return the median seconds of three fits, a fit's seconds in the GPU's kernel, and the rules."""
    classes, rows, times, launches = task["y"].max() + 1, pack_rows(task["X"]), [], []
    sampler, launch = multi_class_sampler(np.arange(len(rows)), task["y"], classes), cuda.launch

    def timed_launch(*arguments):
        with stopwatch() as watch:
            launch(*arguments)
        launches.append(watch.seconds)

    machine.fit(rows, sampler, range(1), 1)
    for _ in range(3):
        with patch.object(cuda, "launch", timed_launch), stopwatch() as watch:
            rules = machine.fit(rows, sampler, range(classes), EPOCHS)
        times.append(watch.seconds)
    return np.median(times), sum(launches) / 3, rules


def ours(name, machine, task):
    """Print our engine's time on the CPU and on the GPU, and what spreading a bank over blocks gains."""
    cpu, _, expected = timed_fit(machine, task)
    on_gpu = replace(machine, device="cuda")
    gpu, kernel, rules = timed_fit(on_gpu, task)
    np.testing.assert_equal(vars(rules), vars(expected))
    with patch.object(cuda, "_FEWEST_PIECES", 1 << 62):
        _, unspread, _ = timed_fit(on_gpu, task)
    print(
        f"{name} | whyrec: {thread_count()} threads {cpu:.2f} s, GPU {gpu:.2f} s, of which the kernel "
        f"{kernel:.3f} s ({unspread:.3f} s with one block a bank); the same clauses; "
        f"accuracy {accuracy(rules, task):.3f}",
        flush=True,
    )


def theirs(name, machine, task):
    """Print pyTsetlinMachineCUDA's time and accuracy. Its first epoch compiles, so the rest stand for it."""
    machine, rows = replace(machine, max_weight=pytsetlin_cuda.MAX_WEIGHT), np.arange(len(task["y"]))
    steps = pytsetlin_cuda.train(machine, task["X"], rows, task["y"], task["y"].max() + 1, EPOCHS)
    try:
        next(steps)
    except SettingError as error:
        print(f"{name} | {error}")
        return
    with stopwatch() as watch:
        *_, (_, read) = steps
    seconds = watch.seconds * EPOCHS / (EPOCHS - 1)
    print(
        f"{name} | pyTsetlinMachineCUDA: {seconds:.1f} s; accuracy {accuracy(read(), task):.3f}", flush=True
    )


def main():
    # Without implicit there are no ALS factors, and so no input for the paper's model.
    has_factors, missing = find_spec("implicit") is not None, pytsetlin_cuda.why_unavailable()
    if missing:
        print(f"skip pyTsetlinMachineCUDA: {missing}")
    with empty_store():
        tasks = {
            "generated, 10 classes": (generated(20_000, 784, 10), 1000, 10.0),
            "generated, 1,000 classes": (generated(400_000, 784, 1000), 1000, 10.0),
        }
        if has_factors:
            tasks["giftshop, 100 classes"] = giftshop(), 5000, 4.0
        for name, (task, *settings) in tasks.items():
            machine = Machine(task["X"].shape[1], 200, *settings)
            ours(name, machine, task)
            if not missing:
                theirs(name, machine, task)
        seconds = {
            model: [train_repeatedly("giftshop", model, device, {})[1] for device in ("cpu", "cuda")]
            for model in ("tsetlin", "tsetlin-paper")[: 1 + has_factors]
        }
        if has_factors and not missing:
            train_repeatedly("giftshop", "tsetlin-paper", "cuda", {"engine": "pyTsetlinMachineCUDA"})
    for model, (cpu, gpu) in seconds.items():
        save_timings(model, cuda.hardware(), cpu, gpu)
        print(
            f"On {cuda.hardware()}, device 'auto' now trains {model} on the {'GPU' if gpu < cpu else 'CPU'}."
        )


if __name__ == "__main__":
    if cuda.why_unavailable():
        print(f"skip the Tsetlin engines: {cuda.why_unavailable()}")
    else:
        main()
