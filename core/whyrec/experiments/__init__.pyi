from . import default_models as default_models
from . import published_figures as published_figures
from .external import external_runs as external_runs
from .external.compare_runs import Comparison as Comparison
