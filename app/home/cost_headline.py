"""Home's answer to what each model cost."""

from pathlib import Path

import streamlit as st

from app.common import first_launch, text, waiting
from whyrec import dataset_info
from whyrec.experiments import (
    FULL_INPUT_GROUP,
    default_models,
    readability_verdict,
    score_context,
    split_by_group,
)
from whyrec.render import costs
from whyrec.render.formats import WORLD, grams_per_kwh


def show() -> None:
    """Show the default purchase models' hit rates and CO2, with what readable rules cost."""
    configs = default_models.race_configs(dataset_info(default_models.DATASET["purchases"]))
    place = st.container(key="home-cost")
    if not (runs := [run for run in waiting.runs_for(configs, first_launch.RACE_ONLY, "cost") if run]):
        return
    st.html(Path(__file__).with_suffix(".css"))
    with place:
        st.html(costs.scorecard(runs, grams_per_kwh(WORLD)))
        # The best rival may be the last to train, so the verdict waits for them all.
        if len(runs) == len(configs):
            for sentence in readability_verdict(split_by_group(runs)[FULL_INPUT_GROUP])[:1]:
                text.note("<b>{}</b>", sentence, terms="MAP@12")
        text.note(
            "A hit is a first suggestion that was bought. The paper’s models see only a customer’s latest "
            "purchases, so compare within a contest. {} {}",
            score_context(runs),
            costs.disturbance_note(runs),
        )
