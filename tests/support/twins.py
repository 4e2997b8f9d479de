"""Holding an engine against the NumPy twin. The tests and `make gpu` share it."""

from unittest.mock import patch

import numpy as np
from scipy import sparse

from whyrec.tsetlin.coalesced import kernel
from whyrec.tsetlin.coalesced.machine import Batch, CoalescedMachine, CoalescedSettings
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


def assert_coalesced_matches_twin(clauses, literals, threshold, signed, seed, device="cpu"):
    """Every automaton and weight must be equal, with some at their limits, and an output taught twice."""
    rng = np.random.default_rng(seed)
    rows, targets = rng.random((120, 9)) < 0.3, rng.integers(-1, 2, (120, 6))
    targets[:, 0] = 2 * rows[:, :3].any(axis=1) - 1
    batch = Batch.from_matrices(sparse.csr_array(rows), sparse.csr_array(targets))
    batch.outputs[batch.outputs == 5] = 1
    settings = CoalescedSettings(9, 5, clauses, literals, threshold, 4, 2, signed, seed)
    fast, twin = CoalescedMachine(settings, device), CoalescedMachine(settings)
    for machine in (fast, twin):
        machine.states[-1] = -kernel.DEEPEST
        machine.states[0, 0], machine.members[0, 0] = kernel.DEEPEST, 0
        machine.weights[4, 0], machine.bias[4] = kernel.MAX_WEIGHT, -kernel.MAX_WEIGHT
    fast.learn(batch)
    with patch.object(kernel, "learn", kernel.learn_reference):
        twin.learn(batch)
    for name in ("states", "weights", "bias"):
        np.testing.assert_array_equal(getattr(fast, name), getattr(twin, name))
    np.testing.assert_array_equal(np.sort(fast.members), np.sort(twin.members))
    assert signed or fast.weights.min() >= 0
