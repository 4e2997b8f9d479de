"""Guessing the column that plays each role in the sales, by its name and its values, with the reason."""

import re

import numpy as np
import pandas as pd

from whyrec.data import column_names
from whyrec.data.column_names import candidate_columns, columns_named_like, normalize_name
from whyrec.data.consent import consent_columns
from whyrec.errors import DataError, Message, Remedy, quote_names
from whyrec.importers.sales import order_statuses, prices
from whyrec.importers.sales.columns import column_contents
from whyrec.importers.sales.columns.column_contents import (
    agreement,
    share_distinct,
    share_filled,
    share_matching,
)
from whyrec.importers.sales.columns.product_column import choose_item
from whyrec.importers.sales.export_layouts import EMAIL, fill_within_groups
from whyrec.importers.sales.import_options import OPTIONAL_ROLES, SALES_ROLES, ImportLog, ImportOptions
from whyrec.importers.sales.status_words import meanings
from whyrec.importers.tables.date_parsing import share_of_dates
from whyrec.importers.tables.table import Table
from whyrec.importers.tables.value_parsing import factorize, from_codes, is_rounded

# These only support another role, so their column may play that one too.
_SUPPORTING = ("item_name", "order", "email", "customer_name", "size")
# Without one of these, a later file's rows would mean something else. It may lack any other.
_ESSENTIAL = (*SALES_ROLES, "quantity", "status")


def choose_columns(table: Table, options: ImportOptions, log: ImportLog) -> None:
    """Log each role's column, as given or as guessed, and raise if a required one is missing."""
    for role, names in options.columns.items():
        if role not in (*SALES_ROLES, *OPTIONAL_ROLES) or role in log.columns:
            continue
        lacking = [name for name in names if not column_names.find_columns(name, table.header)]
        if not lacking or role not in options.inherited:
            log.choose(role, column_names.require_columns(names, table.header, table.label), "You named it.")
        elif role in _ESSENTIAL:
            fault = f"{table.label} lacks {lacking[0]!r}, which was the {role} in earlier files."
            has = f"It has {quote_names(table.header)}."
            raise DataError(f"{fault} {has} To name another, ", Remedy("columns", {role: None}), ".")
    taken = [name for role, names in log.columns.items() if role not in _SUPPORTING for name in names]
    if twice := [name for name in taken if taken.count(name) > 1]:
        raise DataError(f"{table.label}: {twice[0]!r} cannot play two roles. Name each role's own column.")
    guesser = _ColumnGuesser(table.cells, log)
    # A later guess may rest on an earlier one.
    guesses = {
        "date": guesser.guess_date,
        "order": guesser.guess_order,
        "customer": guesser.guess_customer,
        "item_name": guesser.guess_item_name,
        "item": guesser.guess_item,
        "email": guesser.guess_email,
        "quantity": guesser.guess_quantity,
        "quantity_returned": guesser.guess_quantity_returned,
        "price": guesser.guess_price,
        "consent": guesser.guess_consent,
        "status": guesser.guess_status,
        "size": guesser.guess_size,
        "customer_name": guesser.guess_customer_name,
    }
    for role, guess in guesses.items():
        # A later file may have one more column of consent than the first had.
        is_open = role not in log.columns or (
            role == "consent" and role in options.inherited and log.columns[role]
        )
        if is_open and (role == "status" or not table.headless):
            guess()
    if "item_name" not in log.columns:
        guesser.guess_item_name_from_values()
    if lacking := [role for role in ("customer", "item") if role not in log.columns and table.headings]:
        log.choose(lacking[0], [table.headings], "It is the heading above each group of rows.")
    for role in SALES_ROLES:
        if not log.columns.get(role):
            apart = log.columns.get("order") and (role == "item" or not log.columns.get("date"))
            advice = " If the orders and their lines are two tables, add the other: "
            hint = Message(advice, Remedy("lines"), ".") if apart else ""
            raise column_names.missing_column_error(table.label, role, table.header, table.headless, hint)


def combine_columns(cells: pd.DataFrame, columns: list[str], between: str = " / ") -> pd.Series:
    """Join the text of one or more columns by `between`. A row that lacks the first has no value."""
    key = cells[columns[0]]
    for name in columns[1:]:
        (left, lefts), (right, rights) = factorize(key), factorize(cells[name])
        codes, pairs = pd.factorize(left.astype(np.int64) * (len(rights) + 1) + right + 1)
        left_places, right_places = np.divmod(pairs, len(rights) + 1)
        first, second = (
            pd.Series(values.astype("str").str.removesuffix(".0").array.take(places, allow_fill=True))
            for values, places in ((lefts, left_places), (rights, right_places - 1))
        )
        key = from_codes(codes, first + (between + second).fillna(""))
    return key


def is_net_quantity(name: str) -> bool:
    """Return whether a column's name says that returns are taken off, as "Quantity (- Refund)" does."""
    return bool(re.search(r"net|\(-", name, re.IGNORECASE))


def _has_rounded(column: pd.Series) -> bool:
    return bool(is_rounded(factorize(column)[1].astype("str")).any())


class _ColumnGuesser:
    """The guesses at each role's column. A method records its choice in the log, or leaves the role open."""

    def __init__(self, cells: pd.DataFrame, log: ImportLog) -> None:
        self.cells, self.log = cells, log

    def _chosen_for(self, *roles: str) -> list[str]:
        return list(dict.fromkeys(name for role in roles for name in self.log.columns.get(role, ())))

    def _free_columns(self) -> list[str]:
        taken = self._chosen_for(*(role for role in self.log.columns if role not in _SUPPORTING))
        return [name for name in self.cells if name not in taken]

    def _basket_numbers(self) -> pd.Series:
        """Return a number for each of the first rows, by its order or else by its customer and date."""
        columns = self._chosen_for("order") or self._chosen_for("customer", "date") or list(self.cells)[:1]
        return column_contents.basket_numbers(self.cells, columns)

    def guess_date(self) -> None:
        """Choose the date: by name and values, or a year, month and day, or the only column of dates."""
        free = self._free_columns()
        named = columns_named_like(free, "date")
        shares = {name: share_of_dates(self.cells[name]) for name in named}
        parts = [name for part in ("year", "month", "day") for name in free if normalize_name(name) == part]
        best = max(shares.values(), default=0)
        if best:
            name = next(name for name in named if shares[name] >= best / 2)
            passed = "".join(f" {other!r} has fewer dates." for other in named[: named.index(name)])
            self.log.choose("date", [name], f"It is named like a sale's date, and holds dates.{passed}")
        elif len(parts) == 3:
            self.log.choose("date", parts, "Together they make a date.")
        elif named:
            self.log.choose("date", named[:1], "It is named like a sale's date.")
        else:
            dates = [
                name
                for name in free
                if share_matching(self.cells[name], r"\d+[-./]\d+[-./]\d.*")
                and not order_statuses.is_cancellation_flag(self.cells[name])
                and "birth" not in normalize_name(name)
            ]
            if len(dates) == 1 and share_of_dates(self.cells[dates[0]]) > 0.9:
                self.log.choose("date", dates, "It is the only column of dates.")

    def guess_order(self) -> None:
        named = columns_named_like(self._free_columns(), "order")
        # A line's own number is an order's too, but one that joins no lines.
        named.sort(key=lambda name: (share_distinct(self.cells[name]) == 1, self.cells[name].hasnans))
        for name in named:
            column = self.cells[name]
            numbered = share_matching(column, r"\S*\d\S*") > 0.9
            dates = [self.cells[date] for date in self._chosen_for("date")[:1]]
            if numbered and all(agreement(column, date) > 0.95 for date in dates):
                self.log.choose("order", [name], "It holds order numbers, each with one date.")
                return

    def guess_customer(self) -> None:
        """Choose a customer column that is filled and comes back, or else the only column of emails."""
        cells, free = self.cells, self._free_columns()
        named = columns_named_like(free, "customer")
        if not named:
            emails = [name for name in free if share_matching(cells[name], EMAIL) > 0.9]
            if len(emails) == 1:
                self.log.choose("customer", emails, "It is the only column of email addresses.")
            return
        passed = ""
        if len(named) > 1:
            faults = self._customer_faults(named)
            sound = [name for name in named if name not in faults] or named
            passed = "".join(f" {name!r} {faults[name]}." for name in named[: named.index(sound[0])])
            named = sound
        self.log.choose("customer", named[:1], f"It is named like a customer.{passed}")
        for other in named[1:2]:
            pair = cells[named[0]], cells[other]
            if not columns_named_like([other], "email") and agreement(*pair) < 0.9:
                self.log.warn(
                    f"{other!r} could be the customer too, and splits some customers of {named[0]!r} into "
                    "several. To use it, ",
                    Remedy("columns", {"customer": other}),
                    ".",
                )

    def _customer_faults(self, named: list[str]) -> dict[str, str]:
        """Return why each of the `named` columns that cannot be the customer cannot, such as "is empty"."""
        cells, order = self.cells, self._chosen_for("order")
        whole = (fill_within_groups(cells[name], cells[order[0]]) if order else cells[name] for name in named)
        fill = dict(zip(named, map(share_filled, whole)))
        visits = [cells[name] for name in self._chosen_for("date")[:1]]
        # Some systems give each order a customer id of its own, beside the person's.
        once = {name for name in named for visit in visits if agreement(cells[name], visit) == 1}
        # A ledger's account code has a few values, where the people have many.
        distinct = {name: cells[name].nunique() for name in named}
        most = max((distinct[name] for name in named if name not in once), default=0)
        varied = [name for name in named if distinct[name] > np.clip(most // 4, 1, 5)]
        returning = [name for name in varied if name not in once]
        emails = columns_named_like(named, "email")
        faults = {}
        for name in named:
            completed = name not in emails and fill[name] and any(fill[email] for email in emails)
            if fill[name] < max(fill.values()) / 2 and not completed:
                faults[name] = "is mostly empty" if fill[name] else "is empty"
            elif name not in varied and not _has_rounded(cells[name]):
                faults[name] = "has too few different values"
            elif name in once and any(self._is_person(other, name) for other in returning):
                faults[name] = "never comes back on another date"
        return faults

    def _is_person(self, name: str, than: str) -> bool:
        """Return whether column `name` joins many customers of column `than`, not just a few namesakes."""
        return (
            not normalize_name(name).endswith("name") or agreement(self.cells[name], self.cells[than]) < 0.5
        )

    def guess_email(self) -> None:
        for name in columns_named_like(self._free_columns(), "email"):
            if share_matching(self.cells[name], EMAIL) > 0.5:
                self.log.choose("email", [name], "It tells apart customers who have no id of their own.")
                return

    def guess_customer_name(self) -> None:
        """Choose a column that names people, if some have neither a whole id nor an email."""
        cells, chosen = self.cells, self._chosen_for("customer", "email")
        if not chosen or any(
            share_filled(cells[one]) == 1 and not _has_rounded(cells[one]) for one in chosen
        ):
            return
        free = [name for name in self._free_columns() if name not in self._chosen_for(*_SUPPORTING)]
        parts = [columns_named_like(free, part)[:1] for part in ("first_name", "last_name")]
        keys = [[name] for name in columns_named_like(free, "customer_name")]
        for key in [*keys, *([[*parts[0], *parts[1]]] if all(parts) else [])]:
            names = combine_columns(cells, key)
            if share_filled(names) and agreement(names, cells[chosen[0]]) > 0.8 and not _has_rounded(names):
                self.log.choose("customer_name", key, "It tells apart customers who have no id and no email.")
                return

    def guess_size(self) -> None:
        if found := [
            name for name in columns_named_like(self._free_columns(), "size") if self.cells[name].count()
        ]:
            self.log.choose("size", found[:1], "It is named like a size or a variant.")

    def guess_consent(self) -> None:
        if found := consent_columns(self.cells[self._free_columns()]):
            self.log.choose(
                "consent", [*self._chosen_for("consent"), *found], "It says who agrees to marketing."
            )

    def guess_item_name(self) -> None:
        for name in columns_named_like(self._free_columns(), "item_name"):
            column = self.cells[name]
            if share_filled(column) and share_matching(column, r"mrs?\.?|ms\.?|miss|dr\.?") < 0.5:
                self.log.choose("item_name", [name], "It is named like a product's name.")
                return

    def guess_item(self) -> None:
        if len(self.cells.columns):
            names = next(iter(self._chosen_for("item_name")), None)
            free = [name for name in self.cells if name in self._free_columns() or name == names]
            choose_item(self.cells[free], names, self._basket_numbers(), self.log)

    def guess_item_name_from_values(self) -> None:
        """Take a column called just Name for the product's, if each item has one of its values.

        Such a column may as well be the order's or the customer's.
        """
        for name in (name for name in self._free_columns() if normalize_name(name) == "name"):
            pairs = [(self.cells[item], self.cells[name]) for item in self._chosen_for("item")]
            if pairs and all(min(agreement(a, b), agreement(b, a)) > 0.9 for a, b in pairs):
                is_text = share_matching(self.cells[name], r".*\pL.*") > 0.9
                if is_text and share_distinct(self.cells[name]) < 1:
                    self.log.choose("item_name", [name], "Each item has one of its values.")

    def guess_quantity(self) -> None:
        named = columns_named_like(self._free_columns(), "quantity")
        for name in sorted(named, key=lambda name: not is_net_quantity(name)):
            if share_matching(self.cells[name], prices.AMOUNT) >= 0.1:
                self.log.choose("quantity", [name], "It is named like a quantity, and holds numbers.")
                return

    def guess_quantity_returned(self) -> None:
        """Choose the columns of units that came back. One called Returned is a flag, if none is above 1."""
        found = []
        for name in columns_named_like(self._free_columns(), "quantity_returned"):
            column = self.cells[name]
            is_flag = normalize_name(name) == "returned" and not share_matching(column, r"[2-9](\.0)?")
            if share_matching(column, prices.AMOUNT) >= 0.1 and not is_flag:
                found.append(name)
        if found:
            self.log.choose(
                "quantity_returned", found, "It counts the units that were returned or cancelled."
            )

    def guess_price(self) -> None:
        for name in candidate_columns(self._free_columns(), "price"):
            column = self.cells[name]
            if share_matching(column, prices.AMOUNT) < 0.8:
                continue
            is_total = columns_named_like([name], "total")
            if not is_total or not prices.is_order_total(column, self._basket_numbers()):
                self.log.choose("price", [name], "It is named like a price, and holds amounts.")
                return

    def guess_status(self) -> None:
        """Choose the columns of statuses. With none, point out in a first file any that behaves like one."""
        free = [name for name in self._free_columns() if name not in self._chosen_for(*_SUPPORTING)]
        if not (found := order_statuses.status_columns(self.cells[free])):
            alike = list(filter(self._behaves_like_status, free))
            values = {
                name: list(self.cells[name].value_counts().loc[lambda rows: rows > 0].index) for name in alike
            }
            found = [name for name in alike if "cancelled" in meanings(values[name]).values()][:1]
            for name in () if found or self.log.formats else alike:
                doubt = f"{name!r} may be the orders' status, and holds {quote_names(values[name])}."
                self.log.warn(f"{doubt} If some are no purchases, ", Remedy("columns", {"status": name}), ".")
        if found:
            self.log.choose("status", found, "It says what became of each row.")

    def _behaves_like_status(self, name: str) -> bool:
        """Return whether a column has a few words that go with the order, not the customer or the item."""
        column, keys = self.cells[name], self._chosen_for("customer", "item", "date")
        if len(keys) < 3 or not order_statuses.has_few_words(column) or share_filled(column) < 0.9:
            return False
        is_fixed = any(
            agreement(self.cells[key], column) > 0.99 for key in self._chosen_for("customer", "item")
        )
        return not is_fixed and agreement(self._basket_numbers(), column) > 0.99
