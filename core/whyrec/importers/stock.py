"""Reading a table of what a shop has in stock."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from whyrec.data.column_names import candidate_columns, columns_named_like, normalize_name
from whyrec.errors import DataError, quote_names
from whyrec.importers.sales.prices import has_three_decimals, row_amounts
from whyrec.importers.tables.date_parsing import DateFormat, read_dates
from whyrec.importers.tables.header_detection import ExpectedHeader
from whyrec.importers.tables.sources import Sources
from whyrec.importers.tables.table import Table, read_table
from whyrec.importers.tables.value_parsing import as_ids, is_blank

# The likeliest first. What is free to sell says more than what is on the shelf.
_LEVELS = (
    "(is|quantity|qty|stock)?(available|availability)(quantity|qty|stock|units|noteditable|tosell|forsale)?"
    "|free(stock|quantity|qty|tosell|touse)",
    "(is|units|quantity|qty)?(in)?stock(level|count|quantity|qty|onhand)?|(quantity|qty)?onhand(current)?",
    "(variant)?inventory(quantity|qty|level)?|stockstatus|(lager)?bestand",
)
_HELD = (
    "(quantity|qty|stock|units)?(committed|reserved|allocated|unavailable|damaged|reserviert|reservado)"
    "(quantity|qty|stock|units|noteditable)?"
)
_HAS = "yes|y|true|instock|available|lowstock"
_LACKS = "no|n|false|outofstock|soldout|unavailable|discontinued|(on)?backorder|notstocked"
# Columns that can take a product off sale whatever its stock, and the values that do.
_LISTING = "(product)?status|(is)?(published|active|enabled)(ononlinestore)?"
_OFF_SALE = f"{_LACKS}|0|draft|archived|unlisted|unpublished|inactive|disabled|hidden|private|deleted"
_WITHDRAWN = "(is)?(archived|discontinued|deleted|hidden|inactive|disabled)"
_SIZE = "(variant)?size|taille|grosse|groesse|talla|taglia|maat"
_DATE = "(stock|snapshot|report|count|export)?date|asof(date)?|(last)?(counted|exported|updated)(at|on)?"


@dataclass(frozen=True)
class Stock:
    """What a stock table says, as the fields of `Policy` that have these names."""

    in_stock: list[str]
    sizes: dict[str, dict[str, bool]]
    stock_date: str


def read_stock(source: Sources) -> Stock:
    """Read a table of items with a quantity, or yes and no, such as Shopify's products or inventory.

    An item with a row for each warehouse needs one that has it.
    """
    table = read_table(source, ExpectedHeader(["item"]))
    cells = table.cells.astype("str")
    ids = _item_ids(table, cells)
    has = _has_stock(table, cells[ids.notna()])
    if has.empty:
        raise DataError(f"{table.label} lists no items, so nothing would be in stock.")
    for name in _columns(cells, "(variant)?inventorytracker"):
        # Shopify sells an untracked product without counting it, and gives it a quantity of 0.
        has |= cells[name][has.index].isna()
    for name in _columns(cells, _LISTING):
        listing = _of_product(cells, name)[has.index]
        has &= ~(_words(listing).str.fullmatch(_OFF_SALE) | listing.str.fullmatch(r"-1(\.0)?|0\.0"))
    for name in _columns(cells, _WITHDRAWN):
        has &= ~_words(cells[name][has.index]).str.fullmatch(rf"{_HAS}|x|10?|{_WITHDRAWN}")
    by_size = has.groupby([ids[has.index], _sizes(cells)[has.index]]).any()
    broken = by_size[by_size.groupby(level=0).transform("nunique") > 1]
    sizes = {item: own.droplevel(0).to_dict() for item, own in broken.groupby(level=0)}
    return Stock(ids[has.index[has]].tolist(), sizes, str(_counted_on(source, cells)))


def _columns(cells: pd.DataFrame, pattern: str) -> list[str]:
    return [name for name in cells if re.fullmatch(pattern, normalize_name(name))]


def _words(column: pd.Series) -> pd.Series:
    return column.map(normalize_name, na_action="ignore").astype("str")


def _of_product(cells: pd.DataFrame, name: str) -> pd.Series:
    """Return a column that Shopify fills only on a product's first row, filled for all of its variants."""
    handles = _columns(cells, "(url)?handle")
    return cells[name].fillna(cells[name].groupby(cells[handles[0]]).ffill()) if handles else cells[name]


def _item_ids(table: Table, cells: pd.DataFrame) -> pd.Series:
    """Return each row's item. A Shopify variant with no SKU goes by the name that its order lines have."""
    if not (names := candidate_columns(list(cells), "item") or _columns(cells, "id")):
        raise _missing_column_error(table, "item")
    ids = as_ids(cells[names[0]])
    if (titles := _columns(cells, "title")) and (options := _columns(cells, r"option\dvalue")):
        variant = cells[options[0]]
        for name in options[1:]:
            variant = (variant + " / " + cells[name]).fillna(variant)
        ids = ids.fillna(
            (_of_product(cells, titles[0]) + " - " + variant).str.removesuffix(" - Default Title")
        )
    return ids


def _named_levels(cells: pd.DataFrame) -> list[str]:
    levels = [name for pattern in _LEVELS for name in _columns(cells, pattern)]
    return levels + columns_named_like(list(cells), "quantity")


def _level_columns(cells: pd.DataFrame) -> Sequence[str]:
    """Return the column of the stock, or those of Shopify's inventory that are named after its locations."""
    levels = _named_levels(cells)
    if not levels and (last_detail := _columns(cells, "coo")):
        return list(cells.columns[cells.columns.get_loc(last_detail[0]) + 1 :])
    return levels[:1]


def _has_stock(table: Table, cells: pd.DataFrame) -> pd.Series:
    """Return whether each row has any stock, beyond the units that are committed or reserved."""
    if not (names := _level_columns(cells)):
        raise _missing_column_error(table, "stock")
    has = np.any([_units(table, cells[name]) > 0 for name in names], axis=0)
    if held := _columns(cells, _HELD):
        # What is available has them taken off already. A flag beside the count may be written as 1.
        named = [name for name in _named_levels(cells) if name not in _columns(cells, _LEVELS[0])]
        if counts := [units for name in named if np.isfinite(units := _numbers(cells[name])).any()]:
            has &= ~(max(counts, key=np.nansum) <= sum(np.abs(_units(table, cells[name])) for name in held))
    return pd.Series(has, cells.index)


def _numbers(column: pd.Series) -> np.ndarray:
    """Read numbers or NaN. Both 1,200 and 1.200 are thousands, unless every value has three decimals."""
    numbers = column.mask(column.str.contains("(?i)[a-df-z]"))
    return row_amounts(
        numbers, "," if has_three_decimals(numbers) == numbers.str.contains(",").any() else "."
    )


def _units(table: Table, column: pd.Series) -> np.ndarray:
    """Read a column of quantities, in which a yes is any number, and a no or an empty cell is none."""
    level = column.mask(is_blank(column)).str.normalize("NFKC")
    words, units = _words(level), pd.Series(_numbers(level), level.index)
    units = units.mask(words.str.fullmatch(_HAS), np.inf).mask(words.str.fullmatch(_LACKS), 0)
    if len(unread := level[units.isna() & level.notna()]):
        raise DataError(
            f"At {table.place(unread.index[0])}, {column.name!r} holds {unread.iloc[0]!r}. "
            "Give a quantity, or yes or no."
        )
    return units.fillna(0).to_numpy()


def _missing_column_error(table: Table, role: str) -> DataError:
    return DataError(
        f"{table.label} has no {role} column among {quote_names(table.header)}. "
        "Name its columns 'item' and 'stock', with a quantity or yes and no in the second."
    )


def _sizes(cells: pd.DataFrame) -> pd.Series:
    """Return each row's size, from a column of sizes or from a Shopify option that is named so."""
    sizes = pd.Series(index=cells.index, dtype="str")
    for name in _columns(cells, _SIZE):
        sizes = sizes.fillna(cells[name])
    for name, value in zip(_columns(cells, r"option\dname"), _columns(cells, r"option\dvalue")):
        sizes = sizes.fillna(cells[value].where(_words(_of_product(cells, name)).str.fullmatch(_SIZE)))
    return sizes


def _counted_on(source: Sources, cells: pd.DataFrame) -> date:
    """Return the last day on which the stock can have been counted, by its files' times and its own dates."""
    sources = source if isinstance(source, list | tuple) else [source]
    paths = [Path(one).expanduser() for one in sources if isinstance(one, str | PathLike)]
    bounds = [date.today(), *(date.fromtimestamp(path.stat().st_mtime) for path in paths)]
    for name in _columns(cells, _DATE)[:1]:
        # 01/02/2024 has two readings, and the later one that is past bounds both.
        days = []
        for dayfirst in (True, False):
            with suppress(DataError):
                days += (
                    read_dates(cells[name].drop_duplicates(), DateFormat(dayfirst))[0]
                    .dropna()
                    .dt.date.tolist()
                )
        bounds += sorted(day for day in days if day <= bounds[0] + timedelta(1))[-1:]
    return min(bounds)
