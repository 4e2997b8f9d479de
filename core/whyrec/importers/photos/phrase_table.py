"""Reading a table of the phrases in which photos are described."""

import pandas as pd

from whyrec.errors import DataError
from whyrec.importers.tables.header_detection import ExpectedHeader
from whyrec.importers.tables.sources import Source
from whyrec.importers.tables.table import read_table
from whyrec.store.paths import BUNDLE

DEFAULT_VOCABULARY = BUNDLE / "assets" / "vocabulary.csv"
PROMPT = "a photo of "
_COLUMNS = ["phrase", "group", "prompt"]
_MOST = 5000


def read_phrases(source: Source) -> pd.DataFrame:
    """Read [phrase, group, prompt] from a table that has at least the first, and fill in the other two."""
    # It is read as a side table of items is, whose one column of ids is "phrase".
    file = read_table(source, ExpectedHeader(("item",), {"item": ["phrase"]}))
    cells = file.cells.rename(columns=str.casefold).astype("str")
    if "phrase" not in cells or cells.columns.has_duplicates:
        raise DataError(
            f"{file.label} needs one column named 'phrase'. It may also have 'group' and 'prompt'."
        )
    table = cells.reindex(columns=_COLUMNS).astype("str").dropna(subset="phrase").reset_index(drop=True)
    if (repeated := table["phrase"].str.casefold().duplicated()).any():
        raise DataError(f"{file.label} lists {table['phrase'][repeated].iloc[0]!r} twice. Keep one of them.")
    if not 2 <= len(table) <= _MOST:
        raise DataError(f"A vocabulary takes 2 to {_MOST:,} phrases, and {file.label} has {len(table):,}.")
    return table.fillna({"group": "other", "prompt": PROMPT + table["phrase"]})
