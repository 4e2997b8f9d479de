"""Turning ids into positions."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute

from whyrec.errors import unknown


def position(ids: pd.Index, wanted: object, kind: str) -> int:
    """Return where an id stands in `ids`, or raise an error that offers the nearest ones."""
    try:
        return int(ids.get_loc(str(wanted)))
    except KeyError:
        raise unknown(kind, str(wanted), ids.tolist()) from None


def positions_in(ids: pd.Index | pd.Series, wanted: pd.Index | pd.Series) -> np.ndarray:
    """Return the positions of `wanted` in `ids`, or -1. Unlike `get_indexer`, it makes no Python strings."""
    known, sought = (pa.array(values.astype("str").array, pa.large_string()) for values in (ids, wanted))
    return np.asarray(compute.index_in(sought, known).fill_null(-1))


def folded(values: pd.Series) -> pd.Series:
    """Return text without the differences of letter case and spacing that typing brings."""
    return (
        values.astype("str")
        .str.normalize("NFKC")
        .str.lower()
        .str.replace(r"\s+", " ", regex=True)
        .str.strip()
    )


def find_ids(ids: pd.Index, given: Iterable[str]) -> pd.Series:
    """Return the position in `ids` of each given id that is there, indexed by the id as it was given.

    An id with no exact match finds all that differ only in letter case, spaces or a leading "+" or zeros.
    """

    def loosely(texts: Iterable[str]) -> pd.Series:
        return folded(pd.Series(texts, dtype="str")).str.replace(" ", "").str.lstrip("'+0")

    wanted = pd.Index(list(given), dtype="str")
    found = pd.Series(ids.get_indexer(wanted), wanted)
    if (strangers := wanted[found < 0]).empty:
        return found
    pairs = pd.merge(
        pd.DataFrame({"key": loosely(strangers), "given": strangers}),
        pd.DataFrame({"key": loosely(ids), "position": np.arange(len(ids))}),
    )
    return pd.concat([found[found >= 0], pairs.set_index("given")["position"]])
