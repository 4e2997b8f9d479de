"""Home's answer to what each model cost."""

from pathlib import Path

import streamlit as st

from app import defaults, text, waiting
from whyrec.data.library import dataset_info
from whyrec.experiments import leagues, lineup
from whyrec.metering.bills import disturbance
from whyrec.metering.carbon import WORLD, grams_per_kwh
from whyrec.views import costs


def show() -> None:
    recipes = lineup.entrants(dataset_info(lineup.DATASET["purchases"]))
    place = st.container(key="home-cost")
    if not (runs := [run for run in waiting.runs_for(recipes, defaults.RACE_ONLY, "cost") if run]):
        return
    st.html(Path(__file__).with_suffix(".css"))
    with place:
        st.html(costs.scorecard(runs, grams_per_kwh(WORLD)))
        # The best rival may be the last to train, so the verdict waits for them all.
        if len(runs) == len(recipes):
            for sentence in leagues.readability(leagues.divided(runs)[leagues.TODAY])[:1]:
                text.note("<b>{}</b>", sentence, terms="MAP@12")
        text.note(
            "A hit is a first suggestion that was bought. The paper’s models see only a customer’s latest "
            "purchases, so compare within a contest. {}",
            disturbance([run.manifest for run in runs]),
        )
