"""Reading a table that names some customers, such as a mailer's list of those who unsubscribed."""

import pandas as pd

from whyrec.data.column_names import candidate_columns
from whyrec.errors import DataError, quote_names
from whyrec.importers.tables.header_detection import ExpectedHeader
from whyrec.importers.tables.sources import Sources
from whyrec.importers.tables.table import read_table
from whyrec.importers.tables.value_parsing import as_ids


def read_customer_ids(source: Sources, known: pd.Index) -> list[str]:
    """Return the ids in the column of customers that has most of the `known` ones."""
    table = read_table(source, ExpectedHeader(["customer"]))
    if not (names := candidate_columns(list(table.cells), "customer")):
        raise DataError(
            f"{table.label} has no customer column among {quote_names(table.header)}. "
            "Put 'customer' on the first line, above the ids."
        )
    columns, lowered = (as_ids(table.cells[name]).dropna() for name in names), known.str.lower()
    return max(columns, key=lambda ids: ids.str.lower().isin(lowered).sum()).tolist()
