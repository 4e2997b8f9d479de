"""The form for sales: what was understood of the files, before anything is stored."""

from dataclasses import dataclass
from typing import Any

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from app.common import plots, text
from app.importing import corrections, summary
from app.importing.file_reader import FileReader, Refusal
from app.importing.files import TYPES, Form, fail, show_example_table
from whyrec import DatasetInfo, WhyrecError, jobs
from whyrec.render.charts.sales import best_sellers, sales_by_week
from whyrec.render.formats import day_words

_EXAMPLE = {
    "customer": ["0017", "0017", "0204"],
    "item": ["MUG-1", "TEA-4", "MUG-1"],
    "date": ["2026-03-02", "2026-04-19", "2026-04-20"],
    "quantity": ["2", "1", "6"],
}


@dataclass(frozen=True)
class _Preview:
    """What the page shows of a dry run. It is small enough to cache."""

    info: DatasetInfo
    first: pd.DataFrame
    weeks: go.Figure
    best: go.Figure


def show_form() -> Form | None:
    """Draw the form for sales with a preview of how they read, and return the import if they can be read."""
    with st.grid(4, min_column_width=250):
        files = {
            "table": st.file_uploader("Sales, in one file or several", TYPES, accept_multiple_files=True),
            "lines": st.file_uploader("Order lines, if they are apart (optional)", TYPES),
            "items": st.file_uploader("Items and their attributes (optional)", TYPES),
            "customers": st.file_uploader("Customers and their attributes (optional)", TYPES),
        }
    if not files["table"]:
        text.note(jobs.UPLOAD_LIMITS)
        show_example_table(
            _EXAMPLE, "Or bring your shop’s export as it comes: CSV, Excel, JSON Lines, Parquet or a zip."
        )
        return None
    reader = FileReader(files)
    answer, columns = st.container(), st.container()
    options = corrections.ask_for_options() | reader.by_hand.options
    with answer:
        preview = _dry_run(reader.ids, options, reader)
        if isinstance(preview, Refusal):
            fail(preview.text)
        else:
            _show_headline(preview.info)
            place = st.container()
            _show_preview(preview)
    with columns:
        st.subheader("How to read it" if isinstance(preview, Refusal) else "How it was read", anchor=False)
        reader.show_corrections(
            preview if isinstance(preview, Refusal) else preview.info, options["encoding"]
        )
    if isinstance(preview, Refusal):
        return None
    summary.show_counts(preview.info)
    return Form(reader.files, options, place)


@st.cache_data(show_spinner="Reading your files", max_entries=20, scope="session")
def _dry_run(ids: str, options: dict[str, Any], _reader: FileReader) -> _Preview | Refusal:
    """Read the uploads without storing them, and return the preview, or else why they cannot be read."""
    try:
        data = jobs.preview_purchases(_reader.uploads, **options)
    except WhyrecError as error:
        return Refusal.of(error)
    first = _first_purchases(data.earliest_purchases(5))
    return _Preview(data.info, first, sales_by_week(data), best_sellers(data))


def _first_purchases(rows: pd.DataFrame) -> pd.DataFrame:
    """Return the five earliest purchases, as the page shows them."""
    first = rows.assign(date=rows["date"].map(day_words))
    first.columns = ["Date", "Customer", "Item", "Name", "Usual price"]
    if (first["Name"] == first["Item"]).all():
        del first["Name"]
    return first.dropna(axis=1, how="all")


def _show_headline(info: DatasetInfo) -> None:
    """Say how many purchases, customers and items were read, and show the warnings."""
    counts, reading = info.counts, info.reading
    assert reading
    text.lead(
        "{} as <b>{}</b>, with {} and {}, from {} to {}.",
        "The first rows read" if reading.sample else "This reads",
        *(text.count(counts[f"{noun}s"], noun) for noun in ("purchase", "customer", "item")),
        day_words(reading.first),
        day_words(reading.last),
    )
    summary.show_warnings(info)


def _show_preview(preview: _Preview) -> None:
    """Show the first purchases, the sales by week and the best sellers."""
    st.html(text.label("The first purchases, as understood"))
    prices = {"Usual price": st.column_config.NumberColumn(format="%.2f")}
    st.dataframe(preview.first, hide_index=True, column_config=prices)
    with st.grid(2, min_column_width=320):
        plots.show(preview.weeks, "import-weeks", "Purchases in each week")
        plots.show(preview.best, "import-best", "The items with the most purchases")
