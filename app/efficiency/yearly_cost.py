"""The section that projects each model's energy and CO2 over a year in service."""

import pandas as pd
import streamlit as st

from app.common import plots, tables, text
from app.common.selection import Selection
from whyrec import DatasetInfo, RunSummary, project
from whyrec.experiments import PROJECTION_SOURCES, race_table
from whyrec.render import costs
from whyrec.render.charts.yearly_cost import yearly_emissions_chart
from whyrec.render.formats import grams_per_kwh

_KILOMETRES = ((1, "km"), (1e-3, "m"))
_LITRES = ((1, "litres"), (1e-3, "ml"))


def show(selection: Selection, info: DatasetInfo, results: list[RunSummary], country: str) -> None:
    """Show the year's projection for the runs that have ended, as a sentence, a chart and a table."""
    with st.container(horizontal=True):
        requests = selection.number(
            "Requests a day", "requests", range(10**10 + 1), 100_000, step=10_000, width=220
        )
        days = selection.number("Days between retraining", "retrain", range(1, 3651), 7, width=220)
    price, mark = grams_per_kwh(country), costs.estimate_mark(results)
    results_table = race_table(results)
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
    origin = costs.metering_note(results)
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
    shown |= {
        name: [text.amount(value, units) for value in year[key]] for name, (key, units) in columns.items()
    }
    tables.show(pd.DataFrame(shown), "projection", year.assign(note=origin))
    text.note("{} {}", costs.caveats(results), PROJECTION_SOURCES, terms=costs.metric_name(info))
