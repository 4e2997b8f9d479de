"""From the rows of a sales table to those that are purchases, with a reason for every other one."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from whyrec.data.dates import day_number, day_text
from whyrec.data.reading.advice import keeping, listed, naming, remedy
from whyrec.data.reading.moments import read_dates
from whyrec.data.reading.roles import plain
from whyrec.data.reading.sales import identities, statuses
from whyrec.data.reading.sales.columns import key_of
from whyrec.data.reading.sales.layouts import spread, stands_once
from whyrec.data.reading.sales.outliers import usual_span
from whyrec.data.reading.sales.prices import unit_prices
from whyrec.data.reading.sales.request import Account, Request
from whyrec.data.reading.tables.table import Table
from whyrec.data.reading.values import as_ids, as_text, coded, is_blank, is_positive, per_value
from whyrec.errors import DataError, unknown

_EXAMPLES = 3


class Sifting:
    """`customer`, `item`, `date` and `price` have a value for every row, and `kept` marks the purchases."""

    def __init__(
        self, table: Table, request: Request, account: Account, item_ids: Callable[[pd.Series], pd.Series]
    ) -> None:
        self.table, self.request, self.account = table, request, account
        self.kept = np.ones(len(table.cells), bool)
        self._order = self._column("order") if self._has("order") else None
        self._order = self._continued_orders()
        self.names = as_text(self._column("item_name")) if self._has("item_name") else None
        self._by_status()
        self.customer = self._customers()
        self.item = self._items(item_ids)
        self.price = self._by_amounts()
        self.date = self._dates()
        self._check()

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

    def _has(self, role: str) -> bool:
        return bool(self.account.columns.get(role))

    def _column(self, role: str) -> pd.Series:
        columns = self.account.columns[role]
        between = " / " if role != "date" else "-" if len(columns) == 3 else " "
        return key_of(self.table.cells, columns, between)

    def _continued_orders(self) -> pd.Series | None:
        """Some exports write nothing of an order on its later lines, not even its number."""
        if self._order is not None and self._order.notna().all():
            return self._order
        heads = self._column("date").notna()
        if heads.all():
            return self._order
        later = ~heads & self._column("customer").isna() & self._column("item").notna()
        later &= True if self._order is None else self._order.isna()
        # A total at the foot of a table has the same blanks, but there are few of those.
        return (~later).cumsum() if later.sum() > max(2, 0.1 * len(later)) else self._order

    def _of_order(self, column: pd.Series, what: str) -> pd.Series:
        if self._order is None:
            return column
        whole = spread(column, self._order)
        self.account.note(
            whole.notna().sum() - column.notna().sum(), f"rows that take their {what} from their order"
        )
        return whole

    def _by_status(self) -> None:
        account, keep = self.account, self.request.keep
        if not self._has("status"):
            if keep:
                raise DataError(
                    f"No status column was found to keep rows by. To name it, {naming('status')}."
                )
            return
        columns = [self.table.cells[name] for name in account.columns["status"]]
        if (order := self._order) is not None:
            columns = [
                spread(one, order).rename(one.name) if stands_once(one, order) else one for one in columns
            ]
        codes, values = coded(statuses.row_statuses(columns))
        counts = pd.Series(np.bincount(codes[codes >= 0], minlength=len(values)), values)
        counts = counts[counts > 0].sort_index().sort_values(ascending=False, kind="stable")
        if len(counts) > statuses.MOST_VALUES:
            raise DataError(
                f"{columns[0].name!r} has {len(counts):,} different values, so it is no status. "
                f"To read none, {naming('status', '')}."
            )
        account.statuses = {value: int(count) for value, count in counts.items()}
        kept = self._kept_statuses(list(counts.index))
        account.kept_statuses = kept
        for value in counts.index.difference(kept, sort=False):
            self.drop(codes == pd.Index(values).get_loc(value), f"with the status {value!r}")
        if not statuses.is_flag(columns[0]):
            account.note((codes < 0).sum(), "rows with no status, which were taken for purchases")
        if not self.kept.any() and len(self.kept):
            raise DataError(
                f"No row has a status that means a purchase: {listed(counts.index)}. "
                f"To say which do, {keeping([])}."
            )

    def _kept_statuses(self, values: list[str]) -> list[str]:
        if (keep := self.request.keep) is not None:
            wanted = {plain(value) or value for value in keep}
            kept = [value for value in values if (plain(value) or value) in wanted]
            if values and keep and not kept:
                raise DataError(str(unknown("status", keep[0], values)))
            unsure = [value for value in values if value not in kept and statuses.meaning(value) == "bought"]
            if unsure:
                self.account.warnings.append(
                    f"Left out, though they sound like purchases: {listed(unsure)}. "
                    f"To count them too, {keeping([*kept, *unsure])}."
                )
            return kept
        kept = statuses.usual_purchases(values)
        if strange := [value for value in values if not statuses.meaning(value)]:
            counted = ", ".join(f"{value!r} ({self.account.statuses[value]:,})" for value in strange[:12])
            fate = "kept" if strange[0] in kept else "left out"
            known = [value for value in kept if value not in strange]
            self.account.warnings.append(
                f"It is not known whether these statuses mean a purchase, and their rows were {fate}: {counted}. "
                f"To say which statuses do, {keeping(known)}."
            )
        return kept

    def _customers(self) -> pd.Series:
        account, guests = self.account, self.request.guests
        ids, merged = identities.one_spelling(
            as_text(self._of_order(self._column("customer"), "customer"), as_ids)
        )
        account.note(merged, "customers whose email comes in several letter cases")
        if self._has("email"):
            emails = as_text(
                self._of_order(self._column("email"), "email"), lambda values: values.str.lower()
            )
            shared = identities.stand_ins(ids, emails) if guests is None else [guests] if guests else []
            ids, count = identities.completed(identities.without(ids, shared), emails)
            which = f"the shared id {listed(shared)} or none" if shared else "no customer id"
            account.note(count, f"rows with {which}, told apart by email")
        else:
            shared = [guests] if guests else []
            if guests is None and (crowd := identities.crowd(ids)):
                shared = [crowd]
                how = remedy("guests=''", "--guests ''", "switch on “Every id is one customer”")
                account.warnings.append(
                    f"Customer {crowd!r} has far more rows than any other, so it was taken for the id that all "
                    f"guests share. If it is one person, {how}."
                )
            for value in shared:
                self.drop(ids == value, f"by guests, who share the id {value!r}")
        account.options["guests"] = guests if guests is not None else next(iter(shared), None)
        self.drop(ids.isna(), "with no customer")
        return ids

    def _items(self, item_ids: Callable[[pd.Series], pd.Series]) -> pd.Series:
        ids = as_text(self._column("item"), item_ids)
        if self.names is not None:
            real = identities.without(ids, identities.stand_ins(ids, self.names))
            ids, _ = identities.completed(real, self.names)
            self.account.note(
                (real.isna() & ids.notna() & self.kept).sum(), "rows with no item id, known by name"
            )
        self.drop(ids.isna(), "with no item")
        return ids

    def _by_amounts(self) -> np.ndarray | None:
        quantity = self._column("quantity") if self._has("quantity") else None
        if quantity is not None:
            positive = per_value(quantity, is_positive)
            self.drop(positive.isna(), "with an unreadable quantity")
            self.drop(~positive.fillna(True), "returned, or with a quantity of zero")
        if (
            not self._has("price")
            or (price := unit_prices(self._column("price"), quantity, self.item, self.account)) is None
        ):
            return None
        refunds = (price < 0) & self.kept
        # A ledger writes every payment as a negative amount.
        if 2 * refunds.sum() > self.kept.sum():
            return -price
        self.drop(refunds, "with a negative price, so a refund or a discount")
        return price

    def _dates(self) -> np.ndarray:
        column = self._of_order(self._column("date"), "date")
        read, dayfirst = read_dates(
            column if self.kept.all() else column.where(self.kept), self.request.dayfirst
        )
        self.account.options["dayfirst"] = dayfirst
        self.drop(read.isna(), "with an unreadable date")
        dates = read.to_numpy()
        if not self.kept.any():
            return dates
        days = dates.view(np.int64) // 86_400
        first, last = usual_span(days[self.kept])
        outlying = ((days < first) | (days > last)) & self.kept
        if outlying.any() and not self.request.keep_outliers:
            self.drop(outlying, "with a date far from all the others")
            how = remedy("keep_outliers=True", "--keep-outliers", "switch on “Keep outlying dates”")
            self.account.warnings.append(
                f"Dates far from the rest ({day_text(first)} to {day_text(last)}) were left out, so that they do "
                f"not set the windows: {listed(map(day_text, np.unique(days[outlying])), 5)}. To keep them, {how}."
            )
        if first < day_number(pd.Timestamp("1980")) or last > day_number(pd.Timestamp.now()) + 366:
            self.account.warnings.append(
                f"The dates run from {day_text(first)} to {day_text(last)}, which is unlikely for sales. The "
                f"first is written {str(column.iloc[int(self.kept.argmax())])!r}. Save them as YYYY-MM-DD, or "
                f"if the column is wrong, {naming('date')}."
            )
        return dates

    def _check(self) -> None:
        account = self.account
        for role, ids in (("customer", self.customer), ("item", self.item)):
            values = coded(ids)[1]
            for marker in values[is_blank(values)]:
                count = ((ids == marker) & self.kept).sum()
                account.note(count, f"rows whose {role} is {marker!r}, which was taken for an id")
        faults = {"with no customer": "customer", "with no item": "item", "with an unreadable date": "date"}
        faults["with an unreadable quantity"] = "quantity"
        advice = [
            f"{count:,} of {len(self.kept):,} rows were left out {reason}. If {listed(account.columns[role])} "
            f"is the wrong column, {naming(role)}."
            for reason, role in faults.items()
            if (count := account.left_out.get(reason, 0)) > 0.3 * len(self.kept)
        ]
        if not self.kept.any():
            reasons = "; ".join(f"{count:,} {reason}" for reason, count in account.left_out.items())
            cause = advice[0] if advice else f"Left out: {reasons}." if reasons else "It has no rows."
            raise DataError(f"{self.table.label} holds no purchases. {cause}")
        account.warnings += advice
