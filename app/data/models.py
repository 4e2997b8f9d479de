"""A dataset's stored runs: seeing, naming, comparing and deleting them."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from app.common import pictures, tables, text
from app.common.header import Header
from app.data import training_form
from app.importing.summary import show_reading
from whyrec import (
    DatasetInfo,
    StoreError,
    WhyrecError,
    dataset_info,
    dataset_names,
    delete_dataset,
    delete_run,
    is_read_only,
    jobs,
    list_runs,
    open_dataset,
    open_run,
    rename_run,
)
from whyrec.experiments import (
    contest_verdict,
    default_models,
    split_by_group,
    why_no_verdict,
    why_not_comparable,
)
from whyrec.render import costs
from whyrec.render.formats import LONGEST_TITLE, WORLD, grams_per_kwh
from whyrec.render.pictures.race import lanes, race_picture


@st.dialog("Delete for good?")
def _confirm_deletion(what: str, delete: Callable[[], None]) -> None:
    """Open a dialog that calls `delete` if the visitor confirms."""
    st.html(text.fill("This deletes {}. It cannot be undone.", what))
    with st.container(horizontal=True):
        if st.button("Delete", type="primary", icon=":material/delete:"):
            delete()
            st.rerun()
        if st.button("Keep"):
            st.rerun()


def _delete_button(label: str, key: str, what: str, delete: Callable[[], None]) -> None:
    """Show a button that deletes `what` after a confirmation, unless the dashboard is read-only."""
    if not is_read_only() and st.button(label, f"delete-{key}", icon=":material/delete:"):
        _confirm_deletion(what, delete)


def _delete_runs(run_ids: list[str]) -> None:
    for run_id in run_ids:
        with suppress(LookupError):
            delete_run(run_id)


def show(header: Header) -> None:
    """Show a dataset's stored runs, anything damaged, and the training form."""
    selection, info = header.selection, header.dataset(None, default_models.DATASET["purchases"])
    with header.controls:
        if not info.is_builtin:
            what = f"the dataset “{info.name}”, with its runs, scenarios, races and studies"
            _delete_button("Delete this dataset", "dataset", what, partial(delete_dataset, info.name))
    stored = list_runs()
    opens = np.array([not row.problem or _lacks_only_its_plugin(row) for row in stored.itertuples()], bool)
    _show_problems(stored[~opens], info)
    mine = stored[(stored["dataset"] == info.name) & opens]
    runs = {run_id: jobs.shared_run(run_id) for run_id in mine["id"]}
    text.lead("<b>{}</b> has {}.", info.name, text.count(len(runs), "stored run"))
    if runs:
        _show_runs(info, runs)
        for reason in dict.fromkeys(filter(None, mine["problem"])):
            st.info(text.markdown(reason), icon=":material/extension_off:")
    with st.expander("What its import kept and left out"):
        show_reading(info)
    if not is_read_only():
        training_form.show(selection, info)


def _lacks_only_its_plugin(row: Any) -> bool:
    """Return whether the only problem in a row of `list_runs` is an absent plugin, so its figures stand."""
    with suppress(WhyrecError):
        # Opened afresh, as `list_runs` opens it: the shared copy knows the plugins of its own time.
        return open_run(row.id).unavailable == row.problem
    return False


def _show_problems(stored: pd.DataFrame, info: DatasetInfo) -> None:
    """Warn of each run and dataset that does not open, with a button to delete it."""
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


def _show_runs(info: DatasetInfo, runs: dict[str, Any]) -> None:
    """Show a table of runs and their costs, and compare or delete those that the visitor picks."""
    price = grams_per_kwh(WORLD)
    names = text.distinct({run_id: run.title for run_id, run in runs.items()})
    table = pd.concat([costs.cost_table([run], price) for run in runs.values()], ignore_index=True)
    if info.kind == "purchases":
        beside, after = (
            pd.DataFrame(map(costs.baseline_cells, runs.values())),
            table.columns.get_loc("Training time"),
        )
        table = pd.concat([table.iloc[:, :after], beside, table.iloc[:, after:]], axis=1)
    made = [pd.Timestamp(run.created).to_pydatetime().astimezone() for run in runs.values()]
    table = table.assign(
        Model=list(names.values()), Trained=[f"{when:%d %b %Y, %H:%M}" for when in made], Id=list(runs)
    )
    is_earlier = [run.config.dataset.fingerprint != info.fingerprint for run in runs.values()]
    if any(is_earlier):
        table.insert(1, "Data", ["earlier" if earlier else "current" for earlier in is_earlier])
    tables.show(table, "runs")
    text.note("{} CO₂ is at the world’s average grid.", costs.metering_note(list(runs.values())))

    with st.container(horizontal=True, vertical_alignment="bottom"):
        verb = "compare" if is_read_only() else "rename, compare or delete"
        chosen = st.multiselect(f"Runs to {verb}", list(runs), format_func=names.__getitem__)
        if len(chosen) == 1 and not is_read_only():
            _show_rename(runs[chosen[0]])
        if chosen:
            listed = "; ".join(names[run_id] for run_id in chosen)
            what = f"{text.count(len(chosen), 'run')}, with any scenarios saved on them: {listed}"
            _delete_button("Delete them", "runs", what, partial(_delete_runs, chosen))
    picked = [runs[run_id] for run_id in chosen]
    if reason := why_not_comparable(picked):
        st.warning(reason)
    elif reason := why_no_verdict(picked):
        st.info(text.markdown(reason))
    else:
        for group, members in split_by_group(picked).items():
            if len(members) > 1:
                text.lead("{}", contest_verdict(members))
                pictures.show(race_picture(lanes(members), info.kind, price), f"compared-{group.key}")


def _show_rename(run: Any) -> None:
    """Show a button that opens a field for a run's name."""
    with st.popover("Rename", icon=":material/edit:"), st.form(f"rename-{run.id}", border=False):
        key, given = f"title-{run.id}", text.only_if(run.title == run.label, run.title)
        about = "Leave it empty for whyrec’s own name."
        st.text_input("Name", given, LONGEST_TITLE, key, help=about, placeholder=run.title, width=420)
        st.form_submit_button("Save", on_click=lambda: rename_run(run.id, st.session_state[key]))
