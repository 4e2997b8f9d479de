"""Two Tsetlin machines over 0/1 features, with exact Shapley values."""

import lazy_loader

# The classifier needs scikit-learn, which the recommenders and the dashboard do not wait for.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
