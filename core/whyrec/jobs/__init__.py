"""Asking a worker process for slow work without waiting: `submit` a typed job, and read its `Status`."""

import lazy_loader

# __init__.pyi lists the names, which are all that pages import of this package.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
