"""The stored runs that no model here could make again: imported lists, and those of an absent plugin."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from whyrec.data.dataset_info import DatasetInfo
from whyrec.errors import StoreError, UnknownNameError
from whyrec.purchases.run import PurchaseRun
from whyrec.store.runs import run_ids
from whyrec.training.registry import MODELS, run_config
from whyrec.training.stored_runs import open_run


def list_stored(info: DatasetInfo, load: Callable[[str], Any] = open_run) -> list[PurchaseRun]:
    """Return a dataset's imported lists, and the runs of absent plugins on this version, oldest first.

    Lists stay on the version on which they were judged, which may be an earlier one.
    """
    known, found = {name for models in MODELS.values() for name in models}, []
    for run_id in run_ids():
        with suppress(StoreError, UnknownNameError):
            if run_id.rsplit("-", 2)[0] not in known and (run := load(run_id)).dataset == info.name:
                found += [run] if run.config.is_imported or run.config.dataset == info else []
    return sorted(found, key=lambda run: run.manifest.created)


def list_comparable(info: DatasetInfo, load: Callable[[str], Any] = open_run) -> list[PurchaseRun]:
    """Return the newest external run of each name, among those tested as the built-in models are."""
    if info.kind != "purchases":
        return []
    contest = run_config(info.name, "popularity").contest
    return list({run.model: run for run in list_stored(info, load) if run.config.contest == contest}.values())
