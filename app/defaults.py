"""What a first launch trains."""

import os

import streamlit as st

from whyrec.data.library import dataset_info
from whyrec.experiments.lineup import DATASET, MODEL, RIVALS, entrants
from whyrec.jobs.queue import SPARE_TIME
from whyrec.runs.recipe import Recipe
from whyrec.storage.home import home
from whyrec.storage.read_only import is_read_only
from whyrec.tasks.requests import request_run

# Priorities in the queue. What a page is waiting for has 0, and goes first.
BACKGROUND, RACE_ONLY = 1, SPARE_TIME


def start_training() -> None:
    """Queue the default models that the store lacks. A page's own model goes ahead of them."""
    if not is_read_only() and os.environ.get("WHYREC_TRAIN_DEFAULTS") != "0":
        _queue_defaults(str(home()))


@st.cache_resource(show_spinner=False)
def _queue_defaults(store: str) -> None:
    for kind, model in MODEL.items():
        request_run(Recipe.of(DATASET[kind], model))
    for kind in reversed(RIVALS):
        for model in RIVALS[kind]:
            request_run(Recipe.of(DATASET[kind], model), BACKGROUND)
    for dataset in DATASET.values():
        for recipe in entrants(dataset_info(dataset)):
            request_run(recipe, RACE_ONLY)
