"""The form for sales: what was understood of the files, before anything is stored."""

from dataclasses import dataclass
from typing import Any

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from app.common import plots, text
from app.importing import corrections, summary
from app.importing.file_reader import FileReader, Refusal
from app.importing.files import TYPES, Form, fail
from whyrec import DatasetInfo, WhyrecError, jobs
from whyrec.render.charts.sales import best_sellers, sales_by_week
from whyrec.render.formats import day_words
from whyrec.render.markup import note_html, table_html

# A made-up export, with some of what real ones hold.
_EXAMPLE = """Order;Customer no.;SKU;Description;Order date;Qty;Status
1001;0017;MUG-1;Blue mug;02/03/2026;2;Paid
1001;0017;TEA-4;Green tea;02/03/2026;1;Paid
1002;0204;MUG-1;Blue mug;19/03/2026;6;Cancelled
1003;;JAR-2;Honey;21/03/2026;1;Paid
1004;0204;TEA-4;Green tea;20/04/2026;3;Paid
"""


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
        text.note("CSV, Excel, JSON Lines, Parquet or a zip, as your shop exports it. {}", jobs.UPLOAD_LIMITS)
        st.html(_example_html())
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


@st.cache_data(show_spinner=False)
def _example_html() -> str:
    """Return the example export beside what the importer reads from it."""
    upload = jobs.Upload("example.csv", _EXAMPLE.encode())
    data, raw = (
        jobs.preview_purchases({"table": upload}),
        jobs.preview_table(upload, jobs.SALES_ROLES, "utf-8"),
    )
    left_out = " and ".join(f"{text.count(rows, 'row')} {why}" for why, rows in data.info.left_out.items())
    read = table_html(_first_purchases(data.earliest_purchases(len(raw)))) + note_html(
        "Left out: {}.", left_out
    )
    panels = (
        text.panel("A made-up export", "", table_html(raw.fillna(""))),
        text.panel("What is read from it", "", read),
    )
    return text.cards(panels, 420)


def _first_purchases(rows: pd.DataFrame) -> pd.DataFrame:
    """Return some earliest purchases, as the page shows them."""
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
