"""Choosing what a report covers, and downloading it."""

from functools import partial
from typing import Any

import streamlit as st

from app.common import text, waiting
from app.common.header import Header
from app.common.purchase_pickers import Context as PurchaseContext
from app.common.selection import Kind, Selection
from app.photos.context import Context as PhotoContext
from whyrec import DatasetInfo, list_datasets
from whyrec.experiments import default_models
from whyrec.render.formats import WORLD, grid_intensities

# No dataset can have this name.
LEFT_OUT = "-"


def _choose_dataset(selection: Selection, kind: Kind) -> DatasetInfo | None:
    """Show a picker for a dataset of one kind, or none. It starts on the one that the visitor last saw."""
    infos = {info.name: info for info in list_datasets(kind)}
    last = Selection(kind).remembered("dataset", infos, default_models.DATASET[kind])
    options = {name: name for name in infos} | {LEFT_OUT: "Leave out"}
    return infos.get(selection.choose(text.sentence(kind), kind, options, last))


def show(header: Header) -> None:
    """Show the choices for a report, and its download once every model is trained."""
    text.lead("One HTML file with the photos, reasons, rules, leaderboard and costs. It opens offline.")
    selection = header.selection
    user = item = customer = shop = None
    with st.grid(4, min_column_width=150):
        if photos := _choose_dataset(selection, "photos"):
            context = PhotoContext(Selection("photos", beside=selection), photos)
            user, item = context.user(), context.item()
    with st.grid(4, min_column_width=150):
        if purchases := _choose_dataset(selection, "purchases"):
            shop = PurchaseContext(Selection("purchases", beside=selection), purchases)
            customer = shop.customer()
            shop.moment()
        countries = {name: name for name in grid_intensities()}
        country = Selection("efficiency", beside=selection).choose(
            "Electricity grid", "country", countries, WORLD
        )
    configs = [
        config for info in (photos, purchases) if info for config in default_models.side_by_side_configs(info)
    ]
    runs = waiting.runs_for(configs)
    # The runs on purchases come last.
    as_of = shop.as_of(runs[-1]) if shop and runs[-1] else None
    st.download_button(
        "Download the report",
        partial(_render, runs, user, item, customer, country, as_of),
        "whyrec-report.html",
        "text/html",
        on_click="ignore",
        type="primary",
        icon=":material/download:",
        disabled=not runs or not all(runs),
    )


def _render(*choices: Any) -> str:
    from whyrec.render.report.write_report import document

    return document(*choices)
