"""Deleting a run or a dataset with all that was made from it, and the content that nothing needs."""

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from whyrec.arguments import Id, Name, public
from whyrec.data.dataset_info import BUILTIN_NAMES, DatasetInfo
from whyrec.errors import DamagedError, DataError, StoreError, unknown
from whyrec.store import datasets, experiments, jobs
from whyrec.store.checkpoints import delete_checkpoints
from whyrec.store.corrections.erased_ids import erased_ids_file
from whyrec.store.files import remove_file
from whyrec.store.paths import clear_drafts, home, remove_folder, store_lock
from whyrec.store.policies import groups_folder, policy_file
from whyrec.store.runs import current_file, dataset_of_run, run_folder, run_ids, title_file
from whyrec.store.scenarios import read_scenario, scenario_files


@public
def delete_run(run_id: Id) -> None:
    """Delete a run and the scenarios saved on it, without asking.

    If it was the last run on a dataset's earlier data, that data goes too.

    Args:
        run_id: A run's `id`, as `list_runs` gives it.
    """
    with store_lock():
        remove_folder(run_folder(run_id))
        remove_file(title_file(run_id))
        jobs.delete_jobs(lambda job: job.fields.get("run", {}).get("id") == run_id)
        _delete_scenarios_without_a_run()
        delete_unused_content()


@public
def delete_dataset(name: Name) -> None:
    """Delete every version of an imported dataset, without asking.

    Its runs, scenarios, races and studies go too, with all that jobs and uploads kept of it. A training that
    is under way fails, and stores nothing. An interrupted call can be repeated.

    Args:
        name: The dataset.
    """
    with store_lock():
        if name not in (names := datasets.dataset_names()):
            raise unknown("dataset", name, names)
        if name in BUILTIN_NAMES:
            raise DataError(f"{name!r} is built in, and cannot be deleted. Its runs can.")
        infos = set()
        with suppress(StoreError):
            infos.add(datasets.dataset_info(name))
        jobs.delete_jobs(lambda job: job.dataset == name)
        jobs.clear_worker_logs()
        for series_id in experiments.series_ids():
            with suppress(StoreError):
                if experiments.dataset_of_series(series_id).name == name:
                    remove_folder(experiments.series_folder(series_id))
        for run_id in run_ids():
            with suppress(StoreError):
                if (info := dataset_of_run(run_id)).name == name:
                    infos.add(info)
                    remove_folder(run_folder(run_id))
                    remove_file(title_file(run_id))
        _delete_scenarios_without_a_run()
        delete_unused_content(leaving=name, its_folders=_content_folders(infos)[0])
        delete_checkpoints(name)
        clear_drafts(home())
        remove_file(policy_file(name))
        remove_file(current_file(name))
        remove_folder(groups_folder(name))
        remove_file(erased_ids_file(name))
        # Last, so that the dataset can still be named if this is interrupted.
        remove_file(datasets.name_file(name))
    datasets.forget_loaded()


def _delete_scenarios_without_a_run() -> None:
    runs = set(run_ids())
    for scenario_id, path in scenario_files().items():
        with suppress(StoreError):
            if read_scenario(scenario_id, dict)["run"] not in runs:
                remove_file(path)


def _content_folders(infos: Collection[DatasetInfo]) -> tuple[set[Path], bool]:
    """Return the folders that these versions of datasets are read from, and whether all are known."""
    folders, all_known = set(), True
    for info in infos:
        folders.add(root := datasets.content_folder(info.name, info.fingerprint))
        try:
            if root.exists():
                folders.update(datasets.content_folder(info.name, base) for base in datasets.bases_of(info))
        except StoreError:
            all_known = False
    return folders, all_known


def delete_unused_content(leaving: str = "", its_folders: Collection[Path] = ()) -> None:
    """Delete the datasets' content that no name and no run refers to. The caller holds `store_lock`.

    Two names may share one content. What an unreadable name or a newer whyrec's run needs is not known.
    While there is one, only the versions of a dataset that is `leaving` are deleted.
    """
    infos, all_known = set(), True
    for name in datasets.dataset_names():
        try:
            if name != leaving:
                infos.add(datasets.dataset_info(name))
        except StoreError:
            all_known = False
    for run_id in run_ids():
        try:
            infos.add(dataset_of_run(run_id))
        except DamagedError:
            # It will never open, and training it again takes the dataset as it now stands.
            continue
        except StoreError:
            all_known = False
    needed, bases_known = _content_folders(infos)
    costs = experiments.embedding_cost_files()
    stored = {*home().glob("datasets/*"), *(home() / "datasets" / fingerprint for fingerprint in costs)}
    for root in (stored if all_known and bases_known else set(its_folders)) - needed:
        remove_folder(root)
        if root.name in costs:
            remove_file(costs[root.name])
