"""The rows of a sales table: their values by role, and which are still kept."""

import numpy as np
import pandas as pd

from whyrec.importers.sales.column_roles import key_of
from whyrec.importers.sales.export_layouts import spread
from whyrec.importers.sales.import_options import Account, Request
from whyrec.importers.tables.table import Table

_EXAMPLES = 3


class Rows:
    """A row that is dropped stays in the table, unmarked in `kept`, so that its place can be named."""

    def __init__(self, table: Table, request: Request, account: Account) -> None:
        self.table, self.request, self.account = table, request, account
        self.kept = np.ones(len(table.cells), bool)
        self.order = self.column("order") if self.has("order") else None
        self.order = self._continued_orders()

    def drop(self, rows: np.ndarray | pd.Series, reason: str) -> None:
        if len(places := np.flatnonzero(np.asarray(rows, bool) & self.kept)):
            self.record(places, reason)
            self.kept[places] = False

    def record(self, places: np.ndarray, reason: str) -> None:
        shown = {name for names in self.account.columns.values() for name in names}
        cells = self.table.cells[[name for name in self.table.cells if name in shown]]
        self.account.left_out[reason] = len(places)
        self.account.examples[reason] = [
            f"{self.table.place(row)}: "
            + ", ".join(
                " ".join(str(cells[name].iloc[row]).split())[:60]
                for name in cells
                if pd.notna(cells[name].iloc[row])
            )
            for row in places[:_EXAMPLES].tolist()
        ]

    def has(self, role: str) -> bool:
        return bool(self.account.columns.get(role))

    def column(self, role: str) -> pd.Series:
        columns = self.account.columns[role]
        between = " / " if role != "date" else "-" if len(columns) == 3 else " "
        return key_of(self.table.cells, columns, between)

    def of_order(self, column: pd.Series, what: str) -> pd.Series:
        if self.order is None:
            return column
        whole = spread(column, self.order)
        self.account.note(
            whole.notna().sum() - column.notna().sum(), f"rows that take their {what} from their order"
        )
        return whole

    def _continued_orders(self) -> pd.Series | None:
        """Some exports write nothing of an order on its later lines, not even its number."""
        if self.order is not None and self.order.notna().all():
            return self.order
        heads = self.column("date").notna()
        if heads.all():
            return self.order
        later = ~heads & self.column("customer").isna() & self.column("item").notna()
        later &= True if self.order is None else self.order.isna()
        # A total at the foot of a table has the same blanks, but there are few of those.
        return (~later).cumsum() if later.sum() > max(2, 0.1 * len(later)) else self.order
