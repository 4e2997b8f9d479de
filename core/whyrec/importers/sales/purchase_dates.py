"""Checks on the dates: those far from the rest, and a later file's exchanged days and months."""

import numpy as np
import pandas as pd

from whyrec.data.dates import day_number, day_text
from whyrec.errors import DataError, Message, Remedy, quote_names
from whyrec.importers.sales.rows import SalesRows

_YEAR = 366


def drop_unlikely_dates(rows: SalesRows) -> None:
    """Drop purchases whose date is far from the rest, and raise if a later file's dates do not follow on."""
    if not rows.kept.any():
        return
    options, days = rows.options, rows.dates.view(np.int64) // 86_400
    known = None if options.dataset is None else _distinct(options.dataset.day_of)[0]
    if options.formats or known is not None:
        _check_day_and_month(rows, _distinct(days[rows.kept])[0], known)
    first, last = (
        _usual_span(days[rows.kept]) if known is None else _span_of_later_file(days[rows.kept], known)
    )
    outlying = ((days < first) | (days > last)) & rows.kept
    if outlying.any() and not options.keep_outliers:
        rows.drop(outlying, "with a date far from all the others")
        named = quote_names(map(day_text, np.unique(days[outlying])), 5)
        rows.log.warn(
            f"Dates far from the rest ({day_text(first)} to {day_text(last)}) were left out, so that they "
            f"do not set the windows: {named}, first at {rows.table.place(int(outlying.argmax()))}. "
            "To keep them, ",
            Remedy("keep_outliers", True),
            ".",
        )
    today = day_number(pd.Timestamp.now())
    span = f"The dates run from {day_text(first)} to {day_text(last)}"
    if known is not None and not options.keep_outliers:
        is_ahead = first > known[-1] + 300 or last > max(today + 1, known[-1] + 45 * (known[-1] > today))
        if is_ahead or last < known[0] - 300:
            apart = f"{span}, and the dataset's from {day_text(known[0])} to {day_text(known[-1])}."
            raise DataError(
                f"Nothing was added. {apart} If that is right, ", Remedy("keep_outliers", True), "."
            )
    elif first < day_number(pd.Timestamp("1980")) or last > today + _YEAR:
        rows.log.warn(
            f"{span}, which is unlikely for sales. The first is written "
            f"{str(rows.column('date').iloc[int(rows.kept.argmax())])!r}. Save them as YYYY-MM-DD, or if the "
            "column is wrong, ",
            Remedy("columns", {"date": None}),
            ".",
        )


def _distinct(days: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the distinct days in order, and the share of all the rows that lie on or before each."""
    counts = np.bincount(days - days.min())
    present = np.flatnonzero(counts)
    return present + int(days.min()), np.cumsum(counts[present]) / len(days)


def _check_day_and_month(rows: SalesRows, days: np.ndarray, known: np.ndarray | None) -> None:
    """Raise if a later file's `days` would be far likelier with day and month exchanged.

    They would if they then were days in a row and not months apart, or came next after the `known` days.
    """
    options, dates = rows.options, pd.DatetimeIndex(days.astype("datetime64[D]"))
    if (options.dayfirst is not None and "dayfirst" not in options.inherited) or dates.day.max() > 12:
        return
    other = (
        pd.to_datetime({"year": dates.year, "month": dates.day, "day": dates.month})
        .map(day_number)
        .to_numpy()
    )
    written = str(rows.column("date").iloc[int(np.flatnonzero(rows.kept)[-1])])
    is_text = options.dayfirst is not None and bool(
        pd.Series([written]).str.match(r"\D*\d\d?\W+\d\d?\W").item()
    )
    is_monthly = known is not None and len(known) > 1 and np.median(np.diff(known)) > 20
    is_likelier = len(days) > 2 and np.ptp(days) > 4 * np.ptp(other) + 27 and not is_monthly
    if known is not None and is_text:
        distance, other_distance = (np.abs(each - known[-1]).max() for each in (days, other))
        is_likelier |= other_distance <= 14 and distance > 2 * other_distance + 14
    if is_likelier:
        spans = [f"{day_text(each.min())} to {day_text(each.max())}" for each in (days, other)]
        fault = f"Dates such as {written!r} run from {spans[0]}, or with day and month exchanged {spans[1]}."
        first = Message("If that is right, ", Remedy("dayfirst", not options.dayfirst), ".")
        first = first if is_text else Message("If a spreadsheet exchanged them, use the export as it came.")
        raise DataError(f"{fault} ", first, " If not, ", Remedy("dayfirst", bool(options.dayfirst)), ".")


def _usual_span(days: np.ndarray) -> tuple[int, int]:
    """Return the first and last day of the main body of the dates, without the outliers.

    The body ends at a long silence with few rows beyond. A silence near the end does more harm, since the
    last window is the test, so there a shorter one counts.
    """
    distinct, upto = _distinct(days)
    lower, upper = distinct[np.searchsorted(upto, [0.25, 0.75])]
    gaps, before = np.diff(distinct), upto[:-1]
    after, long = 1 - before, 3 * (upper - lower)
    absurd = gaps > 20 * _YEAR
    early = (absurd & (before < 0.5)) | ((gaps > max(10 * _YEAR, long)) & (before <= 0.05))
    late = (absurd & (after <= 0.5)) | ((gaps > max(_YEAR, long)) & (after <= 0.05))
    if len(gaps):
        usual = 20 * np.median(gaps)
        late |= (gaps > max(45, usual)) & (after <= 0.005)
        # A mistyped year is one day alone.
        late[-1] |= gaps[-1] > max(150, usual) and after[-1] <= 0.05
    return _span(distinct, early, late)


def _span_of_later_file(days: np.ndarray, known: np.ndarray) -> tuple[int, int]:
    """Return the span of a later file's dates, without a few far beyond both it and the `known` days."""
    distinct, upto = _distinct(days)
    usual = max(21, 10 * np.median(np.diff(known[-100:]))) if len(known) > 1 else _YEAR
    late = (distinct[1:] - np.maximum(distinct[:-1], known[-1]) > usual) & (upto[:-1] >= 0.5)
    early = (np.diff(distinct) > 300) & (upto[:-1] <= 0.25)
    return _span(distinct, early, late)


def _span(distinct: np.ndarray, early: np.ndarray, late: np.ndarray) -> tuple[int, int]:
    """Return the days after the last `early` gap and before the first `late` one."""
    first = distinct[np.flatnonzero(early)[-1] + 1] if early.any() else distinct[0]
    return int(first), int(distinct[late.argmax()] if late.any() else distinct[-1])
