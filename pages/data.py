"""The Data and models page: importing data, and training, auditing and reporting on runs."""

from app.common import page_runner, text
from app.common.selection import Selection
from app.data import audit, import_lists, importing, models, report
from whyrec import is_read_only

VIEWS = {
    "import": ("Import", importing.show),
    "lists": ("Import lists", import_lists.show),
    "models": ("Datasets and runs", models.show),
    "audit": ("Audit", audit.show),
    "report": ("Report", report.show),
}


def show() -> None:
    selection = Selection("data")
    names = {key: name for key, (name, _) in VIEWS.items()}
    if is_read_only():
        del names["import"], names["lists"]
        text.note("This dashboard is read-only: nothing can be imported, trained or deleted.")
    VIEWS[selection.views(names)][1](selection)


page_runner.page("Data and models", show)
