"""Deleting a dataset, with all that was made from it."""

from contextlib import suppress

from whyrec.data import builtin
from whyrec.data.library import dataset_names, list_datasets
from whyrec.errors import DataError, StoreError, unknown
from whyrec.experiments.series import open_series, series_ids
from whyrec.jobs import queue
from whyrec.runs.scenarios import open_scenario
from whyrec.runs.store import delete_run, open_run, run_ids
from whyrec.storage.files import writing
from whyrec.storage.home import home, remove_folder


def delete_dataset(name: str) -> None:
    """Its runs, scenarios, races and studies go too. An interrupted call can be repeated."""
    if name not in (names := dataset_names()):
        raise unknown("dataset", name, names)
    if name in builtin.NAMES:
        raise DataError(f"{name!r} is built in, and cannot be deleted. Its runs can.")
    store, contents, kept = home(), set[str](), set[str]()
    for job in queue.list_jobs("train"):
        if job.request.get("recipe", {}).get("dataset", {}).get("name") == name:
            queue.cancel("train", job.id)
    for series_id in series_ids():
        with suppress(StoreError):
            if (series := open_series(series_id)).recipes[0].dataset.name == name:
                queue.cancel("train", series_id)
                remove_folder(series.path)
    for path in store.glob("scenarios/*.json"):
        with suppress(StoreError, LookupError):
            if open_run(open_scenario(path.stem).run).dataset == name:
                path.unlink()
    for run_id in run_ids():
        with suppress(StoreError):
            info = open_run(run_id).recipe.dataset
            (contents if info.name == name else kept).add(info.fingerprint)
            if info.name == name:
                delete_run(run_id)
    for info in list_datasets():
        (contents if info.name == name else kept).add(info.fingerprint)
    with writing(path := store / "names" / f"{name}.json"):
        path.unlink()
    # Two names may share one content.
    for fingerprint in contents - kept:
        remove_folder(store / "datasets" / fingerprint)
    remove_folder(store / "embedding" / name)
