"""Bringing an export into one shape: a row for each line of an order, with all of that order's fields."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from whyrec.data import column_names
from whyrec.data.column_names import RoleColumns, candidate_columns, columns_named_like, normalize_name
from whyrec.errors import DataError, Remedy, quote_names
from whyrec.importers.sales import order_statuses
from whyrec.importers.sales.columns import column_contents
from whyrec.importers.sales.import_options import OPTIONAL_ROLES, SALES_ROLES, ImportLog, ImportOptions
from whyrec.importers.tables.date_parsing import share_of_dates
from whyrec.importers.tables.file_formats import UNNAMED
from whyrec.importers.tables.header_detection import ExpectedHeader
from whyrec.importers.tables.sources import Sources
from whyrec.importers.tables.table import Table, read_table
from whyrec.importers.tables.value_parsing import as_ids, as_text, factorize, from_codes

_LINE_ROLES = ("item", "item_name", "quantity", "quantity_returned", "price")
EMAIL = r"[^@\s]+@[^@\s]+"


def read_sales(source: Sources, lines: Sources | None, options: ImportOptions, log: ImportLog) -> Table:
    """Read the sales as one table with a row for each item of an order, joining any table of `lines`."""

    def read(source: Sources, roles: Sequence[str], max_rows: int | None) -> Table:
        wanted = partial(_columns_worth_reading, options.columns)
        return read_table(source, ExpectedHeader(roles, options.columns), options.encoding, wanted, max_rows)

    if lines is None:
        table = read(source, SALES_ROLES, options.max_rows)
    else:
        orders, others = (read(one, (*SALES_ROLES, "order"), None) for one in (source, lines))
        table = _join_orders_and_lines(orders, others, options.columns, log)
    return _unfold_numbered_columns(_fill_down_headings(table), options.columns, log)


def _columns_worth_reading(given: RoleColumns, head: pd.DataFrame) -> list[str]:
    """Return the columns that might play a role. The rest of a large export is never held in memory."""
    header = list(head)
    asked = [name for names in given.values() for name in names]
    names = {column for name in asked for column in column_names.find_columns(name, header)}
    hints = "cancelled", "newsletter", "first_name", "last_name", "currency"
    roles = (*SALES_ROLES, *OPTIONAL_ROLES, *hints)

    def might_serve(name: str) -> bool:
        stem = _split_number(name)[0]
        if name in (*names, header[0], UNNAMED) or any(
            candidate_columns([name, stem], role) for role in roles
        ):
            return True
        if normalize_name(name) in ("year", "month") or stem in asked:
            return True
        column = head[name].iloc[:1000].astype("str")
        is_date = column.str.contains(r"\d[-./]\d+[-./]\d").any() and share_of_dates(column) > 0.9
        is_email = column.str.fullmatch(EMAIL).mean() > 0.5
        is_status = order_statuses.share_of_known_statuses(column) > 0 or order_statuses.has_few_words(column)
        return is_date or is_email or is_status

    return list(filter(might_serve, header))


def _fill_down_headings(table: Table) -> Table:
    """Give each row the heading above it, where a report's rows stand in groups, as by customer.

    A heading is a row of one cell, and the table starts with one. Its column may also hold the sales' dates.
    """
    cells = table.cells
    # A row of units may come first.
    start = next((row for row in range(min(2, len(cells) - 1)) if cells.iloc[row].count() == 1), None)
    if cells.shape[1] < 3 or start is None:
        return table
    source, filled = cells.iloc[start].first_valid_index(), cells.count(axis=1)
    is_heading = cells[source].notna() & (filled == 1)
    # Rows of totals may have a label there too.
    is_shared = cells[source][(filled > filled.max() / 2) & (cells.index > start)].notna().mean() > 0.5
    if is_shared and start:
        return table
    name = "(heading)" if is_shared else source
    cells = cells.assign(**{name: cells[source].where(is_heading).ffill()})
    return replace(table, cells=cells, header=list(dict.fromkeys([*table.header, name])), headings=name)


def _join_orders_and_lines(first: Table, second: Table, given: RoleColumns, log: ImportLog) -> Table:
    """Return each line with its order's columns. Either table may be the one that holds the orders."""
    keys = [_candidate_order_columns(table, given) for table in (first, second)]
    pairs = [(one, other) for one in keys[0] for other in keys[1]]
    for pair in sorted(pairs, key=lambda pair: normalize_name(pair[0]) != normalize_name(pair[1])):
        sides = [(table, key, as_text(table.cells[key], as_ids)) for table, key in zip((first, second), pair)]
        if not factorize(sides[0][2])[1].isin(factorize(sides[1][2])[1]).any():
            continue
        sides.sort(key=lambda side: _likeness_to_lines(side[0].header))
        (orders, key, ids), (lines, line_key, line_ids) = sides
        break
    else:
        raise DataError(
            f"{first.label} and {second.label} share no order. One has {quote_names(first.header, 6)}, and "
            f"the other {quote_names(second.header, 6)}. To name the link, ",
            Remedy("columns", {"order": None}),
            ".",
        )
    cells = orders.cells.assign(**{key: ids}).dropna(subset=key).drop_duplicates()
    if (twice := cells[key].duplicated()).any():
        place, order = orders.place(twice.idxmax()), cells[key][twice].iloc[0]
        raise DataError(f"{place} repeats order {order!r} with other values. Keep one.")
    codes, values = factorize(line_ids)
    rows = np.append(pd.Index(cells[key].astype("str")).get_indexer(values), -1)[codes]
    log.note(len(cells) - len(np.unique(rows[rows >= 0])), "orders with no line, which hold no purchase")
    if lost := int((rows < 0).sum()):
        log.warnings.append(f"{lost:,} rows of {lines.label} have an order that {orders.label} lacks.")
    log.choose("order", [line_key], "It links the lines to their orders.")
    # Where both have a column, such as a status or a date, the line's own comes first.
    names = {name: f"order {name}" if name in lines.header else name for name in orders.header if name != key}
    added = {names[name]: cells[name].array.take(rows, allow_fill=True) for name in cells if name != key}
    return replace(
        lines,
        cells=lines.cells.assign(**added),
        header=[*lines.header, *names.values()],
        label=f"{first.label} with {second.label}",
        warnings=[*first.warnings, *second.warnings],
    )


def _likeness_to_lines(header: list[str]) -> int:
    has_date_and_customer = candidate_columns(header, "date") and candidate_columns(header, "customer")
    return bool(candidate_columns(header, "item")) - bool(has_date_and_customer)


def _candidate_order_columns(table: Table, given: RoleColumns) -> list[str]:
    asked = given.get("order", ())
    named = [column for name in asked for column in column_names.find_columns(name, table.header)]
    return named or columns_named_like(list(table.cells), "order")


def _split_number(name: str) -> tuple[str, int | None]:
    """Split a column's name from the number in it, as "Item 2 SKU" into ("Item SKU", 2)."""
    if not (match := re.fullmatch(r"(\D*?)[ _#.-]*(\d{1,3})(\D*)", name)):
        return name, None
    return (match[1] + match[3]).strip(" _"), int(match[2])


def _unfold_numbered_columns(table: Table, given: RoleColumns, log: ImportLog) -> Table:
    """Give each item a row of its own, where an order has its items in numbered columns."""
    families: dict[str, dict[int, str]] = {}
    for name in table.cells:
        stem, number = _split_number(name)
        if number is not None and stem and stem not in table.header:
            families.setdefault(stem, {})[number] = name
    stems = [stem for stem in families if len(families[stem]) > 1 or candidate_columns([stem], "item")]
    if "item" in given:
        things = [name for name in given["item"] if name not in table.header and name in stems]
    elif columns_named_like(table.header, "item"):
        return table
    else:
        things = [*columns_named_like(stems, "item"), *columns_named_like(stems, "item_name")]
    if not things:
        return table
    named = {name for role in _LINE_ROLES for name in given.get(role, ())}
    named |= {stem for role in _LINE_ROLES for stem in candidate_columns(list(families), role)}
    stems = [stem for stem in families if stem in named]
    numbers = sorted({number for stem in things for number in families[stem]})
    parts = []
    for number in numbers:
        own = {stem: table.cells[families[stem][number]] for stem in stems if number in families[stem]}
        part = pd.DataFrame(own).astype("str").reindex(columns=stems)
        parts.append(part[part[things].notna().any(axis=1)])
    items = pd.concat(parts)
    # An order with no item keeps one row, so that it is counted.
    items = pd.concat([items, items[:0].reindex(table.cells.index.difference(items.index))])
    items = items.sort_index(kind="stable")
    rows, folded = items.index.to_numpy(), [name for stem in stems for name in families[stem].values()]
    cells = table.cells.drop(columns=folded).take(rows).reset_index(drop=True)
    cells = cells.assign(**{stem: as_text(items[stem].astype("str")).array for stem in stems})
    log.note(len(table.cells), f"rows with up to {len(numbers)} items each, unfolded into {len(rows):,}")
    header = [*(name for name in table.header if name not in folded), *stems]
    return replace(
        table,
        cells=cells,
        header=header,
        files=table.files[rows],
        place=lambda row: table.place(int(rows[row])),
    )


def fill_within_groups(column: pd.Series, groups: pd.Series) -> pd.Series:
    """Fill each empty cell with the one value that its group has elsewhere."""
    codes, values = factorize(column)
    if codes.min(initial=0) >= 0:
        return column
    group = factorize(groups)[0]
    codes = np.where(codes < 0, column_contents.sole_code_by_group(group, codes)[group], codes)
    if pd.api.types.is_datetime64_any_dtype(column):
        return pd.Series(values.array.take(codes, allow_fill=True), column.index)
    return from_codes(codes, values).set_axis(column.index)


def is_written_once_per_group(column: pd.Series, groups: pd.Series) -> bool:
    """Return whether a column is a field of a whole group, written on one of its rows, and not on each."""
    group, has_value = factorize(groups)[0], column.notna().to_numpy()
    counts = np.bincount(group[has_value & (group >= 0)], minlength=1)
    firsts = ~pd.Series(group).duplicated().to_numpy()
    is_usual = counts.sum() >= 0.9 * firsts.sum()
    return bool(counts.max() == 1 and (is_usual or firsts[has_value].all()))
