"""Writes tests/fixtures/pytsetlinmachine.npz: a trained pyTsetlinMachine's state, and its own answers.

python -m venv peers
peers/bin/pip install numpy==1.26.4 pyTsetlinMachine==0.6.6
peers/bin/python tools/write_pytsetlin_fixture.py
"""

from pathlib import Path

import numpy as np
from pyTsetlinMachine.tm import MultiClassTsetlinMachine

# The literals fill two chunks and a part of a third. The threshold is too high to clip a sum.
FEATURES, CLASSES, CLAUSES, THRESHOLD = 37, 3, 12, 5000

if __name__ == "__main__":
    X = (np.random.default_rng(0).random((600, FEATURES)) < 0.5).astype(np.uint32)
    y = X[:, 0] + (X[:, 20] ^ X[:, 36])
    machine = MultiClassTsetlinMachine(CLAUSES, THRESHOLD, 4.0, indexed=False, weighted_clauses=True)
    machine.fit(X[:400], y[:400], epochs=3)
    weights, state = map(np.array, zip(*machine.get_state()))
    shape = CLASSES, CLAUSES, 2 * FEATURES
    np.savez_compressed(
        Path(__file__).parents[1] / "tests" / "fixtures" / "pytsetlinmachine.npz",
        state=state,
        weights=weights,
        included=np.reshape([machine.ta_action(*automaton) for automaton in np.ndindex(shape)], shape) > 0,
        rows=X[400:] > 0,
        fired=machine.transform(X[400:], inverted=False) > 0,
        predicted=machine.predict(X[400:]),
    )
