"""The pyTsetlinMachineCUDA engine. Without a GPU, the library's own kernels run on the CPU."""

from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

import whyrec
from tests.support import pycuda_stand_in, samples
from whyrec.tsetlin import cuda, pytsetlin_cuda
from whyrec.tsetlin.automata import Hyperparameters
from whyrec.tsetlin.packing import Columns

ENGINE = "pyTsetlinMachineCUDA"


@pytest.fixture(scope="module")
def library(gpu, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        if not find_spec("pycuda"):
            pycuda_stand_in.install(patch, tmp_path_factory.mktemp("pycuda"))
        yield pytsetlin_cuda._library()


def test_the_converter_agrees_with_pytsetlinmachine():
    """tools/write_pytsetlin_fixture.py recorded that library's state and answers."""
    saved = np.load(Path(__file__).parents[1] / "fixtures" / "pytsetlinmachine.npz")
    included, weights, rows = saved["included"], saved["weights"], saved["rows"]
    rules = pytsetlin_cuda.rules_from_state(saved["state"], weights, rows.shape[1])
    kept = included.any(axis=2)
    clauses = [rules.clause(index).tolist() for index in range(len(rules.weights))]
    assert clauses == [np.flatnonzero(clause).tolist() for clause in included[kept]]
    assert weights.max() > 1 and np.array_equal(np.abs(rules.weights), weights[kept])
    columns = Columns.from_bits(rows)
    np.testing.assert_array_equal(rules.fired(columns), saved["fired"].T[kept.ravel()])
    np.testing.assert_array_equal(rules.scores(columns).argmax(axis=1), saved["predicted"])


def test_the_converter_drops_padding_and_the_clauses_that_hold_nothing_else():
    state = np.zeros((1, 3, 1, 8), np.uint32)
    state[0, :, 0, -1] = 0b1111_0000, 0b1111_1001, 0
    rules = pytsetlin_cuda.rules_from_state(state, np.array([[5, 255, 7]], np.uint8), features=2)
    assert (rules.literals.tolist(), rules.weights.tolist()) == ([0, 3], [-255])


def test_it_learns_and_its_rules_vote_as_the_library_does(library, monkeypatch):
    machines, build = [], library.MultiClassTsetlinMachine

    def build_and_keep(*arguments, **options):
        machines.append(build(*arguments, **options))
        return machines[-1]

    monkeypatch.setattr(library, "MultiClassTsetlinMachine", build_and_keep)
    bits = np.random.default_rng(0).random((700, 21)) < 0.5
    labels = bits[:, 0] * (1 + bits[:, 20])
    rows, settings = np.argsort(labels[:500]), Hyperparameters(21, 20, 60, 4.0, max_weight=255, depth=3)
    *_, (_, read) = pytsetlin_cuda.train(settings, bits, rows, labels[rows], 5, 8)
    scores = read().scores(Columns.from_bits(bits[500:]))
    np.testing.assert_array_equal(scores[:, :3].clip(-60, 60), machines[0].score(bits[500:]).T)
    assert (scores[:, :3].argmax(axis=1) == labels[500:]).mean() > 0.95
    assert scores.shape[1] == 5 and not scores[:, 3:].any()


def test_every_automaton_starts_at_the_depth_that_is_asked_for(library):
    # In 100 steps, an automaton that starts 128 from inclusion cannot get there.
    bits, rows = np.random.default_rng(0).random((100, 21)) < 0.5, np.arange(100)
    ((_, read),) = pytsetlin_cuda.train(Hyperparameters(21, 4, 9, 4.0, depth=128), bits, rows, rows % 2, 2, 1)
    assert read().bank_count == 2 and not len(read().literals)


def test_its_run_has_its_own_key_and_works_like_any_other(library, store):
    whyrec.import_purchases("shop", *samples.shop_tables(customers=60))
    settings = {"clauses": 8, "epochs": 2, "depth": 1, "validation": False}
    run = whyrec.train("shop", "tsetlin-paper", engine=ENGINE, **settings)
    assert run.config.key != whyrec.run_config("shop", "tsetlin-paper", **settings).key
    run = whyrec.open_run(run.id)
    assert (run.device, run.settings["engine"]) == ("cuda", ENGINE) and ENGINE in run.label
    best = run.recommend("c001", 1)["item"][0]
    assert len(run.clauses(best)) and len(run.reasons("c001", best))
    added = whyrec.add_item(whyrec.remove_item(run, best), best)
    assert len(added.clauses(best))


def test_the_default_engine_leaves_a_runs_key_as_it_was():
    config = whyrec.run_config("shop", "tsetlin-paper", engine="whyrec")
    assert "engine" not in config.to_json()["settings"]


def test_too_little_gpu_memory_is_found_before_training(library, monkeypatch):
    monkeypatch.setattr(cuda, "free_bytes", lambda: 2e9)
    rows = np.arange(52_000)
    steps = pytsetlin_cuda.train(Hyperparameters(1212, 200, 9, 4.0), None, rows, rows % 400, 400, 1)
    with pytest.raises(whyrec.SettingError, match=r"needs 4\.8 GB .* 2\.0 GB is free"):
        next(steps)


@pytest.mark.parametrize(
    ("device", "missing", "message"),
    [
        ("cpu", "", "needs device 'cuda'"),
        ("auto", "PyTsetlinMachineCUDA", r"not installed \(pip install '.\[cuda\]'"),
        ("cuda", "pycuda", "pip install pycuda"),
    ],
)
def test_it_says_why_it_cannot_train(monkeypatch, device, missing, message):
    monkeypatch.setattr(cuda, "why_unavailable", lambda: "")
    monkeypatch.setattr(pytsetlin_cuda, "find_spec", lambda name: name != missing)
    with pytest.raises(whyrec.SettingError, match=message):
        whyrec.train("shop", "tsetlin-paper", device=device, engine=ENGINE)
