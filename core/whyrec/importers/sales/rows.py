"""The rows of a sales table: their values by role, and which are still kept."""

from dataclasses import asdict

import numpy as np
import pandas as pd

from whyrec.data.column_names import normalize_name
from whyrec.importers.sales.columns.column_roles import combine_columns, is_net_quantity
from whyrec.importers.sales.export_layouts import fill_within_groups
from whyrec.importers.sales.import_options import ImportLog, ImportOptions
from whyrec.importers.sales.prices import row_quantities
from whyrec.importers.tables.date_parsing import DateFormat, read_dates
from whyrec.importers.tables.table import Table
from whyrec.importers.tables.value_parsing import as_ids, factorize, is_rounded

_EXAMPLES = 3


class SalesRows:
    """A sales table's values by role, its parsed `dates` and `units`, and a mask of the `kept` rows.

    Of a row's `units`, `units_returned` came back and `units_cancelled` never went out, by columns such as
    "Qty Refunded". A row that is dropped stays in the table, so that its line in the file can be named.
    """

    def __init__(self, table: Table, options: ImportOptions, log: ImportLog) -> None:
        self.table, self.options, self.log = table, options, log
        self.kept = np.ones(len(table.cells), bool)
        self.order = self.column("order") if self.has("order") else None
        self.order = self._continued_orders()
        known = DateFormat(**log.formats.get("dates", {}) | {"dayfirst": options.dayfirst})
        dates, found = read_dates(self.fill_from_order(self.column("date"), "date"), known)
        log.options["dayfirst"], log.formats["dates"] = found.dayfirst, asdict(found)
        self.dates: np.ndarray = dates.to_numpy()
        self.units = row_quantities(self.column("quantity")) if self.has("quantity") else None
        self.units_returned, self.units_cancelled = map(self._read_undone_units, (False, True))
        if self.units is not None and self.has("quantity_returned"):
            if is_net_quantity(log.columns["quantity"][0]):
                self.units += self.units_returned
            # With no units sold, the row is the return itself.
            is_return = (np.nan_to_num(self.units) == 0) & (self.units_returned > 0)
            self.units = np.where(is_return, -self.units_returned, self.units)

    def drop(self, rows: np.ndarray | pd.Series, reason: str, show: bool = True) -> None:
        """Leave out the kept rows in the mask `rows`, and log the reason."""
        if len(places := np.flatnonzero(np.asarray(rows, bool) & self.kept)):
            self.log_left_out(places, reason, show)
            self.kept[places] = False

    def log_left_out(self, places: np.ndarray, reason: str, show: bool = True) -> None:
        """Log how many rows were left out for `reason`, and `show` the first few as examples."""
        shown = {name for names in self.log.columns.values() for name in names}
        cells = self.table.cells[[name for name in self.table.cells if name in shown]]
        self.log.left_out[reason] = len(places)
        self.log.examples[reason] = []
        for row in places[: _EXAMPLES * show].tolist():
            values = (cells[name].iloc[row] for name in cells)
            texts = (" ".join(str(value).split())[:60] for value in values if pd.notna(value))
            self.log.examples[reason].append(f"{self.table.place(row)}: {', '.join(texts)}")

    def has(self, role: str) -> bool:
        return bool(self.log.columns.get(role))

    def column(self, role: str) -> pd.Series:
        """Return a role's values, joined into one column if it has several."""
        columns = self.log.columns[role]
        between = {"date": "-" if len(columns) == 3 else " ", "customer_name": " "}.get(role, " / ")
        return combine_columns(self.table.cells, columns, between)

    def fill_from_order(self, column: pd.Series, what: str) -> pd.Series:
        """Fill a column's empty cells from other lines of the same order, and log how many were filled."""
        if self.order is None:
            return column
        whole = fill_within_groups(column, self.order)
        filled = whole.notna().sum() - column.notna().sum()
        self.log.note(filled, f"rows that take their {what} from their order")
        return whole

    def order_hashes(self) -> np.ndarray | None:
        """Return a hash of each row's order number, or 0, if the numbers last between exports."""
        if not self.has("order") or normalize_name(self.log.columns["order"][0]) in ("id", "number"):
            return None
        codes, values = factorize(fill_within_groups(self.column("order"), self.order))
        numbers = as_ids(values).str.replace(r"\W", "", regex=True).fillna("")
        hashes = pd.util.hash_pandas_object(numbers, index=False).to_numpy()
        return np.append(hashes * ~is_rounded(values.astype("str")), np.uint64(0))[codes]

    def _read_undone_units(self, cancelled: bool) -> np.ndarray:
        """Return each row's cancelled or returned units. A unit may be both returned and refunded."""
        units = np.broadcast_to(np.float32(0), len(self.kept))
        for name in self.log.columns.get("quantity_returned", ()):
            if ("cancel" in normalize_name(name)) == cancelled:
                units = np.fmax(units, np.abs(row_quantities(self.table.cells[name])))
        return units

    def _continued_orders(self) -> pd.Series | None:
        """Return each row's order, taking a line with only an item to continue the order above it.

        Some exports write nothing of an order on its later lines, not even its number.
        """
        if self.order is not None and self.order.notna().all():
            return self.order
        heads = self.column("date").notna()
        if heads.all():
            return self.order
        later = ~heads & self.column("customer").isna() & self.column("item").notna()
        later &= True if self.order is None else self.order.isna()
        # A total at the foot of a table has the same blanks, but there are few of those.
        return (~later).cumsum() if later.sum() > max(2, 0.1 * len(later)) else self.order
