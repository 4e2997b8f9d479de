"""Training a model, with a control for each of its settings."""

from functools import partial
from typing import Any

import streamlit as st
from whyrec.jobs.requests import request_run, training_jobs

from app.common import text, waiting
from app.common.selection import Selection
from whyrec import SettingError, run_config
from whyrec.data.dataset_info import DatasetInfo
from whyrec.experiments import default_models
from whyrec.jobs import queue
from whyrec.training.registry import MODELS


def show(selection: Selection, info: DatasetInfo) -> None:
    st.subheader("Train a model", anchor=False)
    model = selection.choose(
        "Model", "model", default_models.labels(info.kind), default_models.MODEL[info.kind], width=280
    )
    text.note("{}", MODELS[info.kind][model].summary)
    usual = run_config(info.name, model).settings
    with st.form(f"train-{info.name}-{model}", border=False):
        with st.expander("Settings"), st.grid(3, min_column_width=240, vertical_alignment="bottom"):
            schemas = type(usual).model_json_schema()["properties"]
            given = {
                name: _control(name, schema, getattr(usual, name), f"setting-{info.name}-{model}-{name}")
                for name, schema in schemas.items()
            }
            seed = st.number_input("Random seed", 0, 2**31 - 1, 0)
        pressed = st.form_submit_button("Train", type="primary", icon=":material/play_arrow:")
    try:
        config = run_config(info.name, model, seed, **given)
    except SettingError as error:
        st.error(text.markdown(str(error)), icon=":material/error:")
    else:
        train: Any = partial(request_run, config, again=True)
        if pressed:
            train()
        if (job := queue.read_job("train", config.key)) and job.state == "failed":
            waiting.show_ended(config.label, job, "train", train)
    for config, job in training_jobs(info.name):
        waiting.follow(config.label, job)


def _control(name: str, schema: dict[str, Any], usual: Any, key: str) -> Any:
    """From a setting's JSON schema. A number may have one other value, such as "all", which is left empty."""
    label, (kind, *others) = text.markdown(schema["description"]), schema.get("anyOf", [schema])
    tip = f"`{name}` in the library and the command"
    if kind.get("type") not in ("boolean", "string", "integer", "number"):
        return usual
    if kind["type"] == "boolean":
        return st.checkbox(label, usual, help=tip)
    if "enum" in kind:
        return st.selectbox(label, kind["enum"], kind["enum"].index(usual), help=tip)
    if kind["type"] == "string":
        return st.text_input(label, usual, help=tip)
    number = int if kind["type"] == "integer" else float
    low, high = (
        None if (limit := kind.get(side, kind.get(f"exclusive{side.title()}"))) is None else number(limit)
        for side in ("minimum", "maximum")
    )
    reach = " and ".join(
        f"{side} {limit:,}" for side, limit in (("from", low), ("up to", high)) if limit is not None
    )
    empty = others[0].get("const") if others else usual
    # Only a field that starts from None can be emptied, so its first value goes in by its key.
    st.session_state.setdefault(key, None if others and usual == empty else number(usual))
    typed = st.number_input(
        label,
        low,
        high,
        None,
        step=number(1) if number is int else float(f"{(usual or 1) / 10:.1g}"),
        format="%d" if number is int else "%g",
        key=key,
        placeholder=str(empty or "none"),
        help=f"{text.sentence(reach)}. {tip}" if reach else tip,
    )
    return empty if typed is None else typed
