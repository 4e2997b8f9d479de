from app import serving, text
from app.data import audit, importing, lists, models, report
from app.state.selection import Selection
from whyrec.storage.read_only import is_read_only

VIEWS = {
    "import": ("Import", importing.show),
    "lists": ("Import lists", lists.show),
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


serving.page("Data and models", show)
