"""The library's ways of showing a date, an attribute's name, a table, CO2, a score and an unknown name.

They are gathered here for the pages. They are defined lower down, because error messages, reasons and exports
use them too.
"""

from whyrec.data.dates import day_date, day_text, day_words
from whyrec.data.purchase_data import PurchaseData
from whyrec.errors import unknown
from whyrec.metering.carbon import WORLD, grams_per_kwh, grid_intensities
from whyrec.purchases.evaluation import group_audit
from whyrec.purchases.explain.clauses.tastes import TasteDetails
from whyrec.purchases.features.attributes import spoken
from whyrec.render.markup import sentence
from whyrec.runs.run import quality_words
from whyrec.store.exports import to_csv

__all__ = [
    "WORLD",
    "TasteDetails",
    "audit_choices",
    "day_date",
    "day_text",
    "day_words",
    "grams_per_kwh",
    "grid_intensities",
    "quality_words",
    "spoken",
    "to_csv",
    "unknown",
]


def audit_choices(data: PurchaseData) -> dict[str, str]:
    """Return a label for each attribute by which `run.audit` can group a dataset's customers."""
    labels = {name: sentence(spoken(name)) for name in group_audit.attributes(data)}
    return labels | {"buyers": "How often they buy"}
