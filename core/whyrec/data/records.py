"""What a dataset knows of its customers beside their purchases: returns, undone sales and consent.

These tables go by id, because a customer who kept nothing, or an item that nobody kept, may join later.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from whyrec.data.fingerprint import fingerprint

# What a return or a cancellation undoes: nothing, the order that it restates, or an earlier sale.
NOTHING, ITS_ORDER, EARLIER_SALE = 0, 1, 2
PURCHASE = {"customer": "str", "item": "str", "date": "datetime64[s]"}
_SALE = PURCHASE | {"quantity": "float32", "order": "uint64"}
_COLUMNS = {
    "returns": _SALE | {"undoes": "int8"},
    "cancelled": _SALE | {"undoes": "int8"},
    "taken_back": _SALE,
    "consent": {"customer": "str", "date": "datetime64[s]", "consents": "bool"},
}
_STORED = ("returns", "taken_back", "consent")


@cache
def _no_rows(name: str) -> pd.DataFrame:
    return pd.DataFrame({column: pd.Series(dtype=kind) for column, kind in _COLUMNS[name].items()})


def _typed(name: str, table: pd.DataFrame) -> pd.DataFrame:
    """Return a table with exactly its kind's columns. One that it lacks is 0 if of integers, or else NaN."""
    if table.empty:
        return _no_rows(name).copy(deep=False)
    columns = {
        column: table[column].array
        if column in table
        else np.full(len(table), 0 if "int" in kind else np.nan)
        for column, kind in _COLUMNS[name].items()
    }
    return pd.DataFrame({column: columns[column].astype(kind) for column, kind in _COLUMNS[name].items()})


def day_keys(table: pd.DataFrame) -> pd.MultiIndex:
    """Return each row's customer, item and day, which together identify a purchase or a return."""
    days = table["date"].to_numpy().astype("datetime64[D]").view("int64")
    return pd.MultiIndex.from_arrays([table["customer"], table["item"], days])


@dataclass(frozen=True, eq=False)
class Records:
    """Tables by customer id. A `quantity` is NaN, and an `order` 0, where the files did not tell.

    `returns` is what was sent back, with one row for each customer, item and day. `taken_back` has the sales
    that are no purchases any more, so that no later export brings them back. `consent` has the answers about
    marketing. `cancelled` has the cancelled lines of a file that was just read. It is never stored, since a
    failed order may still be paid.
    """

    returns: pd.DataFrame = field(default_factory=pd.DataFrame)
    taken_back: pd.DataFrame = field(default_factory=pd.DataFrame)
    consent: pd.DataFrame = field(default_factory=pd.DataFrame)
    cancelled: pd.DataFrame = field(default_factory=pd.DataFrame)

    def __post_init__(self) -> None:
        vars(self).update({name: _typed(name, table) for name, table in vars(self).items()})

    @classmethod
    def stack(cls, parts: Sequence["Records"]) -> "Records":
        """Join the stored tables of several records, in order. Of a day's returns, the last count holds."""
        filled = {name: [table for part in parts if len(table := getattr(part, name))] for name in _STORED}
        joined = {name: pd.concat(tables) for name, tables in filled.items() if tables}
        if len(filled["returns"]) > 1:
            joined["returns"] = joined["returns"][~day_keys(joined["returns"]).duplicated(keep="last")]
        return cls(**joined)

    def extend_fingerprint(self, content: str) -> str:
        """Extend a dataset's fingerprint by these tables. If they are empty, it stays as it is."""
        for name in _STORED:
            if len(table := getattr(self, name)):
                content = fingerprint(content.encode(), table.iloc[:, :3])
        return content

    def save(self, folder: Path) -> None:
        for name in _STORED:
            if len(table := getattr(self, name)):
                table.to_parquet(folder / f"{name}.parquet")

    @classmethod
    def load(cls, folder: Path) -> "Records":
        paths = (folder / f"{name}.parquet" for name in _STORED)
        return cls(**{path.stem: pd.read_parquet(path) for path in paths if path.exists()})
