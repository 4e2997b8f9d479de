"""Training a model, with a control for each of its settings."""

from typing import Any

import streamlit as st

from app.common import text, waiting
from app.common.selection import Selection
from whyrec import DatasetInfo, SettingError, jobs, list_models, run_config
from whyrec.experiments import default_models


def show(selection: Selection, info: DatasetInfo) -> None:
    """Show a form for a model's settings that trains it, and the dataset's trainings in progress."""
    st.subheader("Train a model", anchor=False)
    model = selection.choose(
        "Model", "model", default_models.model_labels(info.kind), default_models.MODEL[info.kind], width=280
    )
    text.note("{}", list_models(info.kind)[model].summary)
    default = run_config(info.name, model).settings
    with st.form(f"train-{info.name}-{model}", border=False):
        with st.expander("Settings"), st.grid(3, min_column_width=240, vertical_alignment="bottom"):
            schemas = type(default).model_json_schema()["properties"]
            given = {
                name: _control(name, schema, getattr(default, name), f"setting-{info.name}-{model}-{name}")
                for name, schema in schemas.items()
            }
            seed = st.number_input("Random seed", 0, 2**31 - 1, 0)
        pressed = st.form_submit_button("Train", type="primary", icon=":material/play_arrow:")
    try:
        config = run_config(info.name, model, seed, **given)
    except SettingError as error:
        st.error(text.markdown(str(error)), icon=":material/error:")
    else:
        training = jobs.Train(config=config, force=True)
        if pressed:
            jobs.submit(training, again=True)
        if (status := jobs.find(training)) and status.state == "failed":
            waiting.show_ended(config.label, status, "train")
    for status in jobs.unfinished(jobs.Train):
        if isinstance(status.job, jobs.Train) and status.job.dataset_name == info.name:
            waiting.follow(status.job.config.label, status)


def _control(name: str, schema: dict[str, Any], default: Any, key: str) -> Any:
    """Show the control that suits a setting's JSON schema, and return its value.

    A number may have one other value, such as "all", which an empty field stands for.
    """
    label, (kind, *others) = text.markdown(schema["description"]), schema.get("anyOf", [schema])
    tip = f"`{name}` in the library and the command"
    if kind.get("type") not in ("boolean", "string", "integer", "number"):
        return default
    if kind["type"] == "boolean":
        return st.checkbox(label, default, help=tip)
    if "enum" in kind:
        return st.selectbox(label, kind["enum"], kind["enum"].index(default), help=tip)
    if kind["type"] == "string":
        return st.text_input(label, default, help=tip)
    number = int if kind["type"] == "integer" else float
    low, high = (
        None if (limit := kind.get(side, kind.get(f"exclusive{side.title()}"))) is None else number(limit)
        for side in ("minimum", "maximum")
    )
    reach = " and ".join(
        f"{side} {limit:,}" for side, limit in (("from", low), ("up to", high)) if limit is not None
    )
    empty = others[0].get("const") if others else default
    # Only a field that starts from None can be emptied, so its first value goes in by its key.
    st.session_state.setdefault(key, None if others and default == empty else number(default))
    typed = st.number_input(
        label,
        low,
        high,
        None,
        step=number(1) if number is int else float(f"{(default or 1) / 10:.1g}"),
        format="%d" if number is int else "%g",
        key=key,
        placeholder=str(empty or "none"),
        help=f"{text.sentence(reach)}. {tip}" if reach else tip,
    )
    return empty if typed is None else typed
