"""What a first launch trains, and whether this dashboard may train at all."""

import os

import streamlit as st

from whyrec.experiments.lineup import DATASET, MODEL, RIVALS
from whyrec.runs.recipe import Recipe
from whyrec.storage.home import home
from whyrec.tasks.requests import request_run

BACKGROUND = 1


def read_only() -> bool:
    return os.environ.get("WHYREC_READ_ONLY", "") not in ("", "0")


def start_training() -> None:
    """Queue the default models that the store lacks. A page's own model goes ahead of them."""
    if not read_only():
        _queue_defaults(str(home()))


@st.cache_resource(show_spinner=False)
def _queue_defaults(store: str) -> None:
    for kind, model in MODEL.items():
        request_run(Recipe.of(DATASET[kind], model))
    for kind in reversed(RIVALS):
        for model in RIVALS[kind]:
            request_run(Recipe.of(DATASET[kind], model), BACKGROUND)
