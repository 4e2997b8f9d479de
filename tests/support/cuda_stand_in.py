"""The little of CuPy that whyrec uses, over NumPy, with the GPU kernel's own source compiled by g++."""

import ctypes
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from whyrec.tsetlin import cuda
from whyrec.tsetlin.packing import aligned


def compile_kernel(folder):
    library, harness = folder / "kernel.so", Path(__file__).with_suffix(".cpp")
    options = ["-std=c++17", "-O1", "-shared", "-fPIC", f'-DKERNEL="{cuda.SOURCE}"']
    subprocess.run(["g++", *options, harness, "-o", library], check=True)
    launch = ctypes.CDLL(str(library)).launch

    def kernel(grid, block, arguments):
        values = [np.array(one.ctypes.data if isinstance(one, np.ndarray) else one) for one in arguments]
        launch(grid[0], block[0], (ctypes.c_void_p * len(values))(*(value.ctypes.data for value in values)))

    return kernel


def _upload(array):
    copy = aligned(array.shape, array.dtype)
    copy[...] = array
    return copy


def install(monkeypatch, kernel, free_bytes=1 << 30):
    runtime = SimpleNamespace(memGetInfo=lambda: (free_bytes, free_bytes), deviceSynchronize=lambda: None)
    cupy = SimpleNamespace(
        asarray=_upload,
        asnumpy=np.array,
        zeros=aligned,
        ones=np.ones,
        empty=np.empty,
        cuda=SimpleNamespace(runtime=runtime),
    )
    monkeypatch.setitem(sys.modules, "cupy", cupy)
    monkeypatch.setattr(cuda, "_kernel", lambda: kernel)
    monkeypatch.setattr(cuda, "why_unavailable", lambda: "")
