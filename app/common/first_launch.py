"""What a first launch trains."""

import os

import streamlit as st
from whyrec.jobs.requests import request_run

from whyrec import run_config
from whyrec.experiments.default_models import DATASET, MODEL, RIVALS, entrants
from whyrec.jobs.queue import SPARE_TIME
from whyrec.store.datasets import dataset_info
from whyrec.store.paths import home
from whyrec.store.read_only import is_read_only

# Priorities in the queue. What a page is waiting for has 0, and goes first.
BACKGROUND, RACE_ONLY = 1, SPARE_TIME


def start_training() -> None:
    """Queue the default models that the store lacks. A page's own model goes ahead of them."""
    if not is_read_only() and os.environ.get("WHYREC_TRAIN_DEFAULTS") != "0":
        _queue_defaults(str(home()))


@st.cache_resource(show_spinner=False)
def _queue_defaults(store: str) -> None:
    for kind, model in MODEL.items():
        request_run(run_config(DATASET[kind], model))
    for kind in reversed(RIVALS):
        for model in RIVALS[kind]:
            request_run(run_config(DATASET[kind], model), BACKGROUND)
    for dataset in DATASET.values():
        for config in entrants(dataset_info(dataset)):
            request_run(config, RACE_ONLY)
