"""The little of CuPy that whyrec uses, over NumPy, with the GPU kernels' own source compiled by g++."""

import ctypes
import subprocess
import sys
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from whyrec.tsetlin import cuda
from whyrec.tsetlin.packing import aligned

MULTIPROCESSORS = 6
FREE_BYTES = 1 << 30


def compile_module(folder):
    """Compile the kernels, and return what stands in for their `cupy.RawModule`."""
    source, library = folder / "kernels.cu", folder / "kernels.so"
    source.write_text(cuda.source(), encoding="utf-8")
    # A fortified longjmp refuses to change stacks.
    options = ["-std=c++17", "-O1", "-U_FORTIFY_SOURCE", "-shared", "-fPIC", f'-DSOURCE="{source}"']
    subprocess.run(["g++", *options, Path(__file__).with_suffix(".cpp"), "-o", library], check=True)
    launch = ctypes.CDLL(str(library)).launch
    launch.restype = ctypes.c_bool

    def run(name, grid, block, arguments):
        assert 0 < block[0] <= 1024 and block[0] % 32 == 0
        values = [np.array(one.ctypes.data if isinstance(one, np.ndarray) else one) for one in arguments]
        addresses = (ctypes.c_void_p * len(values))(*(value.ctypes.data for value in values))
        assert launch(name.encode(), grid[0], block[0], MULTIPROCESSORS, addresses), "The blocks deadlocked"

    return SimpleNamespace(get_function=lambda name: partial(run, name))


def garbage(shape, dtype=np.uint8):
    """Memory as a GPU hands it out, holding whatever was there before."""
    memory = aligned(shape, dtype)
    memory.view(np.uint8)[...] = np.random.default_rng(0).integers(256, size=memory.view(np.uint8).shape)
    return memory


def _upload(array):
    copy = aligned(array.shape, array.dtype)
    copy[...] = array
    return copy


def install(monkeypatch, module):
    runtime = SimpleNamespace(
        memGetInfo=lambda: (FREE_BYTES, FREE_BYTES),
        deviceSynchronize=lambda: None,
        getDevice=lambda: 0,
        getDeviceProperties=lambda _: {"name": b"A stand-in", "multiProcessorCount": MULTIPROCESSORS},
    )
    cupy = SimpleNamespace(
        asarray=_upload,
        asnumpy=np.array,
        zeros=aligned,
        ones=np.ones,
        empty=garbage,
        cuda=SimpleNamespace(runtime=runtime),
    )
    monkeypatch.setitem(sys.modules, "cupy", cupy)
    monkeypatch.setattr(cuda, "_module", lambda: module)
    monkeypatch.setattr(cuda, "why_unavailable", lambda: "")
