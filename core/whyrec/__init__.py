"""See why a recommendation was made, and what the model cost. docs/api.md describes every public name."""

import lazy_loader

# __init__.pyi lists the names. Each loads at first use, so `whyrec --help` does not wait for pandas or Numba.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
