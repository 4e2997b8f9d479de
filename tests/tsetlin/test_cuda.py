"""The GPU engine. Without a GPU, its kernels' own source runs in tests/support/cuda_stand_in.py."""

import os
import subprocess
import sys
from dataclasses import replace
from importlib import import_module
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import whyrec
from tests.support import samples
from tests.support.twins import assert_coalesced_matches_twin, assert_matches_twin, task
from whyrec import devices
from whyrec.purchases.models.tsetlin_paper import TsetlinPaper
from whyrec.store.experiments import save_timings
from whyrec.tsetlin import cuda
from whyrec.tsetlin.machine import Machine
from whyrec.tsetlin.packing import pack_rows


@pytest.mark.parametrize("architecture", ["sm_75", "sm_120"])
def test_nvrtc_compiles_the_kernels_without_a_warning(architecture):
    """PyTorch's default build for Linux brings NVRTC, which needs no GPU."""
    nvrtc = (import_module if os.environ.get("CI") else pytest.importorskip)("cuda.bindings.nvrtc")
    _, program = nvrtc.nvrtcCreateProgram(cuda.source().encode(), b"kernels.cu", 0, [], [])
    options = [f"--gpu-architecture={architecture}".encode()]
    (result,) = nvrtc.nvrtcCompileProgram(program, len(options), options)
    log = bytearray(nvrtc.nvrtcGetProgramLogSize(program)[1])
    code = bytearray(nvrtc.nvrtcGetCUBINSize(program)[1])
    nvrtc.nvrtcGetProgramLog(program, log)
    nvrtc.nvrtcGetCUBIN(program, code)
    assert (result, log.strip(b"\0").decode()) == (nvrtc.nvrtcResult.NVRTC_SUCCESS, "")
    assert b".text.train_banks" in code and b".text.learn_coalesced" in code


@settings(max_examples=20)
@given(
    st.integers(0, 2**31 - 1),
    st.sampled_from([1, 7, 256, 257, 600]),
    st.integers(2, 19),
    st.sampled_from([0, 3]),
    st.sampled_from([1, 4, 999]),
    st.booleans(),
    st.sampled_from([1, 5, 128]),
)
def test_the_kernel_matches_the_numpy_twin(gpu, seed, features, clauses, budget, heaviest, boost, depth):
    machine = Machine(features, clauses, 8, 3.0, budget, heaviest, boost, depth, seed, "cuda")
    assert_matches_twin(machine, rows=60, epochs=2, banks=(2, 0))


def test_a_block_can_have_fewer_threads_than_its_clauses_want(gpu, monkeypatch):
    monkeypatch.setattr(cuda, "MOST_THREADS", 64)
    assert_matches_twin(Machine(20, 41, 30, 3.0, device="cuda"), rows=90, epochs=2)


@pytest.mark.parametrize(("banks", "clauses", "features"), [(1, 9, 20), (2, 41, 20), (3, 8, 2100)])
def test_a_bank_that_is_spread_over_blocks_gives_the_same_bits(gpu, monkeypatch, banks, clauses, features):
    """Nine clauses in six blocks leave the last with none. 500 steps use every stamp, and start again."""
    monkeypatch.setattr(cuda, "_FEWEST_PIECES", 1)
    machine = Machine(features, clauses, 30, 3.0, max_literals=features, device="cuda")
    assert cuda.CudaAutomata(machine, range(banks), pack_rows(np.ones((1, features), bool))).layout.parts > 1
    assert_matches_twin(machine, rows=500 if banks == 1 else 60, epochs=2, banks=range(banks))


@given(st.integers(1, 500), st.integers(2, 100_000), st.integers(1, 50), st.integers(1, 200))
def test_blocks_that_wait_for_each_other_can_all_run_at_once(banks, clauses, vectors, multiprocessors):
    parts, threads, team_size = cuda.Layout.plan(banks, clauses, 4 * vectors, multiprocessors)
    assert parts == 1 or (banks * parts <= multiprocessors and parts <= 32)
    assert threads in range(32, 1025, 32) and team_size in (4, 8, 16, 32)


def test_ten_banks_of_digits_fill_a_large_card():
    assert cuda.Layout.plan(banks=10, clauses=200, pieces=16, multiprocessors=132) == (12, 288, 16)


def test_counters_stop_at_both_ends(gpu):
    counters = assert_matches_twin(Machine(4, 6, 500, 2.0, max_weight=1, device="cuda"), 600, 8, banks=(0,))
    assert (counters.min(), counters.max()) == (0, 255)


@settings(max_examples=15)
@given(st.integers(1, 150), st.integers(1, 4), st.integers(1, 40), st.booleans(), st.integers(0, 99))
def test_the_coalesced_kernel_matches_the_numpy_twin(gpu, clauses, literals, threshold, signed, seed):
    with patch.object(cuda, "MOST_THREADS", 96):
        assert_coalesced_matches_twin(clauses, literals, threshold, signed, seed, "cuda")


def test_banks_that_do_not_fit_the_gpu_together_take_turns(gpu, monkeypatch):
    monkeypatch.setattr(cuda.CudaAutomata, "budget", lambda: 1)
    (bits, sampler), machine = task(1, 100, 20), Machine(20, 8, 15, 4.0)
    on_cpu, on_gpu = (
        replace(machine, device=device).fit(pack_rows(bits), sampler, range(3), 2)
        for device in ("cpu", "cuda")
    )
    assert len(on_cpu.literals)
    np.testing.assert_equal(vars(on_gpu), vars(on_cpu))


@pytest.mark.parametrize(
    ("model", "options"),
    [
        ("tsetlin", {"clauses": 8, "epochs": 1}),
        ("tsetlin-paper", {"clauses": 8, "epochs": 1}),
    ],
)
def test_a_gpu_run_is_the_cpus_model_and_opens_without_a_gpu(gpu, store, model, options):
    whyrec.import_purchases("shop", *samples.shop_tables(customers=60))
    on_cpu, on_gpu = (
        whyrec.train("shop", model, 0, device, validation=False, **options) for device in ("auto", "cuda")
    )
    assert (on_cpu.device, on_gpu.device) == ("cpu", "cuda")
    best = on_cpu.recommend("c001", 1)["item"][0]
    assert len(on_cpu.clauses(best)) and on_gpu.clauses(best).equals(on_cpu.clauses(best))
    script = f"import whyrec; print(whyrec.open_run({on_gpu.id!r}).recommend('c001', 1)['item'][0])"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == best


def test_auto_takes_the_device_that_was_timed_as_faster_on_this_hardware(gpu, store, monkeypatch):
    assert TsetlinPaper.device_for("auto") == "cpu"
    save_timings("tsetlin-paper", "Another card beside 2 CPU threads", 9.0, 1.0)
    save_timings("tsetlin", cuda.hardware(), 9.0, 1.0)
    assert TsetlinPaper.device_for("auto") == "cpu"
    for gpu_seconds, faster in ((20.0, "cpu"), (1.0, "cuda")):
        save_timings("tsetlin-paper", cuda.hardware(), 9.0, gpu_seconds)
        assert (TsetlinPaper.device_for("auto"), TsetlinPaper.device_for("cpu")) == (faster, "cpu")
    with monkeypatch.context() as without:
        without.setattr(cuda, "why_unavailable", lambda: "CuPy is not installed")
        assert TsetlinPaper.device_for("auto") == "cpu"
    (store / "device_timings.json").write_text("{", encoding="utf-8")
    assert TsetlinPaper.device_for("auto") == "cpu"


def test_asking_for_a_missing_engine_says_what_is_missing(monkeypatch):
    monkeypatch.setattr(cuda, "why_unavailable", lambda: "CuPy is not installed")
    with pytest.raises(whyrec.SettingError, match=r"cannot train on a GPU: CuPy.*'cpu'"):
        whyrec.train("shop", "tsetlin", device="cuda")


def test_auto_falls_back_from_a_card_that_pytorch_has_no_kernels_for(monkeypatch, caplog):
    import torch

    def fail(*_, **__):
        raise RuntimeError("CUDA error: no kernel image is available for execution on the device\nSearch…")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", fail)
    monkeypatch.setattr(devices, "gpu_obstacle", devices.gpu_obstacle.__wrapped__)
    assert devices.resolve_device("auto") == "cpu"
    assert "no kernel image" in caplog.text and "means the CPU" in caplog.text
    with pytest.raises(whyrec.SettingError, match=r"cannot run on this GPU \(CUDA error: no kernel image"):
        devices.resolve_device("cuda")


def test_running_out_of_gpu_memory_says_what_to_do():
    import torch

    for error in (
        torch.OutOfMemoryError("CUDA out of memory."),
        MemoryError("Out of memory allocating 9 bytes"),
    ):
        with pytest.raises(whyrec.SettingError, match="GPU ran out of memory"), devices.enough_memory("cuda"):
            raise error
