"""Calling a user's code: the table that it is handed, and the checks on what comes back."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from whyrec.arguments import describe_value
from whyrec.data.dates import day_text
from whyrec.data.purchase_data import PurchaseData
from whyrec.errors import ModelError
from whyrec.purchases.features.histories import Histories


@contextmanager
def as_model_error(who: str, what: str) -> Iterator[None]:
    """Turn whatever the block raises into one line, with the first place in the user's code that it left."""
    try:
        yield
    except KeyboardInterrupt:
        raise
    # A call of exit, or a panic in a Rust extension, is no Exception.
    except BaseException as error:
        frames = traceback.extract_tb(error.__traceback__)[2:]
        theirs = [frame for frame in frames if not frame.filename.startswith("<frozen")]
        where = f" ({Path(theirs[0].filename).name}, line {theirs[0].lineno})" if theirs else ""
        words = " ".join(f"{type(error).__name__}: {error}".split()).removesuffix(":")[:300]
        raise ModelError(f"{who} failed {what}{where}: {words}") from error


def purchases_table(data: PurchaseData, histories: Histories) -> tuple[pd.DataFrame, pd.Index]:
    """Turn histories into the table [customer, item, date] that a plugin reads, and their customers' ids.

    A record or an edited history gets an id that no one has.
    """
    if histories.numbers is None:
        customers = pd.Index([f"(what if {row})" for row in range(len(histories))], dtype="str")
    else:
        customers = data.customers.index[histories.numbers]
    days = (histories.day - histories.ages).astype("datetime64[D]").astype("datetime64[us]")
    buyers = customers.array.take(np.arange(len(customers)).repeat(np.diff(histories.bounds)))
    items = data.items.index.array.take(histories.items)
    table = pd.DataFrame({"customer": buyers, "item": items, "date": days}, copy=False)
    table.attrs["as_of"] = day_text(histories.day)
    return table, customers


def checked_scores(
    result: Any, rows: pd.Index, columns: pd.Index, who: str, method: str, row: str
) -> np.ndarray:
    """Return what a plugin's method gave as floats [rows, columns], or raise with what is wrong with it.

    A DataFrame that is labelled with these ids may have them in any order.
    """
    if isinstance(result, pd.DataFrame):
        for axis, ids in enumerate((rows, columns)):
            if result.axes[axis].is_unique and ids.isin(result.axes[axis]).all():
                result = result.reindex(ids, axis=axis)
    wanted = f"an array of {len(rows):,} × {len(columns):,}: a row for each {row}, and a column for each item"
    try:
        values = np.array(result.toarray() if sparse.issparse(result) else result, float)
    except (TypeError, ValueError, RuntimeError):
        values = np.array(np.nan)
    if values.shape != (len(rows), len(columns)):
        found = f"the shape {values.shape}" if values.ndim else describe_value(result)
        raise ModelError(f"{who} returned {found} from {method}. It must return {wanted}.")
    if not (is_finite := np.isfinite(values)).all():
        first, second = np.argwhere(~is_finite)[0]
        found = "NaN" if np.isnan(values[first, second]) else "infinity"
        raise ModelError(
            f"{who} returned {found} from {method}, first for {row} {rows[first]!r} and item "
            f"{columns[second]!r}. Return a finite number for every pair."
        )
    return values
