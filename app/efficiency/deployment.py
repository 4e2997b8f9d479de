"""A year in service, and the costs that come before training."""

from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from app import plots, tables, text, waiting
from app.efficiency.boards import Board
from app.state.selection import Selection
from whyrec.data.info import DatasetInfo
from whyrec.experiments import comparison, deployment
from whyrec.experiments.embedding import embedding_cost
from whyrec.metering.bills import provenance
from whyrec.metering.carbon import grams_per_kwh
from whyrec.runs.result import HEADLINE, is_measured
from whyrec.storage.read_only import is_read_only
from whyrec.tasks.requests import embedding_job, request_embedding_cost
from whyrec.views import costs
from whyrec.views.charts.training import yearly_bars

_KILOMETRES = ((1, "km"), (1e-3, "m"))
_LITRES = ((1, "litres"), (1e-3, "ml"))


def show(selection: Selection, info: DatasetInfo, board: Board, country: str) -> None:
    with st.container(horizontal=True):
        requests = selection.number(
            "Requests a day", "requests", range(10**10 + 1), 100_000, step=10_000, width=220
        )
        days = selection.number("Days between retraining", "retrain", range(1, 3651), 7, width=220)
    for name, job in [named for named in board.jobs if named[1].active][:1]:
        waiting.follow(name, job)
    if not board.results:
        st.info("There is nothing to project until a model has been trained.")
        return
    price, measured = grams_per_kwh(country), is_measured(board.results)
    standings = comparison.standings(board.results)
    year = deployment.project(standings, requests, days, country)
    best, mark = year.iloc[0], "" if measured else " (estimated)"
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
    plots.show(yearly_bars(year, price, measured), "yearly", "Each model’s emissions in a year")
    origin = provenance([result.manifest for result in board.results])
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
    shown = {"Model": year["label"], f"Test {HEADLINE[info.kind][1]}": year["quality"].map("{:.3f}".format)}
    shown |= {
        name: [text.amount(value, units) for value in year[key]] for name, (key, units) in columns.items()
    }
    tables.show(pd.DataFrame(shown), "projection", year.assign(note=origin))
    text.note("{} {}", costs.caveats(board.results), deployment.SOURCES)
    st.subheader("Before training", anchor=False)
    if info.kind == "photos":
        _embedding(info, price)
    else:
        _features(standings, price, mark)


def _cells(seconds: float, kwh: float | None, price: float, mark: str) -> dict[str, str]:
    return {
        "Time": text.amount(seconds, text.SECONDS),
        f"Energy{mark}": text.amount(kwh, text.KWH),
        f"CO₂{mark}": text.amount(None if kwh is None else kwh * price, text.GRAMS),
    }


def _features(standings: pd.DataFrame, price: float, mark: str) -> None:
    text.note("Building features, for both fits of a run. Retraining, above, includes it.")
    rows = [
        {"Model": row.label} | _cells(row.feature_seconds, row.feature_kwh, price, mark)
        for row in standings.itertuples()
    ]
    tables.show(pd.DataFrame(rows), "feature-costs")


def _embedding(info: DatasetInfo, price: float) -> None:
    measure: Any = partial(request_embedding_cost, info)
    text.note("Every photo is embedded once, whichever model is used. The projection leaves that out.")
    job = None if is_read_only() else embedding_job(info)
    if info.encoder is None:
        text.note("This dataset came with ready embeddings, so their cost is not known here.")
    elif cost := embedding_cost(info):
        mark = "" if cost.is_measured else " (estimated)"
        work = {"Work": f"Embedding {info.counts['photos']:,} photos"}
        tables.show(pd.DataFrame([work | _cells(cost.seconds, cost.kwh, price, mark)]), "embedding-cost")
        text.note("Scaled up from {}. {}", text.count(cost.sample, "photo"), provenance([cost]))
    elif job and job.active:
        waiting.follow("Embedding a sample", job)
    elif job and job.state == "failed":
        waiting.show_ended("Embedding", job, "embedding", measure)
    elif is_read_only():
        text.note("Its cost has not been measured on this machine.")
    else:
        about = "Embeds a sample of the photos. The first time, it downloads the encoder from the model hub."
        st.button("Measure it on this machine", icon=":material/speed:", on_click=measure, help=about)
