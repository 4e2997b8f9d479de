"""What customers sent back, as a table of [customer, item, date] by id.

It goes by id because a customer who kept nothing, or an item that nobody kept, may join the dataset later.
"""

from pathlib import Path

import numpy as np
import pandas as pd

from whyrec.data.fingerprint import fingerprint

_TYPES = {"customer": "str", "item": "str", "date": "datetime64[s]"}


def no_returns() -> pd.DataFrame:
    return pd.DataFrame(columns=list(_TYPES)).astype(_TYPES)


def merge_returns(*tables: pd.DataFrame) -> pd.DataFrame:
    """Stack tables of returns, and keep the first row for each customer, item and day."""
    rows = pd.concat([table.astype(_TYPES) for table in tables], ignore_index=True)
    days = rows["date"].to_numpy().astype("datetime64[D]").view(np.int64)
    return rows[~rows.assign(date=days).duplicated()].reset_index(drop=True)


def fingerprint_with_returns(content: str, returns: pd.DataFrame) -> str:
    """Extend a dataset's fingerprint by its returns. With none, the fingerprint stays as it is."""
    return fingerprint(content.encode(), returns) if len(returns) else content


def save_returns(returns: pd.DataFrame, folder: Path) -> None:
    if len(returns):
        returns.to_parquet(folder / "returns.parquet")


def load_returns(folder: Path) -> pd.DataFrame:
    """Read the returns in a dataset's folder. An earlier release stored none."""
    path = folder / "returns.parquet"
    return pd.read_parquet(path).astype(_TYPES) if path.exists() else no_returns()
