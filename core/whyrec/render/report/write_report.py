"""`whyrec.report`: gathering the runs that a report needs, and writing its file."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from whyrec.arguments import FilePath, Id, Name, Progress, public
from whyrec.data.dataset_info import DatasetInfo, Kind
from whyrec.errors import DataError, SettingError
from whyrec.experiments import default_models
from whyrec.experiments.external import external_runs
from whyrec.metering.carbon import WORLD, grams_per_kwh
from whyrec.metering.recorder import reporting_to
from whyrec.photos.run import PhotoRun
from whyrec.purchases.run import PurchaseRun
from whyrec.render.report.sections import assemble_report
from whyrec.store.datasets import dataset_info, open_dataset
from whyrec.store.files import atomic_file
from whyrec.training.driver import produce_run
from whyrec.training.stored_runs import open_run


@public
def report(
    path: FilePath,
    photos: Name | None = None,
    purchases: Name | None = None,
    *,
    user: Id | None = None,
    item: Id | None = None,
    customer: Id | None = None,
    country: Name = WORLD,
    device: Name = "auto",
    progress: Progress | None = None,
) -> Path:
    """Write one HTML file with the photos, reasons, rules, leaderboards and costs. It opens offline.

    Models that the store lacks are trained first. With neither `photos` nor `purchases`, the report covers
    the built-in "restaurants" and "giftshop".

    Args:
        path: The file to write. An earlier one is replaced only when the new one is whole.
        photos: The name of a dataset of photos to cover.
        purchases: The name of a dataset of purchases to cover.
        user: The user to rank photos for.
        item: The item whose photos are ranked.
        customer: The customer whose recommendations are explained, as of the start of the test window.
        country: The country whose electricity prices the CO2.
        device: Where to train: "auto", "cpu" or "cuda".
        progress: A function that is told each stage's name and the share done.

    Returns:
        The path of the file that was written.

    Examples:
        >>> path = whyrec.report("report.html", purchases="shop", customer="c001")
    """
    names: dict[Kind, str | None] = {"photos": photos, "purchases": purchases}
    chosen = {kind: name for kind, name in names.items() if name} or default_models.DATASET
    infos = {kind: dataset_info(name) for kind, name in chosen.items()}
    grams_per_kwh(country)
    _check_ids(infos, {"photos": {"user": user, "item": item}, "purchases": {"customer": customer}})

    configs = [config for info in infos.values() for config in default_models.side_by_side_configs(info)]
    runs = [produce_run(config, device, False, reporting_to(progress)) for config in configs]
    as_of = next((run.test_start for run in runs if isinstance(run, PurchaseRun)), None)
    page, target = document(runs, user, item, customer, country, as_of), Path(path).expanduser()
    try:
        with atomic_file(target) as draft:
            draft.write_text(page, "utf-8")
    except OSError as error:
        raise DataError(f"Cannot write {path}: {error.strerror}.") from error
    return target


def document(
    runs: Sequence[PhotoRun | PurchaseRun],
    user: str | None,
    item: str | None,
    customer: str | None,
    country: str,
    as_of: pd.Timestamp | None = None,
) -> str:
    """Return the HTML report on these runs. Its leaderboards also have the datasets' other stored models."""
    infos = dict.fromkeys(run.config.dataset for run in runs)
    stored = [config.stored_run_id() for info in infos for config in default_models.all_configs(info)]
    others = [open_run(run_id) for run_id in stored if run_id]
    others += [run for info in infos for run in external_runs.list_comparable(info)]
    return assemble_report(runs, others, user, item, customer, country, as_of)


def _check_ids(infos: dict[Kind, DatasetInfo], wanted: dict[Kind, dict[str, Any]]) -> None:
    """Raise if a dataset is of the wrong kind or lacks a wanted id, before any time goes on training."""
    for kind, ids in wanted.items():
        info = infos.get(kind)
        if info and info.kind != kind:
            raise SettingError(f"{info.name!r} holds {info.kind}, not {kind}.")
        for role, value in ids.items():
            if value is None:
                continue
            if info is None:
                raise SettingError(f"A {role} needs a dataset of {kind} to be named too.")
            find = getattr(open_dataset(info), role)
            find(value)
