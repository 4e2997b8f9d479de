"""Holding an engine against the NumPy twin. The tests and `make gpu` share it."""

import numpy as np

from whyrec.tsetlin.kernels import reference
from whyrec.tsetlin.machine import multi_class_sampler
from whyrec.tsetlin.packing import pack_rows, unpack_bits


def task(seed, rows, features, classes=3):
    rng = np.random.default_rng(seed)
    bits = rng.random((rows, features)) < 0.5
    labels = np.where(
        rng.random(rows) < 0.1, rng.integers(classes, size=rows), bits[:, :2].sum(axis=1) % classes
    )
    return bits, multi_class_sampler(np.arange(rows), labels, classes)


def assert_matches_twin(machine, rows, epochs, banks=(1,)):
    """Every counter and weight must be equal. Gives the last bank's counters."""
    bits, sampler = task(machine.seed, rows, machine.features)
    automata = machine.engine(machine, banks, pack_rows(bits))
    for _ in range(epochs):
        automata.epoch(sampler)
    state, weights = automata.state, automata.weights
    if machine.device == "cuda":
        import cupy

        state, weights = cupy.asnumpy(state), cupy.asnumpy(weights)
    for index, bank in enumerate(banks):
        counters, signed = reference.train(machine, bits, sampler, bank, epochs)
        planes = unpack_bits(state[index], 2 * machine.features)
        np.testing.assert_array_equal(np.tensordot(2 ** np.arange(8), planes, 1), counters)
        np.testing.assert_array_equal(weights[index], np.abs(signed))
    return counters
