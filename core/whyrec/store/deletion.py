"""Deleting a run or a dataset, with all that was made from it, and content that nothing needs."""

from collections.abc import Collection
from contextlib import suppress

from whyrec.arguments import Id, Name, public
from whyrec.data.dataset_info import DatasetInfo
from whyrec.errors import DamagedError, DataError, NewerError, StoreError, unknown
from whyrec.experiments.embedding_cost import embedding_files
from whyrec.experiments.series import series_dataset, series_folder, series_ids
from whyrec.jobs import queue
from whyrec.purchases.campaigns.saved_policy import policy_file
from whyrec.store import builtin_datasets, datasets
from whyrec.store.files import writing
from whyrec.store.paths import clear_drafts, home, remove_folder, store_lock
from whyrec.training.scenarios import open_scenario, scenario_files
from whyrec.training.stored_runs import read_manifest, run_folder, run_ids


@public
def delete_run(run_id: Id) -> None:
    """Delete a run and the scenarios saved on it, without asking.

    If it was the last run on a dataset's earlier data, that data goes too.

    Parameters
    ----------
    run_id : str
        A run's `id`, as `list_runs` gives it.
    """
    with store_lock():
        remove_folder(run_folder(run_id))
        queue.forget(lambda job: job.request.get("run") == run_id)
        _drop_scenarios_without_a_run()
        _drop_unneeded_content()


@public
def delete_dataset(name: Name) -> None:
    """Delete every version of an imported dataset, without asking.

    Its runs, scenarios, races and studies go too, with all that jobs and uploads kept of it. A training that
    is under way fails, and stores nothing. An interrupted call can be repeated.

    Parameters
    ----------
    name : str
        The dataset.
    """
    with store_lock():
        if name not in (names := datasets.dataset_names()):
            raise unknown("dataset", name, names)
        if name in builtin_datasets.NAMES:
            raise DataError(f"{name!r} is built in, and cannot be deleted. Its runs can.")
        versions = set()
        with suppress(StoreError):
            versions.add(datasets.dataset_info(name).fingerprint)

        queue.forget(lambda job: _may_be_about(job, name))
        queue.clear_logs()
        for series_id in series_ids():
            with suppress(StoreError):
                if series_dataset(series_id).name == name:
                    remove_folder(series_folder(series_id))
        for run_id in run_ids():
            with suppress(DamagedError, NewerError):
                if (info := read_manifest(run_id).config.dataset).name == name:
                    versions.add(info.fingerprint)
                    remove_folder(run_folder(run_id))
        for version in list(versions):
            with suppress(StoreError):
                versions.update(datasets.bases_of(version))
        _drop_scenarios_without_a_run()
        _drop_unneeded_content(leaving=name, its_versions=versions)
        remove_folder(home() / "embedding" / name)
        clear_drafts(home())
        with writing(path := policy_file(name)):
            path.unlink(missing_ok=True)
        # Last, so that the dataset can still be named if this is interrupted.
        with writing(path := datasets.name_file(name)):
            path.unlink()
    datasets.forget_loaded()


def store_dataset(data: datasets.Dataset, replace: bool) -> DatasetInfo:
    """Store an imported dataset, and drop what it replaces unless a run needs that."""
    with store_lock():
        info = datasets.save_dataset(data, replace)
        _drop_unneeded_content()
    return info


def _may_be_about(job: queue.Job, name: str) -> bool:
    """A job in an older store names no dataset. It holds nothing that cannot be asked for again."""
    if job.lane == "import":
        return job.request["name"] == name
    return job.dataset in (name, "")


def _drop_scenarios_without_a_run() -> None:
    runs = set(run_ids())
    for path in scenario_files():
        with suppress(DamagedError, NewerError), writing(path):
            if open_scenario(path.stem).run not in runs:
                path.unlink()


def _drop_unneeded_content(leaving: str = "", its_versions: Collection[str] = ()) -> None:
    """Drop the content that no name and no run refers to. Two names may share one content.

    What an unreadable name or a newer whyrec's run needs is not known. While there is one, only the
    versions of a dataset that is `leaving` are dropped.
    """
    needed, all_known = set(), True
    for name in datasets.dataset_names():
        try:
            if name != leaving:
                needed.add(datasets.dataset_info(name).fingerprint)
        except StoreError:
            all_known = False
    for run_id in run_ids():
        try:
            needed.add(read_manifest(run_id).config.dataset.fingerprint)
        except NewerError:
            all_known = False
        except DamagedError:
            # It will never open, and training it again takes the dataset as it now stands.
            continue

    for fingerprint in list(needed):
        try:
            if datasets.content_folder(fingerprint).exists():
                needed.update(datasets.bases_of(fingerprint))
        except StoreError:
            all_known = False

    stored = {path.name for path in home().glob("datasets/*")} | set(embedding_files())
    for fingerprint in (stored if all_known else set(its_versions)) - needed:
        remove_folder(datasets.content_folder(fingerprint))
        if path := embedding_files().get(fingerprint):
            with writing(path):
                path.unlink()
