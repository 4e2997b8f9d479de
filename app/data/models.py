"""A dataset's stored runs: seeing, training, comparing and deleting them."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from app.common import plots, tables, text
from app.common.selection import Selection
from app.data import training_form
from app.importing.summary import account
from whyrec import StoreError, delete_dataset, delete_run, jobs, list_runs
from whyrec.data.dataset_info import DatasetInfo
from whyrec.experiments import default_models, obstacle, verdict
from whyrec.render import costs
from whyrec.render.charts import training
from whyrec.render.formats import WORLD, grams_per_kwh
from whyrec.store import builtin_datasets
from whyrec.store.datasets import dataset_info, dataset_names, open_dataset
from whyrec.store.read_only import is_read_only


@st.dialog("Delete for good?")
def _ask(what: str, delete: Callable[[], None]) -> None:
    st.html(text.fill("This deletes {}. It cannot be undone.", what))
    with st.container(horizontal=True):
        if st.button("Delete", type="primary", icon=":material/delete:"):
            delete()
            st.rerun()
        if st.button("Keep"):
            st.rerun()


def _delete_button(label: str, key: str, what: str, delete: Callable[[], None]) -> None:
    if not is_read_only() and st.button(label, f"delete-{key}", icon=":material/delete:"):
        _ask(what, delete)


def _delete_runs(run_ids: list[str]) -> None:
    for run_id in run_ids:
        with suppress(LookupError):
            delete_run(run_id)


def show(selection: Selection) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        with st.container(width=280):
            info = selection.dataset(None, default_models.DATASET["purchases"])
        if info.name not in builtin_datasets.NAMES:
            what = f"the dataset “{info.name}”, with its runs, scenarios, races and studies"
            _delete_button("Delete this dataset", "dataset", what, partial(delete_dataset, info.name))
    stored = list_runs()
    opens = np.array([not row.problem or _lacks_only_its_plugin(row) for row in stored.itertuples()], bool)
    _problems(stored[~opens], info)
    mine = stored[(stored["dataset"] == info.name) & opens]
    runs = {run_id: jobs.shared_run(run_id) for run_id in mine["id"]}
    text.lead("<b>{}</b> has {}.", info.name, text.count(len(runs), "stored run"))
    text.about(info)
    with st.expander("What its import kept and left out"):
        account(info)
    if runs:
        _runs(info, runs)
        for reason in dict.fromkeys(filter(None, mine["problem"])):
            st.info(text.markdown(reason), icon=":material/extension_off:")
    if not is_read_only():
        training_form.show(selection, info)


def _lacks_only_its_plugin(row: Any) -> bool:
    """Such a run has a problem, and still has its figures."""
    with suppress(StoreError, LookupError):
        return jobs.shared_run(row.id).config.model_class.absence == row.problem
    return False


def _problems(stored: pd.DataFrame, info: DatasetInfo) -> None:
    for row in stored.itertuples():
        st.warning(text.markdown(row.problem), icon=":material/broken_image:")
        _delete_button("Delete that run", row.id, f"the run {row.id}", partial(_delete_runs, [row.id]))
    for name in dataset_names():
        try:
            found = dataset_info(name)
            if name == info.name:
                open_dataset(found)
        except StoreError as error:
            st.warning(text.markdown(f"Dataset {name!r}: {error}"), icon=":material/broken_image:")
            _delete_button(
                "Delete that dataset",
                f"damaged-{name}",
                f"the dataset “{name}”",
                partial(delete_dataset, name),
            )


def _runs(info: DatasetInfo, runs: dict[str, Any]) -> None:
    metric, price = costs.metric_name(info), grams_per_kwh(WORLD)
    names = text.distinct({run_id: run.title for run_id, run in runs.items()})
    table = pd.concat([costs.cost_table([run], price) for run in runs.values()], ignore_index=True)
    made = [pd.Timestamp(run.manifest.created).to_pydatetime().astimezone() for run in runs.values()]
    table = table.assign(
        Model=list(names.values()), Trained=[f"{when:%d %b %Y, %H:%M}" for when in made], Id=list(runs)
    )
    is_earlier = [run.config.dataset.fingerprint != info.fingerprint for run in runs.values()]
    if any(is_earlier):
        table.insert(1, "Data", ["earlier" if earlier else "current" for earlier in is_earlier])
    tables.show(table, "runs")
    text.note("{} CO₂ is at the world’s average grid.", costs.metering_note(list(runs.values())))

    with st.container(horizontal=True, vertical_alignment="bottom"):
        verb = "compare" if is_read_only() else "compare or delete"
        chosen = st.multiselect(f"Runs to {verb}", list(runs), format_func=names.__getitem__)
        if chosen:
            listed = "; ".join(names[run_id] for run_id in chosen)
            what = f"{text.count(len(chosen), 'run')}, with any scenarios saved on them: {listed}"
            _delete_button("Delete them", "runs", what, partial(_delete_runs, chosen))
    picked = [runs[run_id] for run_id in chosen]
    if reason := obstacle(picked):
        st.warning(reason)
    elif len(picked) > 1:
        st.html(text.bullets(verdict(picked)))
        charts = training.cost_charts(training.training_curves(picked), picked, metric, price)
        with st.grid(2, min_column_width=420):
            for key in ("by-time", "frontier"):
                plots.show(charts[key], key, charts[key].layout.title.text)
