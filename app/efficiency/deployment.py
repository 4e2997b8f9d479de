"""The view that projects each model's energy and CO2 over a year in service."""

import pandas as pd
import streamlit as st

from app.common import plots, tables, text, waiting
from app.common.selection import Selection
from app.efficiency import embedding
from app.efficiency.snapshots import Snapshot
from whyrec import DatasetInfo, project
from whyrec.experiments import COMPARISON_GROUPS, PROJECTION_SOURCES, race_table
from whyrec.render import costs
from whyrec.render.charts.training import yearly_emissions_chart
from whyrec.render.formats import grams_per_kwh

_KILOMETRES = ((1, "km"), (1e-3, "m"))
_LITRES = ((1, "litres"), (1e-3, "ml"))


def show(selection: Selection, info: DatasetInfo, snapshot: Snapshot, country: str) -> None:
    """Show the year's projection for the runs that have ended, as a sentence, a chart and a table."""
    with st.container(horizontal=True):
        requests = selection.number(
            "Requests a day", "requests", range(10**10 + 1), 100_000, step=10_000, width=220
        )
        days = selection.number("Days between retraining", "retrain", range(1, 3651), 7, width=220)
    for name, job in [named for named in snapshot.jobs if named[1].active][:1]:
        waiting.follow(name, job)
    if not snapshot.results:
        st.info("There is nothing to project until a model has been trained.")
        return
    price, mark = grams_per_kwh(country), costs.estimate_mark(snapshot.results)
    results_table = race_table(snapshot.results)
    year = project(results_table, requests, days, country)
    best, measured = year.iloc[0], not mark
    if pd.isna(best["kwh"]):
        text.lead(
            "A year of <b>{}</b> cannot be projected, for lack of a meter reading or a test case.",
            best["label"],
        )
    else:
        text.lead(
            "A year of <b>{}</b> would use {}<b>{}</b> and emit <b>{}</b> of CO₂, as much as driving {}.",
            best["label"],
            "" if measured else "an estimated ",
            text.amount(best["kwh"], text.KWH),
            text.amount(best["co2_grams"], text.GRAMS),
            text.amount(best["car_km"], _KILOMETRES),
        )
    plots.show(yearly_emissions_chart(year, price, measured), "yearly", "Each model’s emissions in a year")
    origin = costs.metering_note(snapshot.results)
    text.note(
        "A projection from this machine. A request ranks for one {}, and costs what one test case did in a "
        "batch; an idle server is not counted. {}",
        info.user_word,
        origin,
    )
    columns = {
        f"Retraining{mark}": ("training_kwh", text.KWH),
        f"Serving{mark}": ("serving_kwh", text.KWH),
        f"CO₂ a year{mark}": ("co2_grams", text.GRAMS),
        "As far by car": ("car_km", _KILOMETRES),
        "As much water boiled": ("litres_boiled", _LITRES),
    }
    shown = {"Model": year["label"], f"Test {costs.metric_name(info)}": year["quality"].map("{:.3f}".format)}
    if results_table["contest"].nunique() > 1:
        shown["Contest"] = results_table["contest"].map(
            {group.key: group.title for group in COMPARISON_GROUPS}
        )
    shown |= {
        name: [text.amount(value, units) for value in year[key]] for name, (key, units) in columns.items()
    }
    tables.show(pd.DataFrame(shown), "projection", year.assign(note=origin))
    text.note("{} {}", costs.caveats(snapshot.results), PROJECTION_SOURCES, terms=costs.metric_name(info))
    if info.kind == "photos":
        embedding.show(info, snapshot.results)
