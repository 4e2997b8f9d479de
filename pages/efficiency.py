"""The Efficiency page: what each model cost in time, size, energy and CO2."""

import streamlit as st

from app.common import page_runner, text
from app.common.selection import Selection
from app.efficiency import deployment, machine, race, studies
from whyrec.experiments import STUDIES, default_models
from whyrec.render.formats import WORLD, grid_intensities


def show() -> None:
    selection = Selection("efficiency", following=("race",))
    views = {
        "race": "Race",
        "deployment": "A year in service",
        "studies": "The papers’ studies",
        "machine": "This machine",
    }
    view = selection.views(views)
    if view == "machine":
        machine.show()
        return
    # A new tab opens on the race that is running.
    if not selection.peek("dataset") and (current := race.running_race()):
        selection.imply("dataset", current.dataset.name)

    with st.grid(4, min_column_width=150) as controls:
        if view == "studies":
            with controls.cell(column_span=2):
                titles = {name: study.title for name, study in STUDIES.items()}
                study = STUDIES[selection.choose("Study", "study", titles, "training")]
            info = selection.dataset(study.kind, default_models.DATASET[study.kind])
        else:
            info = selection.dataset(None, default_models.DATASET["purchases"])
            series = race.choose_race(selection, info)
        country = selection.choose(
            "Electricity grid", "country", {name: name for name in grid_intensities()}, WORLD
        )
    text.about(info)

    if view == "race":
        race.show(selection, info, series, grid_intensities()[country])
    elif view == "deployment":
        deployment.show(selection, info, race.take_snapshot(series, info), country)
    else:
        studies.show(study, info, country)


page_runner.page("What did each model cost?", show)
