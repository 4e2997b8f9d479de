"""Our engine beside other Tsetlin libraries, with the same rows, clauses and cores.

python -m benchmarks.engine_speed PEERS_PYTHON MNIST_FOLDER

PEERS_PYTHON is the interpreter of an environment with numpy 1.26, tmu, pyTsetlinMachine,
pyTsetlinMachineParallel and green-tsetlin. MNIST_FOLDER holds the four idx files.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.common import stopwatch
from whyrec.data.library import dataset_info, open_dataset
from whyrec.purchases.features.examples import Examples
from whyrec.purchases.features.histories import Histories
from whyrec.purchases.features.inputs import Features
from whyrec.purchases.features.protocol import ProtocolSettings, Task
from whyrec.tsetlin import TsetlinClassifier

PEERS = ("pyTsetlinMachine", "pyTsetlinMachineParallel", "tmu")


def giftshop():
    """The paper's input and one row for each purchase; the test rows are the test window's customers."""
    task = Task.test(open_dataset(dataset_info("giftshop")), ProtocolSettings())
    features = Features.fit(task, "paper", (), 0)
    examples, window = Examples.build(features, task, task.training, 0, False), task.held_out(task.catalogue)
    rows, labels = examples.bought.nonzero()
    order = np.random.default_rng(0).permutation(len(rows))
    test = features.profile_values(Histories.of(task.data, window.customers, window.start))
    bits = features.profile_encoding.bits
    answers = window.bought.argmax(axis=1)
    return {
        "X": bits(examples.profile)[rows[order]],
        "y": labels[order],
        "test": bits(test),
        "answers": answers,
        "settings": (200, 200, 5, 2),
    }


def mnist(folder):
    def read(name, count):
        pixels = np.fromfile(folder / f"{name}-images-idx3-ubyte", np.uint8, offset=16).reshape(-1, 784)
        return pixels[:count] > 75, np.fromfile(folder / f"{name}-labels-idx1-ubyte", np.uint8, offset=8)[
            :count
        ]

    (X, y), (test, answers) = read("train", 20_000), read("t10k", 10_000)
    return {"X": X, "y": y, "test": test, "answers": answers, "settings": (200, 1000, 10, 3)}


def ours(task, epochs=None):
    """Whole `fit` and `predict` calls, packing included: the median of five, after one that compiles."""
    clauses, threshold, specificity, usual = task["settings"]
    # The peers boost true positives by default, so ours does here.
    machine = TsetlinClassifier(clauses, threshold, specificity, epochs or usual, random_state=0, boost=True)
    times = []
    for _ in range(6):
        with stopwatch() as training:
            machine.fit(task["X"], task["y"])
        with stopwatch() as scoring:
            predicted = machine.predict(task["test"])
        times.append((training.seconds, scoring.seconds))
    return *np.median(times[1:], axis=0), (predicted == task["answers"]).mean()


def theirs(python, peer, task):
    with tempfile.TemporaryDirectory() as scratch:
        np.savez(file := Path(scratch) / "task.npz", **task)
        command = [python, Path(__file__).resolve().with_name("engine_peers.py"), peer, file]
        return json.loads(
            subprocess.run(command, stdout=subprocess.PIPE, check=True, cwd=scratch).stdout.splitlines()[-1]
        )


if __name__ == "__main__":
    python, digits = sys.argv[1], mnist(Path(sys.argv[2]))
    for name, task in (("mnist", digits), ("giftshop", giftshop())):
        training, scoring, accuracy = ours(task)
        print(
            f"{name} {task['X'].shape}, {len(task['test'])} test rows | whyrec: train {training:.3f} s, "
            f"score {scoring:.4f} s, accuracy {accuracy:.4f}"
        )
        for peer in PEERS:
            result = theirs(python, peer, task)
            total = sum(result["epochs"])
            print(
                f"{name} | {peer}: train {total:.1f} s ({total / training:.0f}x), "
                f"score {result['scoring']:.2f} s ({result['scoring'] / scoring:.0f}x), accuracy "
                f"{result['accuracies'][-1]:.4f}",
                flush=True,
            )
    green = theirs(python, "green_tsetlin", digits)
    print("mnist | green-tsetlin after each epoch:", np.cumsum(green["epochs"]).round(2), green["accuracies"])
    for epochs in (1, 2, 3, 5, 10, 20):
        training, _, accuracy = ours(digits, epochs)
        print(f"mnist | whyrec after {epochs} epochs: {training:.2f} s, {accuracy:.4f}")
