"""Counting the rows that an import leaves out."""

import pandas as pd


class FilteredTable:
    """A table whose dropped rows are counted by reason, so that nothing is left out silently."""

    def __init__(self, table: pd.DataFrame) -> None:
        self.table = table
        self.left_out: dict[str, int] = {}
        self.notes: dict[str, int] = {}

    def note(self, count: int, what: str) -> None:
        """Count something that was kept but is incomplete, unless the count is 0."""
        if count:
            self.notes[what] = int(count)

    def drop(self, rows: pd.Series, reason: str) -> None:
        """Remove the rows in the mask `rows`, and count them under `reason`."""
        if count := int(rows.sum()):
            self.left_out[reason] = count
            self.table = self.table[~rows]

    def explanation(self) -> str:
        """Say how many rows were dropped for each reason."""
        return "; ".join(f"{count:,} {reason}" for reason, count in self.left_out.items()) or "it has no rows"
