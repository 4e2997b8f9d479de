"""The form for sales: what was understood of the files, before anything is stored."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from app.common import plots, remedies, text
from app.importing import corrections, summary
from app.importing.files import TYPES, Form, each, example, fail, head_of, show_head, uploaded
from whyrec import WhyrecError
from whyrec.data.dataset_info import DatasetInfo
from whyrec.data.dates import day_words
from whyrec.data.purchase_data import PurchaseData
from whyrec.importers.sales.import_options import OPTIONAL_ROLES, SALES_ROLES
from whyrec.importers.tables import size_limits
from whyrec.jobs.uploads import preview_purchases
from whyrec.render.charts.sales import best_sellers, sales_by_week

_EXAMPLE = {
    "customer": ["0017", "0017", "0204"],
    "item": ["MUG-1", "TEA-4", "MUG-1"],
    "date": ["2026-03-02", "2026-04-19", "2026-04-20"],
    "quantity": ["2", "1", "6"],
}
# The roles that each table's header names.
_SOUGHT = {
    "table": SALES_ROLES,
    "lines": (*SALES_ROLES, "order"),
    "items": ("item",),
    "customers": ("customer",),
}


@dataclass(frozen=True)
class _Glance:
    """What the page shows of a dry run. It is small enough to cache."""

    info: DatasetInfo
    first: pd.DataFrame
    weeks: go.Figure
    best: go.Figure


def form() -> Form | None:
    with st.grid(4, min_column_width=250):
        files = {
            "table": st.file_uploader("Sales, in one file or several", TYPES, accept_multiple_files=True),
            "lines": st.file_uploader("Order lines, if they are apart (optional)", TYPES),
            "items": st.file_uploader("Items and their attributes (optional)", TYPES),
            "customers": st.file_uploader("Customers and their attributes (optional)", TYPES),
        }
    if not files["table"]:
        text.note(size_limits.SUMMARY)
        example(
            _EXAMPLE, "Or bring your shop’s export as it comes: CSV, Excel, JSON Lines, Parquet or a zip."
        )
        return None
    files = {argument: sent for argument, sent in files.items() if sent}
    ids = " ".join(f"{argument}:{file.file_id}" for argument, sent in files.items() for file in each(sent))
    by_hand = corrections.Corrections(ids)

    answer, columns = st.container(), st.container()
    options = corrections.settings() | by_hand.options
    heads = {}
    for argument, sent in files.items():
        # The dry run meets the same fault, and says so.
        with suppress(WhyrecError):
            heads[argument] = head_of(sent, _SOUGHT[argument], options["encoding"] or "utf-8")
    with answer:
        glance = _dry_run(ids, options, files)
        if isinstance(glance, str):
            fail(glance)
        else:
            _answer(glance.info)
            place = st.container()
            _show(glance)
    with columns:
        _correct(by_hand, files, heads, glance)
    if isinstance(glance, str):
        return None
    summary.tally(glance.info)
    return Form(files, options, place)


@st.cache_data(show_spinner="Reading your files", max_entries=20, scope="session")
def _dry_run(ids: str, options: dict[str, Any], _files: dict[str, Any]) -> _Glance | str:
    """Or why the files cannot be read so."""
    try:
        data = preview_purchases({argument: uploaded(sent) for argument, sent in _files.items()}, **options)
    except WhyrecError as error:
        return remedies.error_text(error)
    return _Glance(data.info, _first_purchases(data), sales_by_week(data), best_sellers(data))


def _first_purchases(data: PurchaseData) -> pd.DataFrame:
    rows = data.purchases.nsmallest(5, "date")
    items = rows["item"].to_numpy(np.intp)
    first = pd.DataFrame(
        {
            "Date": rows["date"].map(day_words).to_numpy(),
            "Customer": data.customers.index[rows["customer"]],
            "Item": data.items.index[items],
            "Name": data.items["name"].to_numpy()[items],
            "Usual price": data.prices.to_numpy()[items],
        }
    )
    if (first["Name"] == first["Item"]).all():
        del first["Name"]
    return first.dropna(axis=1, how="all")


def _answer(info: DatasetInfo) -> None:
    counts, reading = info.counts, info.reading
    assert reading
    text.lead(
        "{} as <b>{}</b>, with {} and {}, from {} to {}.",
        "The first rows read" if reading.sample else "This reads",
        *(text.count(counts[f"{noun}s"], noun) for noun in ("purchase", "customer", "item")),
        day_words(reading.first),
        day_words(reading.last),
    )
    summary.warnings(info)


def _show(glance: _Glance) -> None:
    st.html(text.label("The first purchases, as understood"))
    prices = {"Usual price": st.column_config.NumberColumn(format="%.2f")}
    st.dataframe(glance.first, hide_index=True, column_config=prices)
    with st.grid(2, min_column_width=320):
        plots.show(glance.weeks, "import-weeks", "Purchases in each week")
        plots.show(glance.best, "import-best", "The items with the most purchases")


def _correct(
    by_hand: corrections.Corrections,
    files: dict[str, Any],
    heads: dict[str, pd.DataFrame],
    glance: _Glance | str,
) -> None:
    reading = None if isinstance(glance, str) else glance.info.reading
    st.subheader("How it was read" if reading else "How to read it", anchor=False)
    if not heads:
        return
    with st.expander("The files as they are", expanded=not reading):
        for argument, head in heads.items():
            show_head(files[argument], head)
    sales = list(dict.fromkeys([*heads.get("table", ()), *heads.get("lines", ())]))
    headers = dict.fromkeys((*SALES_ROLES, *OPTIONAL_ROLES), sales)
    for role, argument in (("items_id", "items"), ("name", "items"), ("customers_id", "customers")):
        headers |= {role: list(heads[argument])} if argument in heads else {}
    with st.grid(4, min_column_width=170):
        by_hand.columns(headers, reading)
        if not reading or reading.statuses:
            by_hand.statuses(reading)
        by_hand.item_key(sales)
