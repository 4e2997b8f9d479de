"""Times one other Tsetlin library on one task. The speed benchmarks run this in the peers' environment."""

import json
import sys
import time
from functools import partial
from importlib import import_module

import numpy as np


def fixed_epochs(peer, task, clauses, threshold, specificity, epochs):
    """Time a peer library's whole `fit`, and then its prediction of the test rows."""
    X, y, test = (task[name].astype(np.uint32) for name in ("X", "y", "test"))
    build = import_module(f"{peer}.tm").MultiClassTsetlinMachine
    machine = build(clauses, threshold, specificity, weighted_clauses=True)
    start = time.process_time()
    machine.fit(X, y, epochs=epochs)
    trained = time.process_time()
    accuracy = float((machine.predict(test) == task["answers"]).mean())
    return {"training": trained - start, "scoring": time.process_time() - trained, "accuracy": accuracy}


def green_curve(task, clauses, threshold, specificity, epochs):
    """Return green-tsetlin's seconds, and accuracy on each half of the test rows, after each epoch.

    Its set-up is not timed.
    """
    import green_tsetlin

    # It reads the wall clock around each epoch, and this is the one clock that it reads.
    green_tsetlin.trainer.perf_counter = time.process_time
    # Its classes share one bank, so it gets the same number of clauses in total.
    X, y, classes = task["X"].astype(np.uint8), task["y"].astype(np.uint32), int(task["y"].max()) + 1
    machine = green_tsetlin.TsetlinMachine(
        X.shape[1], clauses * classes, classes, specificity, threshold, boost_true_positives=True
    )
    answers, accuracies = task["answers"].astype(np.uint32), []

    def evaluate_cases(_, predicted):
        accuracies.append((predicted == answers).reshape(2, -1).mean(axis=1).tolist())
        return accuracies[-1][0]

    trainer = green_tsetlin.Trainer(
        machine,
        n_epochs=epochs,
        seed=1,
        progress_bar=False,
        load_best_state=False,
        fn_eval_score=evaluate_cases,
    )
    trainer.set_train_data(X, y)
    trainer.set_eval_data(task["test"].astype(np.uint8), answers)
    return np.c_[np.cumsum(trainer.train()["train_time_of_epochs"]), accuracies].tolist()


def accuracy(votes, answers):
    return votes.argmax(axis=1) == answers


def reciprocal_rank(votes, answers):
    """Return 1 over the rank of each row's answer. A tie counts against it."""
    return 1 / (votes >= np.take_along_axis(votes, answers[:, None], axis=1)).sum(axis=1)


def by_half(metric, votes, answers):
    """Return a metric on the first half of the held-out rows, for validation, and on the second, to test."""
    return metric(votes, answers).reshape(2, -1).mean(axis=1).tolist()


def tmu_curve(task, metric, settings, epochs):
    """Return the seconds that tmu's coalesced machine has trained, and its quality, after each epoch."""
    from tmu.models.classification.coalesced_classifier import TMCoalescedClassifier

    X, y, test = (task[name].astype(np.uint32) for name in ("X", "y", "test"))
    machine, points, seconds = TMCoalescedClassifier(**settings, weighted_clauses=True, seed=1), [], 0
    metric = {"accuracy": accuracy, "reciprocal_rank": reciprocal_rank}[metric]
    for _ in range(epochs):
        start = time.process_time()
        machine.fit(X, y)
        seconds += time.process_time() - start
        # Its `predict` loops over the classes in Python, and gives the same sums.
        weights = np.array([machine.get_weights(label) for label in range(machine.number_of_classes)])
        points.append([seconds, *by_half(metric, machine.transform(test) @ weights.T, task["answers"])])
    return points


if __name__ == "__main__":
    peer, task, settings = sys.argv[1], np.load(sys.argv[2]), json.loads(sys.argv[3])
    measure = {"green_tsetlin": green_curve, "tmu": tmu_curve}.get(peer, partial(fixed_epochs, peer))
    print(json.dumps(measure(task, *settings)))
