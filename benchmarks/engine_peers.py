"""Times one other Tsetlin library on one task. engine_speed.py runs this in the peers' own environment."""

import json
import sys
import time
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


if __name__ == "__main__":
    peer, task, settings = sys.argv[1], np.load(sys.argv[2]), json.loads(sys.argv[3])
    print(
        json.dumps(
            green_curve(task, *settings) if peer == "green_tsetlin" else fixed_epochs(peer, task, *settings)
        )
    )
