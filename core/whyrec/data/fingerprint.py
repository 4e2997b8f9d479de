"""Hashing a dataset's content."""

import hashlib

import numpy as np
import pandas as pd


def fingerprint(*parts: pd.DataFrame | np.ndarray | bytes | None) -> str:
    """Hash tables, arrays and bytes to 16 hexadecimal digits. A table's index does not count."""
    digest = hashlib.sha256()
    for part in parts:
        if isinstance(part, pd.DataFrame):
            digest.update(repr(list(part.columns)).encode())
            part = pd.util.hash_pandas_object(part, index=False).to_numpy()
        if isinstance(part, np.ndarray):
            digest.update(np.ascontiguousarray(part).data)
        elif part is not None:
            digest.update(part)
    return digest.hexdigest()[:16]
