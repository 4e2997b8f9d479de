"""The column that plays each role in the sales, by its name and its values, with the reason."""

import numpy as np
import pandas as pd

from whyrec.data.column_names import Naming, called, candidates, no_column, plain, resolve
from whyrec.errors import DataError, Message, Remedy
from whyrec.importers.sales import column_contents, order_statuses, prices
from whyrec.importers.sales.export_layouts import EMAIL, spread
from whyrec.importers.sales.import_options import OPTIONAL_ROLES, SALES_ROLES, Account
from whyrec.importers.sales.product_column import choose_item
from whyrec.importers.tables.date_parsing import share_of_dates
from whyrec.importers.tables.table import Table
from whyrec.importers.tables.value_parsing import coded, recoded

# These only support another role, so their column may play that one too.
_SUPPORTING = ("item_name", "order", "email")


def choose_columns(table: Table, given: Naming, account: Account) -> None:
    for role in (*SALES_ROLES, *OPTIONAL_ROLES):
        if role in given and role not in account.columns:
            account.choose(role, resolve(given[role], table.header, table.label), "You named it.")
    taken = [name for role, names in account.columns.items() if role not in _SUPPORTING for name in names]
    if twice := [name for name in taken if taken.count(name) > 1]:
        raise DataError(f"{table.label}: {twice[0]!r} cannot play two roles. Name each role's own column.")
    chooser = _Chooser(table.cells, account)
    steps = {"date": chooser.date, "order": chooser.order, "customer": chooser.customer}
    steps |= {"item_name": chooser.item_name, "item": chooser.item, "email": chooser.email}
    steps |= {"quantity": chooser.quantity, "price": chooser.price, "status": chooser.status}
    for role, step in steps.items():
        if role not in account.columns and (role == "status" or not table.headless):
            step()
    if "item_name" not in account.columns:
        chooser.bare_name()
    for role in SALES_ROLES:
        if not account.columns.get(role):
            apart = account.columns.get("order") and (role == "item" or not account.columns.get("date"))
            hint = Message(
                " If the orders and their lines are two tables, add the other: ", Remedy("lines"), "."
            )
            raise no_column(table.label, role, table.header, table.headless, hint if apart else "")


def key_of(cells: pd.DataFrame, columns: list[str], between: str = " / ") -> pd.Series:
    """One column, or several as one. A row that lacks the first has no key."""
    key = cells[columns[0]]
    for name in columns[1:]:
        (left, lefts), (right, rights) = coded(key), coded(cells[name])
        codes, pairs = pd.factorize(left.astype(np.int64) * (len(rights) + 1) + right + 1)
        first, second = (
            pd.Series(values.astype("str").str.removesuffix(".0").array.take(places, allow_fill=True))
            for values, places in (
                (lefts, pairs // (len(rights) + 1)),
                (rights, pairs % (len(rights) + 1) - 1),
            )
        )
        key = recoded(codes, first + (between + second).fillna(""))
    return key


class _Chooser:
    """A method for each role. It records a choice in the account, or leaves the role open."""

    def __init__(self, cells: pd.DataFrame, account: Account) -> None:
        self.cells, self.account = cells, account

    def _chosen(self, *roles: str) -> list[str]:
        return list(dict.fromkeys(name for role in roles for name in self.account.columns.get(role, ())))

    def _free(self) -> list[str]:
        taken = self._chosen(*(role for role in self.account.columns if role not in _SUPPORTING))
        return [name for name in self.cells if name not in taken]

    def _basket(self) -> pd.Series:
        columns = self._chosen("order") or self._chosen("customer", "date") or list(self.cells)[:1]
        return column_contents.baskets(self.cells, columns)

    def date(self) -> None:
        free = self._free()
        named = called(free, "date")
        shares = {name: share_of_dates(self.cells[name]) for name in named}
        parts = [name for part in ("year", "month", "day") for name in free if plain(name) == part]
        best = max(shares.values(), default=0)
        if best:
            name = next(name for name in named if shares[name] >= best / 2)
            passed = "".join(f" {other!r} has fewer dates." for other in named[: named.index(name)])
            self.account.choose("date", [name], f"It is named like a sale's date, and holds dates.{passed}")
        elif len(parts) == 3:
            self.account.choose("date", parts, "Together they make a date.")
        elif named:
            self.account.choose("date", named[:1], "It is named like a sale's date.")
        else:
            dates = [
                name
                for name in free
                if column_contents.share_matching(self.cells[name], r"\d+[-./]\d+[-./]\d.*")
            ]
            dates = [
                name
                for name in dates
                if not order_statuses.is_flag(self.cells[name]) and "birth" not in plain(name)
            ]
            if len(dates) == 1 and share_of_dates(self.cells[dates[0]]) > 0.9:
                self.account.choose("date", dates, "It is the only column of dates.")

    def order(self) -> None:
        named = called(self._free(), "order")
        # A line's own number is an order's too, but one that joins no lines.
        named.sort(
            key=lambda name: (column_contents.variety(self.cells[name]) == 1, self.cells[name].hasnans)
        )
        for name in named:
            column = self.cells[name]
            numbered = column_contents.share_matching(column, r"\S*\d\S*") > 0.9
            dates = [self.cells[date] for date in self._chosen("date")[:1]]
            if numbered and all(column_contents.agreement(column, date) > 0.95 for date in dates):
                self.account.choose("order", [name], "It holds order numbers, each with one date.")
                return

    def customer(self) -> None:
        cells, free = self.cells, self._free()
        named = called(free, "customer")
        if not named:
            emails = [name for name in free if column_contents.share_matching(cells[name], EMAIL) > 0.9]
            if len(emails) == 1:
                self.account.choose("customer", emails, "It is the only column of email addresses.")
            return
        passed = ""
        if len(named) > 1:
            faults = self._customer_faults(named)
            sound = [name for name in named if name not in faults] or named
            passed = "".join(f" {name!r} {faults[name]}." for name in named[: named.index(sound[0])])
            named = sound
        self.account.choose("customer", named[:1], f"It is named like a customer.{passed}")
        for other in named[1:2]:
            pair = cells[named[0]], cells[other]
            if not called([other], "email") and column_contents.agreement(*pair) < 0.9:
                self.account.warn(
                    f"{other!r} could be the customer too, and splits some customers of {named[0]!r} into "
                    "several. To use it, ",
                    Remedy("columns", {"customer": other}),
                    ".",
                )

    def _customer_faults(self, named: list[str]) -> dict[str, str]:
        cells, order = self.cells, self._chosen("order")
        fill = {
            name: column_contents.filled(spread(cells[name], cells[order[0]]) if order else cells[name])
            for name in named
        }
        visits = [cells[name] for name in self._chosen("date")[:1]]
        # Some systems give each order a customer id of its own, beside the person's.
        once = {
            name for name in named for visit in visits if column_contents.agreement(cells[name], visit) == 1
        }
        returning = [
            name for name in named if name not in once and not column_contents.is_constant(cells[name])
        ]
        emails = called(named, "email")
        faults = {}
        for name in named:
            completed = name not in emails and fill[name] and any(fill[email] for email in emails)
            if fill[name] < max(fill.values()) / 2 and not completed:
                faults[name] = "is mostly empty" if fill[name] else "is empty"
            elif column_contents.is_constant(cells[name]):
                faults[name] = "is the same in every row"
            elif name in once and any(self._is_person(other, name) for other in returning):
                faults[name] = "never comes back on another date"
        return faults

    def _is_person(self, name: str, than: str) -> bool:
        """Whether it joins many of the other's customers, and not just a few namesakes."""
        return (
            not plain(name).endswith("name")
            or column_contents.agreement(self.cells[name], self.cells[than]) < 0.5
        )

    def email(self) -> None:
        for name in called(self._free(), "email"):
            if column_contents.share_matching(self.cells[name], EMAIL) > 0.5:
                self.account.choose("email", [name], "It tells apart customers who have no id of their own.")
                return

    def item_name(self) -> None:
        for name in called(self._free(), "item_name"):
            column = self.cells[name]
            if (
                column_contents.filled(column)
                and column_contents.share_matching(column, r"mrs?\.?|ms\.?|miss|dr\.?") < 0.5
            ):
                self.account.choose("item_name", [name], "It is named like a product's name.")
                return

    def item(self) -> None:
        if len(self.cells.columns):
            names = next(iter(self._chosen("item_name")), None)
            free = [name for name in self.cells if name in self._free() or name == names]
            choose_item(self.cells[free], names, self._basket(), self.account)

    def bare_name(self) -> None:
        """A column called Name may be the order's, the customer's or the product's."""
        for name in (name for name in self._free() if plain(name) == "name"):
            pairs = [(self.cells[item], self.cells[name]) for item in self._chosen("item")]
            if pairs and all(
                min(column_contents.agreement(a, b), column_contents.agreement(b, a)) > 0.9 for a, b in pairs
            ):
                is_text = column_contents.share_matching(self.cells[name], r".*\pL.*") > 0.9
                if is_text and column_contents.variety(self.cells[name]) < 1:
                    self.account.choose("item_name", [name], "Each item has one of its values.")

    def quantity(self) -> None:
        for name in called(self._free(), "quantity"):
            if column_contents.share_matching(self.cells[name], prices.AMOUNT) >= 0.5:
                self.account.choose("quantity", [name], "It is named like a quantity, and holds numbers.")
                return

    def price(self) -> None:
        for name in candidates(self._free(), "price"):
            column = self.cells[name]
            if column_contents.share_matching(column, prices.AMOUNT) < 0.8:
                continue
            if not called([name], "total") or not prices.is_order_total(column, self._basket()):
                self.account.choose("price", [name], "It is named like a price, and holds amounts.")
                return

    def status(self) -> None:
        free = [name for name in self._free() if name not in self._chosen(*_SUPPORTING)]
        if found := order_statuses.status_columns(self.cells[free]):
            self.account.choose("status", found, "It says what became of each row.")
