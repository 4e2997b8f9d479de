"""Getting runs and other jobs' results for a page, and showing their progress until they are there."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

import streamlit as st

from app.common import remedies, text
from whyrec import DatasetInfo, ModelError, RunConfig, is_read_only, jobs, list_models, run_config

POLL_SECONDS = 0.8


def runs_for(configs: Sequence[RunConfig], priority: int = 0, slot: str = "") -> list[Any]:
    """Return each configuration's run, or None while it trains. The page redraws as each arrives."""
    if is_read_only():
        return _stored_runs(configs)
    statuses = [jobs.submit(jobs.Train(config=config), priority) for config in configs]
    with st.container():
        for config, status in zip(configs, statuses):
            if status.state in ("failed", "cancelled"):
                show_ended(config.label, status, slot)
        if active := [config for config, status in zip(configs, statuses) if status.active]:
            _show_training(active, priority, slot or active[0].key)
    return [status.result for status in statuses]


def _stored_runs(configs: Sequence[RunConfig]) -> list[Any]:
    """Return the runs that a read-only dashboard has, and say which are missing."""
    found = [config.stored_run_id() for config in configs]
    if absent := [config.label for config, run_id in zip(configs, found) if not run_id]:
        message = f"Not trained: {'; '.join(absent)}. This dashboard is read-only."
        st.info(f"{text.markdown(message)} `whyrec prepare` trains every model.", icon=":material/lock:")
    return [jobs.shared_run(run_id) if run_id else None for run_id in found]


def run_for(config: RunConfig, slot: str = "") -> Any:
    """Return one configuration's run, or None while it trains."""
    return runs_for([config], slot=slot)[0]


def show_ended(name: str, status: jobs.Status[Any], slot: str) -> None:
    """Say that a job failed or was cancelled, and offer to try it again."""
    if error := status.error:
        said = remedies.error_text(error)
        st.error(
            text.markdown(said if isinstance(error, ModelError) else f"{name} failed. {said}"),
            icon=":material/error:",
        )
    else:
        st.info(text.markdown(f"{name} was cancelled."), icon=":material/cancel:")
    if status.job.lane == "quick" or not is_read_only():
        st.button(
            "Try again", key=f"retry-{slot}-{status.id}", on_click=status.retry, icon=":material/refresh:"
        )


def show_progress(name: str, status: jobs.Status[Any]) -> None:
    """Draw a job's progress bar as it stands."""
    if status.state == "queued":
        st.progress(0.0, f"**{text.markdown(name)}** is waiting for its turn")
    else:
        latest = (status.events() or [{"stage": "Starting", "done": 0.0}])[-1]
        st.progress(min(1.0, latest["done"]), f"**{text.markdown(name)}** · {text.markdown(latest['stage'])}")


@st.fragment(run_every=POLL_SECONDS)
def _show_training(configs: list[RunConfig], priority: int, slot: str) -> None:
    """Follow the first of some trainings, and redraw the page when any has ended."""
    statuses = [jobs.submit(jobs.Train(config=config), priority) for config in configs]
    if not all(status.active for status in statuses):
        st.rerun()
    config, status = min(zip(configs, statuses), key=lambda pair: pair[1].jobs_ahead())
    with st.container(horizontal=True, vertical_alignment="center"):
        show_progress(config.label, status)
        # A user's own code may never end.
        if config.is_plugged_in:
            _cancel_button(status, slot)
    more = f"{text.count(len(configs) - 1, 'more model')} to come. " if len(configs) > 1 else ""
    st.caption(f"{more}Each model trains once, on this machine. This fills in by itself.")


@st.fragment(run_every=POLL_SECONDS)
def follow(name: str, status: jobs.Status[Any]) -> None:
    """Show a job's progress, with a way to stop it. The page redraws when it ends."""
    if not (now := status.refresh()) or not now.active:
        st.rerun()
    with st.container(horizontal=True, vertical_alignment="center"):
        show_progress(name, now)
        _cancel_button(status)


def _cancel_button(status: jobs.Status[Any], slot: str = "") -> None:
    if not is_read_only():
        key = "-".join(filter(None, ["cancel", slot, status.id]))
        st.button("Cancel", key, icon=":material/stop:", on_click=status.cancel)


def result(job: jobs.Job[Any], message: str, slot: str, name: str = "The explanation") -> Any:
    """Return a quick job's result, or None while the page shows `message` and waits for it."""
    status = jobs.submit(job)
    if status.active:
        _show_working(status, message, slot)
    elif status.state != "done":
        show_ended(name, status, slot)
    return status.result


@st.fragment(run_every=POLL_SECONDS / 2)
def _show_working(status: jobs.Status[Any], message: str, slot: str) -> None:
    """Show a message until a quick job ends. One that may call a user's code can be cancelled."""
    if not (now := status.refresh()) or not now.active:
        st.rerun()
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        st.info(message, icon=":material/hourglass_top:")
        if hasattr(status.job, "run"):
            _cancel_button(status, slot)


def default_config(info: DatasetInfo, model: str, **settings: Any) -> RunConfig:
    """Return the configuration of a model's default run on this version of a dataset."""
    return _cached_config(info, model, *info.settings.items(), **settings)


@lru_cache(maxsize=256)
def _cached_config(info: DatasetInfo, model: str, *key: object, **settings: Any) -> RunConfig:
    """Work a configuration out once. `key` has the dataset's settings, which its hash leaves out."""
    return replace(run_config(info.name, model, **settings), dataset=info)


def choices(info: DatasetInfo, models: Mapping[str, str]) -> dict[str, str]:
    """List a model picker's options: `models` with their defaults, then their other stored runs, by id."""
    defaults, options = {default_config(info, model).key: model for model in models}, dict(models)
    for run in jobs.shared_runs(lambda model, _: model in models):
        if model := defaults.get(run.config.key):
            options[model] = run.label
        elif run.config.dataset == info:
            options[run.id] = run.title
    return options


def chosen_run(info: DatasetInfo, choice: str) -> Any:
    """Return the run for one of `choices` on this version of a dataset, or None while it trains."""
    return (
        run_for(replace(run_config(info.name, choice), dataset=info))
        if choice in list_models(info.kind)
        else jobs.shared_run(choice)
    )


def cells_for(info: DatasetInfo, image: Any, slot: str) -> Any:
    """Return the image encoder's output for a photo's regions, or None while it is worked out."""
    message = "The encoder is reading the photo. The first time, it downloads its weights."
    return result(jobs.EncodePhoto(dataset=info, image=image), message, slot, "Reading the photo")


def meaning_for(info: DatasetInfo, thing: Any, slot: str) -> Any:
    """Return the text encoder's vector for a wish or a photo, or None while it is worked out."""
    what, field = ("your words", "wish") if isinstance(thing, str) else ("the photo", "image")
    message = f"The text encoder is reading {what}. The first time, it downloads its weights."
    return result(jobs.EmbedMeaning(dataset=info, **{field: thing}), message, slot, f"Reading {what}")
