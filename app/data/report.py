"""Choosing what a report covers, and downloading it."""

from functools import partial
from typing import Any

import streamlit as st

from app import text, waiting
from app.photos.context import Context as PhotoContext
from app.purchases.context import Context as PurchaseContext
from app.state.selection import Selection
from whyrec.data.info import DatasetInfo, Kind
from whyrec.data.library import list_datasets
from whyrec.experiments import lineup
from whyrec.metering.carbon import WORLD, grid_intensities

# No dataset can have this name.
NONE = "-"


def _dataset(selection: Selection, kind: Kind) -> DatasetInfo | None:
    """By default, the one that the visitor last looked at."""
    infos = {info.name: info for info in list_datasets(kind)}
    last = Selection(kind).remembered("dataset", infos, lineup.DATASET[kind])
    options = {name: name for name in infos} | {NONE: "Leave out"}
    return infos.get(selection.choose(text.sentence(kind), kind, options, last))


def show(selection: Selection) -> None:
    text.lead("One HTML file with the photos, reasons, rules, leaderboard and costs. It opens offline.")
    user = item = customer = None
    with st.grid(3, min_column_width=150):
        if photos := _dataset(selection, "photos"):
            context = PhotoContext(Selection("photos", beside=selection), photos)
            user, item = context.user(), context.item()
    with st.grid(3, min_column_width=150):
        if purchases := _dataset(selection, "purchases"):
            customer = PurchaseContext(Selection("purchases", beside=selection), purchases).customer()
        countries = {name: name for name in grid_intensities()}
        country = Selection("efficiency", beside=selection).choose(
            "Electricity grid", "country", countries, WORLD
        )
    recipes = [recipe for info in (photos, purchases) if info for recipe in lineup.rivals(info)]
    runs = waiting.runs_for(recipes)
    st.download_button(
        "Download the report",
        partial(_render, runs, user, item, customer, country),
        "whyrec-report.html",
        "text/html",
        on_click="ignore",
        type="primary",
        icon=":material/download:",
        disabled=not runs or not all(runs),
    )


def _render(*choices: Any) -> str:
    from whyrec.reports import document

    return document(*choices)
