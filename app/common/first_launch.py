"""Queueing the default models for training when the dashboard first starts."""

import os

import streamlit as st

from whyrec import dataset_info, is_read_only, jobs, run_config
from whyrec.experiments import default_models

# Priorities in the queue. What a page is waiting for has 0, and goes first.
BACKGROUND, RACE_ONLY = 1, jobs.SPARE_TIME


def start_training() -> None:
    """Queue the default models that the store lacks. A page's own model goes ahead of them."""
    if not is_read_only() and os.environ.get("WHYREC_TRAIN_DEFAULTS") != "0":
        _queue_defaults(os.environ.get("WHYREC_HOME"))


@st.cache_resource(show_spinner=False)
def _queue_defaults(store: str | None) -> None:
    """Queue the pages' own models, then their rivals, then the race's. `store` only keys the cache."""
    datasets = default_models.DATASET
    for kind, model in default_models.MODEL.items():
        jobs.submit(jobs.Train(config=run_config(datasets[kind], model)))
    jobs.submit(jobs.Train(config=run_config(datasets["photos"], "brie", inputs="full")), BACKGROUND)
    for dataset in reversed(datasets.values()):
        for config in default_models.side_by_side_configs(dataset_info(dataset)):
            jobs.submit(jobs.Train(config=config), BACKGROUND)
    for dataset in datasets.values():
        for config in default_models.race_configs(dataset_info(dataset)):
            jobs.submit(jobs.Train(config=config), RACE_ONLY)
