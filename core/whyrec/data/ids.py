"""Turning ids into positions."""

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
