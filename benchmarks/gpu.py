"""The GPU checks, and each GPU model's time, quality and energy beside the CPU's. `make gpu` runs it.

It needs only the training libraries: no pytest, Streamlit, shap or network. It skips what needs timm,
implicit or the CUDA engine where those are absent.
"""

import json
import os
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import torch
from PIL import Image

import whyrec
from benchmarks.common import empty_store, stopwatch
from tests.support.samples import write_encoder
from tests.support.twins import assert_coalesced_matches_twin, assert_matches_twin
from whyrec.devices import enough_memory, gpu_obstacle
from whyrec.photos.image_encoder import ImageEncoder
from whyrec.tsetlin import cuda
from whyrec.tsetlin.machine import Machine

REPEATS = 3
# PyTorch rounds differently on a GPU, so a network's quality agrees only roughly.
TOLERANCE = 0.01
REOPEN = """
import json, sys, whyrec
for run in map(whyrec.open_run, sys.argv[1:]):
    if hasattr(run, "rank"):
        print(json.dumps(run.rank(run.data.users[0], run.data.items[0])["photo"].tolist()))
    else:
        print(json.dumps(run.recommend(run.data.customers.index[0])["item"].tolist()))
"""
failures = []


def check(what, holds):
    print(f"{'ok  ' if holds else 'FAIL'} {what}", flush=True)
    if not holds:
        failures.append(what)


def train_repeatedly(dataset, model, device, settings):
    """Print a model's cost on a device, and return its last run and its median seconds of training."""
    runs = [
        whyrec.train(dataset, model, 0, device, force=True, validation=False, **settings)
        for _ in range(REPEATS)
    ]
    seconds = [run.cost["seconds"] - run.manifest.feature_cost.seconds for run in runs]
    joules = np.median([3.6e6 * (run.cost["kwh"] or np.nan) for run in runs])
    print(
        f"     {runs[-1].label} on {device}: {np.median(seconds):.2f} s (the first took {seconds[0]:.2f} s), "
        f"{joules:.0f} J with its features, quality {runs[-1].quality:.4f}"
    )
    return runs[-1], np.median(seconds)


def compare(dataset, model, tolerance, **settings):
    """Train a model on the CPU and on the GPU, check that they agree, and return the GPU's run."""
    cpu, gpu = (train_repeatedly(dataset, model, device, settings)[0] for device in ("cpu", "cuda"))
    counted = cpu.manifest.energy.gpu, gpu.manifest.energy.gpu
    check(f"{model} counts the GPU's energy only where it used it", counted == ("unused", "measured"))
    check(f"{model} scores as on the CPU", abs(gpu.quality - cpu.quality) <= tolerance)
    return gpu


def check_reopening(runs):
    command = [sys.executable, "-c", REOPEN, *(run.id for run in runs)]
    answers = subprocess.check_output(command, env=os.environ | {"CUDA_VISIBLE_DEVICES": ""}).splitlines()
    check(
        "each GPU run ranks with the GPU hidden", sum(bool(json.loads(one)) for one in answers) == len(runs)
    )


def matches_twin(assertion, *arguments):
    try:
        assertion(*arguments)
    except AssertionError:
        print(f"     differs: {arguments}")
        return False
    return True


def check_kernels():
    rng, dense, coalesced = np.random.default_rng(0), [], []
    shapes = [(features, clauses) for features in (1, 7, 256, 257, 900) for clauses in (2, 9, 200, 257, 700)]
    for seed, (features, clauses) in enumerate(shapes):
        budget, heaviest, depth = (int(rng.choice(among)) for among in ([0, 3], [1, 4, 999], [1, 5, 128]))
        machine = Machine(features, clauses, 40, 3.0, budget, heaviest, seed % 2 == 0, depth, seed, "cuda")
        dense.append(matches_twin(assert_matches_twin, machine, 500, 2, (2, 0)))
        sizes = 2 * clauses, 1 + seed % 4, 1 + seed
        coalesced.append(matches_twin(assert_coalesced_matches_twin, *sizes, seed % 2 == 0, seed, "cuda"))
    for name, found in {"dense": dense, "coalesced": coalesced}.items():
        check(f"the {name} kernel matches its NumPy twin in {sum(found)} of {len(found)} shapes", all(found))


def check_encoder():
    photos = [Image.effect_mandelbrot((320, 240), (-2, -1, 1, 1), 50).convert("RGB")] * 128
    embedded = {}
    with tempfile.TemporaryDirectory() as folder:
        name = write_encoder(Path(folder), "resnet50")
        for device in ("cpu", "cuda"):
            encoder = ImageEncoder(name, device)
            encoder.embed(photos[:64])
            with stopwatch() as watch:
                embedded[device] = encoder.embed(photos)[1].astype(float)
            print(f"     ResNet-50 on {device}: {len(photos) / watch.seconds:.0f} photos a second")
    cpu, gpu = embedded.values()
    check("the encoder agrees with the CPU", np.allclose(cpu, gpu, rtol=0.02, atol=0.01 * np.abs(cpu).max()))


def check_memory():
    try:
        with enough_memory("cuda"):
            torch.empty(1 << 42, device="cuda")
    except whyrec.SettingError as error:
        check("running out of GPU memory gives a clear message", "GPU ran out" in str(error))
    else:
        check("an impossible allocation fails", False)


def main():
    # Without implicit there are no ALS factors, so the models read the facts alone.
    has_factors = find_spec("implicit") is not None
    inputs = {} if has_factors else {"inputs": "facts"}
    runs = [compare("flowers", model, TOLERANCE) for model in ("brie", "elvis", "mf-elvis")]
    runs += [compare("giftshop", model, TOLERANCE, **inputs) for model in ("mlp", "logistic", "svm")]
    if cuda.why_unavailable():
        print(f"skip the Tsetlin models: {cuda.why_unavailable()}")
    else:
        check_kernels()
        runs.append(compare("giftshop", "tsetlin", 0))
        if has_factors:
            runs.append(compare("giftshop", "tsetlin-paper", 0))
    check_reopening(runs)
    check_memory()
    if find_spec("timm"):
        check_encoder()
    else:
        print("skip the encoder: timm is not installed")
    print(
        f"On {runs[0].manifest.machine}, with PyTorch {torch.__version__}. Energy: {runs[0].manifest.energy}"
    )


if __name__ == "__main__":
    if gpu_obstacle():
        sys.exit(f"{gpu_obstacle()}, so there is nothing to check.")
    with empty_store():
        main()
    sys.exit(bool(failures))
