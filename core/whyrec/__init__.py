"""See why a recommendation was made, and what the model cost. docs/api.md describes every public name."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from whyrec.errors import DataError, SettingError, StoreError, UnknownNameError, WhyrecError

if TYPE_CHECKING:
    from whyrec.data.library import list_datasets
    from whyrec.experiments.deployment import project
    from whyrec.experiments.lineup import prepare
    from whyrec.experiments.races import race
    from whyrec.experiments.search import tune
    from whyrec.experiments.studies import study
    from whyrec.purchases.what_if.clause_edits import ClauseEdit
    from whyrec.purchases.what_if.records import Edit
    from whyrec.runs.derived import add_item, edit_clauses, remove_item
    from whyrec.runs.scenarios import Scenario, open_scenario, save_scenario
    from whyrec.runs.store import delete_run, list_runs, open_run
    from whyrec.runs.training import train
    from whyrec.tasks.photo_import import import_photos
    from whyrec.tasks.purchase_import import import_hm, import_purchases
    from whyrec.tasks.removal import delete_dataset
    from whyrec.views.report import report

__all__ = [
    "ClauseEdit",
    "DataError",
    "Edit",
    "Scenario",
    "SettingError",
    "StoreError",
    "UnknownNameError",
    "WhyrecError",
    "add_item",
    "delete_dataset",
    "delete_run",
    "edit_clauses",
    "import_hm",
    "import_photos",
    "import_purchases",
    "list_datasets",
    "list_runs",
    "open_run",
    "open_scenario",
    "prepare",
    "project",
    "race",
    "remove_item",
    "report",
    "save_scenario",
    "study",
    "train",
    "tune",
]

# Loaded at first use, so that `whyrec --help` does not wait for pandas and Numba.
_MODULES = {
    "ClauseEdit": "purchases.what_if.clause_edits",
    "Edit": "purchases.what_if.records",
    "Scenario": "runs.scenarios",
    "add_item": "runs.derived",
    "edit_clauses": "runs.derived",
    "open_scenario": "runs.scenarios",
    "save_scenario": "runs.scenarios",
    "import_photos": "tasks.photo_import",
    "import_purchases": "tasks.purchase_import",
    "list_datasets": "data.library",
    "list_runs": "runs.store",
    "open_run": "runs.store",
    "remove_item": "runs.derived",
    "train": "runs.training",
    "tune": "experiments.search",
    "race": "experiments.races",
    "study": "experiments.studies",
    "project": "experiments.deployment",
    "prepare": "experiments.lineup",
    "report": "views.report",
    "import_hm": "tasks.purchase_import",
    "delete_run": "runs.store",
    "delete_dataset": "tasks.removal",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'whyrec' has no attribute {name!r}")
    return getattr(import_module(f"whyrec.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
