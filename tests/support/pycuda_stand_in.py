"""The little of PyCUDA that pyTsetlinMachineCUDA uses, so that the library itself runs without a GPU.

g++ compiles its kernels. Each strides over its work by the size of the grid, so one thread can do it all.
"""

import ctypes
import subprocess
import sys
from functools import cache
from hashlib import sha256
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec
from types import SimpleNamespace

import numpy as np

from tests.support.cuda_stand_in import garbage

CURAND_KERNEL = """
#define __device__
#define __global__
static const struct { int x; } threadIdx = {0}, blockIdx = {0}, blockDim = {1}, gridDim = {1};
typedef unsigned long long curandState;
static unsigned curand(curandState* state) {
    *state = *state * 6364136223846793005ull + 1442695040888963407ull;
    return *state >> 32;
}
static float curand_uniform(curandState* state) { return (curand(state) + 1.0) / 4294967296.0; }
static void atomicAdd(int* total, int value) { *total += value; }
static int abs(int value) { return value < 0 ? -value : value; }
static int max(int one, int other) { return one > other ? one : other; }
"""
GENERATORS_PER_BLOCK, BLOCK_COUNT = 128, 2


class Function:
    def __init__(self, compiled):
        self.compiled = compiled

    def __call__(self, *arguments, grid, block):
        assert 0 < grid[0] * block[0] <= GENERATORS_PER_BLOCK * BLOCK_COUNT
        self.compiled(*(one.ctypes if isinstance(one, np.ndarray) else int(one) for one in arguments))

    def prepare(self, _):
        pass

    def prepared_call(self, grid, block, *arguments):
        self(*arguments, grid=grid, block=block)


def _copy(target, source):
    target.reshape(-1).view(np.uint8)[:] = source.reshape(-1).view(np.uint8)


def install(monkeypatch, folder):
    (folder / "curand_kernel.h").write_text(CURAND_KERNEL, encoding="utf-8")

    @cache
    def source_module(source, no_extern_c):
        library = folder / f"{sha256(source.encode()).hexdigest()}.so"
        command = ["g++", "-O1", "-shared", "-fPIC", f"-I{folder}", "-xc++", "-", "-o", library]
        subprocess.run(command, input=source.encode(), check=True)
        return SimpleNamespace(get_function=lambda name: Function(ctypes.CDLL(str(library))[name]))

    generator = SimpleNamespace(
        state=np.zeros(1, np.uint64), generators_per_block=GENERATORS_PER_BLOCK, block_count=BLOCK_COUNT
    )
    contents = {
        "pycuda": {},
        "pycuda.autoinit": {},
        "pycuda.autoprimaryctx": {},
        "pycuda.compiler": {"SourceModule": source_module},
        "pycuda.curandom": {"XORWOWRandomNumberGenerator": lambda: generator},
        "pycuda.driver": {
            "mem_alloc": lambda size: garbage((size,)),
            "memcpy_htod": _copy,
            "memcpy_dtoh": _copy,
            "Context": SimpleNamespace(synchronize=lambda: None),
        },
    }
    for name, content in contents.items():
        module = module_from_spec(ModuleSpec(name, None, is_package=True))
        vars(module).update(content)
        monkeypatch.setitem(sys.modules, name, module)
