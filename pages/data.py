"""The Data and models page: importing data, training and naming runs, and the report."""

from app.common import page_runner, text
from app.common.header import Header
from app.data import importing, models, report
from whyrec import is_read_only

VIEWS = {
    "import": ("Import", importing.show),
    "models": ("Datasets and runs", models.show),
    "report": ("Report", report.show),
}


def show(header: Header) -> None:
    header.redirect({"lists": {"view": "import", "kind": "lists"}, "audit": {"view": "models"}})
    names = {key: name for key, (name, _) in VIEWS.items()}
    if is_read_only():
        del names["import"]
        text.note("This dashboard is read-only: nothing can be imported, trained or deleted.")
    VIEWS[header.tabs(names)][1](header)


page_runner.page("Data and models", show, "data")
