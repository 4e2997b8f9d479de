"""Opening and listing the stored runs."""

from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import pandas as pd

from whyrec.arguments import Id, public
from whyrec.errors import SettingError, StoreError, UnknownNameError
from whyrec.photos.run import PhotoRun
from whyrec.purchases.run import PurchaseRun
from whyrec.runs.figures import figure_columns
from whyrec.runs.manifest import read_manifest
from whyrec.store.datasets import require_stored
from whyrec.store.files import verify
from whyrec.store.runs import run_folder, run_ids, run_version
from whyrec.training.registry import restore_config


@public
def open_run(run_id: Id) -> PhotoRun | PurchaseRun:
    """Open a stored run.

    Args:
        run_id: A run's `id`, as `list_runs` gives it.

    Returns:
        A `PhotoRun` or a `PurchaseRun`, as its dataset holds photos or purchases.
    """
    manifest = read_manifest(path := run_folder(run_id))
    config = restore_config(manifest, f"Run {run_id}")
    return (PhotoRun if config.dataset.kind == "photos" else PurchaseRun)(path, config, manifest)


def open_purchase_run(run_id: str) -> PurchaseRun:
    run = open_run(run_id)
    if not isinstance(run, PurchaseRun):
        raise SettingError(f"Run {run_id!r} ranks photos. Use a run on purchases.")
    return run


@lru_cache(maxsize=200)
def _open_copies(path: Path) -> dict[float, Any]:
    """Return the slot for a run's open copy, which is keyed by the time at which the run was written."""
    return {}


def shared_run(run_id: str) -> Any:
    """Open a run once for this whole process, so that its callers share its model and its caches."""
    path, written = run_version(run_id)
    copies = _open_copies(path)
    if (run := copies.get(written)) is None:
        # A run that is trained afresh keeps its id. Its earlier copy goes, or each race would add to memory.
        copies.clear()
        run = copies.setdefault(written, open_run(run_id))
    return run


def shared_runs(is_wanted: Callable[[str, str], bool]) -> list[Any]:
    """Return the stored runs that open, among those for whose model's name and key `is_wanted` is true."""
    runs = []
    for run_id in run_ids():
        key = run_id.rpartition("-")[0]
        # Another process may delete a run while these are read.
        with suppress(StoreError, UnknownNameError):
            if is_wanted(key.rpartition("-")[0], key):
                runs.append(shared_run(run_id))
    return runs


@public
def list_runs() -> pd.DataFrame:
    """List the stored runs, newest first.

    Returns:
        [id, dataset, model, seed, device, created, title], a column for each metric and cost, and `problem`,
        which is empty or says why the run does not open or has no model behind it. A purchase run also has
        its MAP@12's `low`, `high` and `customers`, that of `buy-again` and `popularity`, and what it
        `counts`.
    """
    rows = []
    for run_id in run_ids():
        # Another process may delete a run while these are read.
        with suppress(UnknownNameError):
            rows.append(_listing_row(run_id))
    table = pd.DataFrame(rows)
    first = ["id", "dataset", "model", "seed", "device", "created", "title"]
    figures = [name for name in table if name not in (*first, "problem")]
    table = table.reindex(columns=[*first, *figures, "problem"])
    return table.sort_values("created", ascending=False, ignore_index=True)


def _listing_row(run_id: str) -> dict[str, Any]:
    """Return a run's row for `list_runs`, with as much as can be read of one that does not open."""
    row: dict[str, Any] = {"id": run_id, "problem": ""}
    try:
        manifest = read_manifest(run_folder(run_id))
        config = manifest.config
        row.update(dataset=config.dataset.name, model=config.model, seed=config.seed)
        row.update(device=manifest.device, created=manifest.created)
        row.update(manifest.metrics, **manifest.cost.model_dump())
        if config.dataset.kind == "purchases":
            row.update(figure_columns(manifest.figures.get("map@12", {"cases": manifest.cases})))
            row["counts"] = "all purchases" if config.all_purchases else "its catalogue only"
        verify((run := open_run(run_id)).path)
        require_stored(config.dataset)
        row.update(
            run.cost,
            title=run.title,
            problem="" if run.config.is_imported else run.config.model_class.absence,
        )
    except StoreError as error:
        row["problem"] = str(error)
    return row
