"""Queueing the models that the pages' first screens need, when the dashboard first starts."""

import os

import streamlit as st

from whyrec import dataset_info, is_read_only, jobs, run_config
from whyrec.experiments import FULL_INPUT_GROUP, default_models

# A priority in the queue. What a page is waiting for has 0, and goes first.
BACKGROUND = 1


def start_training() -> None:
    """Queue those of the first screens' models that the store lacks."""
    if not is_read_only() and os.environ.get("WHYREC_TRAIN_DEFAULTS") != "0":
        _queue_defaults(os.environ.get("WHYREC_HOME"))


@st.cache_resource(show_spinner=False)
def _queue_defaults(store: str | None) -> None:
    """Queue the models in the order of the top bar's pages. `store` only keys the cache."""
    # The second core compiles while the visitor reads Home, and the photo models train.
    first = run_config(default_models.DATASET["purchases"], default_models.MODEL["purchases"])
    if not first.stored_run_id():
        jobs.submit(jobs.Compile(config=first), again=True)
    for kind, dataset in default_models.DATASET.items():
        for config in default_models.opening_configs(dataset_info(dataset), FULL_INPUT_GROUP):
            jobs.submit(jobs.Train(config=config), 0 if kind == "photos" else BACKGROUND)
    mailing = jobs.weekly_config(default_models.DATASET["purchases"], default_models.MAILING_MODEL, {})
    jobs.submit(jobs.Train(config=mailing), BACKGROUND)
