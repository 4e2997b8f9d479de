"""Reading a table of what a shop has in stock."""

import re

import pandas as pd

from whyrec.data.column_names import candidate_columns, columns_named_like, normalize_name
from whyrec.errors import DataError, quote_names
from whyrec.importers.tables.header_detection import ExpectedHeader
from whyrec.importers.tables.sources import Sources
from whyrec.importers.tables.table import read_table
from whyrec.importers.tables.value_parsing import as_ids, is_positive

# The likeliest first. What is free to sell says more than what is on the shelf.
_LEVELS = (
    "(is)?(available|availability)(quantity|qty|stock|units)?|(quantity|qty)available",
    "(is|units|quantity|qty)?(in)?stock(level|count|quantity|qty|onhand)?|(quantity|qty)?onhand",
    "(variant)?inventory(quantity|qty|level)?|stockstatus|(lager)?bestand",
)
_HAS = "yes|y|true|instock|available|lowstock"
_LACKS = "no|n|false|outofstock|soldout|unavailable|discontinued|(on)?backorder"


def read_stock(source: Sources) -> list[str]:
    """Return the ids of the items in stock, from a table of items with a quantity, or yes and no.

    An item with a row for each warehouse needs one that has it.
    """
    table = read_table(source, ExpectedHeader(["item"]))
    header = list(table.cells)
    levels = [name for pattern in _LEVELS for name in header if re.fullmatch(pattern, normalize_name(name))]
    levels += columns_named_like(header, "quantity")
    ids = candidate_columns(header, "item") or [name for name in header if normalize_name(name) == "id"]
    if not ids or not levels:
        raise DataError(
            f"{table.label} has no {'stock' if ids else 'item'} column among {quote_names(table.header)}. "
            "Name its columns 'item' and 'stock', with a quantity or yes and no in the second."
        )
    cells = table.cells.dropna(subset=ids[0])
    if cells.empty:
        raise DataError(f"{table.label} lists no items, so nothing would be in stock.")
    level = cells[levels[0]].astype("str").str.normalize("NFKC")
    words = level.map(normalize_name, na_action="ignore").astype("str")
    has = is_positive(level).mask(words.str.fullmatch(_HAS), True).mask(words.str.fullmatch(_LACKS), False)
    if len(unread := level[has.isna() & level.notna()]):
        raise DataError(
            f"At {table.place(unread.index[0])}, {levels[0]!r} holds {unread.iloc[0]!r}. "
            "Give a quantity, or yes or no."
        )
    stocked: pd.Series = as_ids(cells[ids[0]].astype("str"))[has.fillna(False).to_numpy(bool)]
    return stocked.dropna().tolist()
