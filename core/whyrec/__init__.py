"""See why a recommendation was made, and what the model cost. docs/api.md describes every public name."""

import os as _os
import sys as _sys

import lazy_loader

if _sys.platform == "darwin":
    # PyTorch and LightGBM each load an OpenMP runtime there, and a process with two crashes once either
    # starts threads (pytorch#191933, LightGBM#6595). Each reads this as it loads.
    _os.environ.setdefault("OMP_NUM_THREADS", "1")

# __init__.pyi lists the names. Each loads at first use, so `whyrec --help` does not wait for pandas or Numba.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
