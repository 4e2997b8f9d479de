"""Putting a table on the page, with a download that is safe to open in a spreadsheet."""

from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from whyrec.render.formats import to_csv


def show(table: pd.DataFrame, name: str, numbers: pd.DataFrame | None = None, **style: Any) -> None:
    """Show a table with a button that downloads it as CSV.

    `name` is unique on the page, and names the file. `numbers` is downloaded in place of rounded text.
    """
    # Columns are sized when a table is first drawn, so one that has gained a row needs a new key.
    style.setdefault("key", f"table-{name}-{len(table)}")
    with st.container(gap="xxsmall", horizontal_alignment="right"):
        st.dataframe(table, hide_index=True, **style)
        offer_download(table if numbers is None else numbers, name)


def offer_download(table: pd.DataFrame, name: str) -> None:
    """Show the button that downloads a table as `name`.csv."""
    st.download_button(
        "CSV",
        partial(to_csv, table),
        f"{name}.csv",
        "text/csv",
        key=f"download-{name}",
        on_click="ignore",
        type="tertiary",
        icon=":material/download:",
    )
