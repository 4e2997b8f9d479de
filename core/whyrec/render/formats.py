"""The library's ways of showing a date, an attribute's name, a table, CO2, a score and an unknown name.

They are gathered here for the pages. They are defined lower down, because error messages, reasons and exports
use them too.
"""

from whyrec.data.dates import day_date, day_text, day_words
from whyrec.errors import unknown
from whyrec.metering.carbon import WORLD, grams_per_kwh, grid_intensities
from whyrec.purchases.explain.clauses.tastes import TasteDetails
from whyrec.purchases.features.attributes import spoken
from whyrec.runs.run import quality_words
from whyrec.runs.titles import LONGEST_TITLE
from whyrec.store.exports import to_csv

__all__ = [
    "LONGEST_TITLE",
    "WORLD",
    "TasteDetails",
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
