"""When each row was bought, and dates so far from the rest that they would set the windows amiss."""

from contextlib import suppress

import numpy as np
import pandas as pd

from whyrec.data.dates import day_number, day_text
from whyrec.errors import DataError, Remedy, quote_names
from whyrec.importers.sales.rows import SalesRows
from whyrec.importers.tables.date_parsing import read_dates

_YEAR = 366


def read_purchase_dates(rows: SalesRows) -> np.ndarray:
    """Return the date of each purchase and return, and drop purchases whose date is unreadable or far off."""
    column = rows.fill_from_order(rows.column("date"), "date")
    read, dayfirst = read_dates(column if rows.kept.all() else column.where(rows.kept), rows.options.dayfirst)
    rows.log.options["dayfirst"] = dayfirst
    rows.drop(read.isna(), "with an unreadable date")
    dates = read.to_numpy()
    if (returns := rows.returned & ~rows.kept).any():
        dates = dates.copy()
        # The purchases alone settle how dates are written. Returns that do not fit stay without a date.
        with suppress(DataError):
            dates[returns] = read_dates(column[returns], dayfirst)[0]
    if not rows.kept.any():
        return dates
    days = dates.view(np.int64) // 86_400
    first, last = _usual_span(days[rows.kept])
    outlying = ((days < first) | (days > last)) & rows.kept
    if outlying.any() and not rows.options.keep_outliers:
        rows.drop(outlying, "with a date far from all the others")
        named = quote_names(map(day_text, np.unique(days[outlying])), 5)
        rows.log.warn(
            f"Dates far from the rest ({day_text(first)} to {day_text(last)}) were left out, so that they do "
            f"not set the windows: {named}. To keep them, ",
            Remedy("keep_outliers", True),
            ".",
        )
    if first < day_number(pd.Timestamp("1980")) or last > day_number(pd.Timestamp.now()) + 366:
        rows.log.warn(
            f"The dates run from {day_text(first)} to {day_text(last)}, which is unlikely for sales. The "
            f"first is written {str(column.iloc[int(rows.kept.argmax())])!r}. Save them as YYYY-MM-DD, or "
            "if the column is wrong, ",
            Remedy("columns", {"date": None}),
            ".",
        )
    return dates


def _usual_span(days: np.ndarray) -> tuple[int, int]:
    """Return the first and last day of the main body of the dates, without the outliers.

    The body ends at a long silence with few rows beyond. A silence near the end does more harm, since the
    last window is the test, so there a shorter one counts.
    """
    lowest = int(days.min())
    counts = np.bincount(days - lowest)
    distinct = np.flatnonzero(counts)
    upto = np.cumsum(counts[distinct]) / len(days)
    lower, upper = distinct[np.searchsorted(upto, [0.25, 0.75])]
    gaps, before = np.diff(distinct), upto[:-1]
    after, long = 1 - before, 3 * (upper - lower)
    absurd = gaps > 20 * _YEAR
    early = (absurd & (before < 0.5)) | ((gaps > max(10 * _YEAR, long)) & (before <= 0.05))
    late = (absurd & (after <= 0.5)) | ((gaps > max(_YEAR, long)) & (after <= 0.05))
    if len(gaps):
        late |= (gaps > max(45, 20 * np.median(gaps))) & (after <= 0.005)
    first = distinct[np.flatnonzero(early)[-1] + 1] if early.any() else distinct[0]
    last = distinct[late.argmax()] if late.any() else distinct[-1]
    return lowest + int(first), lowest + int(last)
