"""Getting runs for a page, and showing their progress until they are there."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import streamlit as st
from PIL import Image

from app.common import text
from whyrec.data.dataset_info import DatasetInfo
from whyrec.errors import StoreError, UnknownNameError
from whyrec.jobs import queue
from whyrec.jobs.queue import Job
from whyrec.jobs.requests import request_attribution, request_cells, request_meaning, request_run
from whyrec.purchases.explain.attribution import Attribution
from whyrec.runs.config import MODELS, RunConfig
from whyrec.store.paths import home
from whyrec.store.read_only import is_read_only
from whyrec.training.stored_runs import open_run, run_ids, stored_run_id

POLL_SECONDS = 0.8


@lru_cache(maxsize=200)
def _held(path: Path) -> dict[float, Any]:
    """A run's open copy, by the time at which it was written."""
    return {}


def load_run(run_id: str) -> Any:
    held = _held(path := home() / "runs" / run_id)
    written = path.stat().st_mtime if path.exists() else 0
    if (run := held.get(written)) is None:
        # A run that is trained afresh keeps its id. Its earlier copy goes, or each race would add to memory.
        held.clear()
        run = held.setdefault(written, open_run(run_id))
    return run


def runs_for(configs: Sequence[RunConfig], priority: int = 0, slot: str = "") -> list[Any]:
    """Each recipe's run, or None while it trains. The page shows progress, and redraws as each arrives."""
    if is_read_only():
        return _stored(configs)
    answers = [request_run(config, priority) for config in configs]
    pending = [(config, answer) for config, answer in zip(configs, answers) if isinstance(answer, Job)]
    with st.container():
        for config, job in pending:
            if not job.active:
                show_ended(config.label, job, slot, partial(request_run, config, again=True))
        if active := [config for config, job in pending if job.active]:
            _progress(active, priority, slot or active[0].key)
    return [None if isinstance(answer, Job) else load_run(answer) for answer in answers]


def _stored(configs: Sequence[RunConfig]) -> list[Any]:
    found = [stored_run_id(config) for config in configs]
    if absent := [config.label for config, run_id in zip(configs, found) if not run_id]:
        message = f"Not trained: {'; '.join(absent)}. This dashboard is read-only."
        st.info(f"{text.markdown(message)} `whyrec prepare` trains every model.", icon=":material/lock:")
    return [load_run(run_id) if run_id else None for run_id in found]


def run_for(config: RunConfig, slot: str = "") -> Any:
    return runs_for([config], slot=slot)[0]


def is_training(config: RunConfig) -> bool:
    job = queue.read_job("train", config.key)
    return job is not None and job.active


def show_ended(name: str, job: Job, slot: str, retry: Callable[[], Any]) -> None:
    if job.state == "cancelled":
        st.info(text.markdown(f"{name} was cancelled."), icon=":material/cancel:")
    else:
        said = job.error if job.error.startswith("Model ") else f"{name} failed. {job.error}"
        st.error(text.markdown(said), icon=":material/error:")
    if job.lane == "quick" or not is_read_only():
        st.button("Try again", key=f"retry-{slot}-{job.id}", on_click=retry, icon=":material/refresh:")


def show_progress(name: str, job: Job) -> None:
    if job.state == "queued":
        st.progress(0.0, f"**{text.markdown(name)}** is waiting for its turn")
    else:
        latest = (job.events() or [{"stage": "Starting", "done": 0.0}])[-1]
        st.progress(min(1.0, latest["done"]), f"**{text.markdown(name)}** · {text.markdown(latest['stage'])}")


@st.fragment(run_every=POLL_SECONDS)
def _progress(configs: list[RunConfig], priority: int, slot: str) -> None:
    answers = [request_run(config, priority) for config in configs]
    active = [(config, job) for config, job in zip(configs, answers) if isinstance(job, Job) and job.active]
    if len(active) < len(configs):
        st.rerun()
    config, job = min(active, key=lambda pair: (pair[1].state != "running", pair[1].submitted))
    with st.container(horizontal=True, vertical_alignment="center"):
        show_progress(config.label, job)
        # A user's own code may never end.
        if config.model_class.origin:
            _cancel_button(job, slot)
    more = f"{text.count(len(active) - 1, 'more model')} to come. " if len(active) > 1 else ""
    st.caption(f"{more}Each model trains once, on this machine. This fills in by itself.")


@st.fragment(run_every=POLL_SECONDS)
def follow(name: str, job: Job) -> None:
    """A job's progress, with a way to stop it. The page redraws when it ends."""
    if not (now := queue.follow(job.lane, job.id)) or not now.active:
        st.rerun()
    with st.container(horizontal=True, vertical_alignment="center"):
        show_progress(name, now)
        _cancel_button(job)


def _cancel_button(job: Job, slot: str = "") -> None:
    if not is_read_only():
        key = "-".join(filter(None, ["cancel", slot, job.id]))
        st.button("Cancel", key, icon=":material/stop:", on_click=queue.cancel, args=(job.lane, job.id))


@lru_cache(maxsize=256)
def _usual_key(info: DatasetInfo, model: str, *settings: object) -> str:
    """`settings` are the dataset's own defaults, which its hash leaves out."""
    return RunConfig.of(info.name, model).key


def choices(info: DatasetInfo, models: Mapping[str, str]) -> dict[str, str]:
    """For a model picker: `models` with their defaults, then this dataset's other stored runs, by id."""
    options = dict(models)
    usual = {_usual_key(info, model, *info.settings.items()) for model in models}
    for run_id in run_ids():
        model, digest, _ = run_id.rsplit("-", 2)
        if model in models and f"{model}-{digest}" not in usual:
            with suppress(StoreError, UnknownNameError):
                if (run := load_run(run_id)).config.dataset == info:
                    options[run_id] = run.title
    return options


def chosen_run(info: DatasetInfo, choice: str) -> Any:
    return run_for(RunConfig.of(info.name, choice)) if choice in MODELS[info.kind] else load_run(choice)


def _result(ask: Callable[..., Any], name: str, message: str, slot: str) -> Any:
    """What `ask` gives, or None while the quick worker computes it."""
    answer = ask()
    if not isinstance(answer, Job):
        return answer
    if answer.active:
        _working(answer, message, slot)
    else:
        show_ended(name, answer, slot, partial(ask, again=True))
    return None


@st.fragment(run_every=POLL_SECONDS / 2)
def _working(job: Job, message: str, slot: str) -> None:
    if not queue.resubmit(job).active:
        st.rerun()
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        st.info(message, icon=":material/hourglass_top:")
        if job.request["task"] == "answer":
            _cancel_button(job, slot)


def answer(ask: Callable[..., Any], message: str, slot: str) -> Any:
    """For one of `tasks.questions`."""
    return _result(ask, "The explanation", message, slot)


def cells_for(info: DatasetInfo, image: Image.Image, slot: str) -> tuple[np.ndarray, np.ndarray] | None:
    message = "The encoder is reading the photo. The first time, it downloads its weights."
    return _result(partial(request_cells, info, image), "Reading the photo", message, slot)


def meaning_for(info: DatasetInfo, thing: Image.Image | str, slot: str) -> np.ndarray | None:
    what = "your words" if isinstance(thing, str) else "the photo"
    message = f"The text encoder is reading {what}. The first time, it downloads its weights."
    return _result(partial(request_meaning, info, thing), f"Reading {what}", message, slot)


def attribution_for(run: Any, customers: list[str], item: str, as_of: Any, slot: str) -> Attribution | None:
    message = (
        f"{text.markdown(run.config.label)} has no exact values, so shap is sampling them in the background."
    )
    return _result(
        partial(request_attribution, run, customers, item, as_of), "The explanation", message, slot
    )
