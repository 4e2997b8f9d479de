"""Dates so far from the rest that they would set the windows where nothing was sold."""

import numpy as np

_YEAR = 366


def usual_span(days: np.ndarray) -> tuple[int, int]:
    """The first and last day of the main body of the dates.

    It ends at a long silence with few rows beyond. A silence near the end does more harm, since the last
    window is the test, so there a shorter one counts.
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
