"""Comparisons made of many fits: races, the papers' studies and the search for settings."""

import lazy_loader

# __init__.pyi lists all that the dashboard's pages may import from here.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
