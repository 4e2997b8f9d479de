"""What a first launch trains."""

import os

import streamlit as st

from whyrec.experiments.lineup import DATASET, MODEL, RIVALS
from whyrec.runs.recipe import Recipe
from whyrec.storage.home import home
from whyrec.storage.read_only import is_read_only
from whyrec.tasks.requests import request_run

BACKGROUND = 1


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
