"""Counting the rows that an import leaves out."""

import pandas as pd


class Sieve:
    """Drops rows from a table and counts why, so that nothing is left out silently."""

    def __init__(self, table: pd.DataFrame) -> None:
        self.table = table
        self.left_out: dict[str, int] = {}
        self.notes: dict[str, int] = {}

    def note(self, count: int, what: str) -> None:
        if count:
            self.notes[what] = int(count)

    def drop(self, rows: pd.Series, reason: str) -> None:
        if count := int(rows.sum()):
            self.left_out[reason] = count
            self.table = self.table[~rows]

    def explanation(self) -> str:
        return "; ".join(f"{count:,} {reason}" for reason, count in self.left_out.items()) or "it has no rows"
