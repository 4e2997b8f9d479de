"""Erasing customers from every file that the store has of a dataset.

Each version keeps its fingerprint and each run its id. A run knows items and categories by position, so
those keep their places. Its test cases and imported lists know customers by position, and are renumbered.
"""

import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import pandas as pd
from safetensors.numpy import load_file, save

from whyrec.arguments import Expected, Id, Name, as_list, public
from whyrec.data.dataset_info import DatasetInfo
from whyrec.data.ids import find_ids
from whyrec.data.purchase_data import PurchaseData
from whyrec.errors import DamagedError, DataError
from whyrec.model import Arrays
from whyrec.store import datasets, experiments, jobs, policies, runs
from whyrec.store.corrections.additions import changeable_dataset, versions_of
from whyrec.store.corrections.erased_ids import ErasedIds, comparable_id, erased_ids_file
from whyrec.store.deletion import delete_unused_content
from whyrec.store.files import read_json, remove_file, verify, write_json
from whyrec.store.paths import atomic_changes, clear_drafts, home, remove_folder, store_lock
from whyrec.store.scenarios import scenario_files

# Among the arrays of a plugged-in model, which plugins/adapter.py names.
_PLUGIN_FILE, _PLUGIN_TOKEN, _PLUGIN_BY_ID = "file/", "token", "by_id"


@dataclass(frozen=True)
class Erasure:
    """What an erasure removed.

    Attributes:
        customers: How many of the ids were customers, in any version of the dataset.
        purchases: How many purchases left the dataset as it now stands.
        unknown: The ids that were no customers. They are kept out of later files all the same.
        retrain: The runs of your own models whose saved files knew those customers. They keep only their
            figures, until they are trained again.
    """

    customers: int
    purchases: int
    unknown: list[str]
    retrain: list[str]


@public
def erase_customers(
    dataset: Name, customers: Annotated[Id | Iterable[Id], Expected("an id, or a list of them", Any)]
) -> Erasure:
    """Remove people from every file that the store has of a dataset, for good.

    They leave every version, the runs' test cases, imported lists, scenarios, the policy and the records of
    who was mailed. Jobs and the example lines of imports are dropped. Runs stay usable, with the rules and
    figures that they had. Only a salted hash of each id is kept, so that later files leave their rows out.
    No other dataset changes, even one that was imported from the same files.

    Args:
        dataset: An imported dataset of purchases.
        customers: One id or several. An email address may be in any letter case.

    Returns:
        What was removed: `customers`, `purchases`, and the `unknown` ids.

    Examples:
        >>> info = whyrec.import_purchases("private shop", "sales.csv")
        >>> whyrec.erase_customers("private shop", ["c159"]).customers
        1
    """
    given = list(dict.fromkeys(str(one).strip() for one in as_list("customers", customers, Id)))
    with store_lock():
        info = changeable_dataset(dataset)
        delete_unused_content()
        every_run = _datasets_of_runs(dataset)
        run_infos = {run: one for run, one in every_run.items() if one.name == dataset}
        infos = {one.fingerprint: one for one in (*run_infos.values(), info)}
        shared = {
            datasets.content_folder(one.name, version)
            for one in (*datasets.list_datasets("purchases"), *every_run.values())
            if one.name != dataset
            for version in versions_of(one)
        }
        eraser = _Eraser(dataset, set(map(comparable_id, given)))
        with atomic_changes() as draft:
            for version in sorted({version for one in infos.values() for version in versions_of(one)}):
                known = datasets.open_purchases(infos[version]) if version in infos else None
                eraser.rewrite_version(version, known, draft)
                if (old := datasets.content_folder(dataset, version)) not in shared:
                    # An empty folder takes its place, so that a kill leaves nobody behind.
                    _in_draft(old, draft).mkdir(exist_ok=True)
            retrain = [
                run for run, one in run_infos.items() if eraser.rewrite_run(run, one.fingerprint, draft)
            ]
            for series in experiments.series_ids():
                with suppress(DamagedError):
                    if experiments.dataset_of_series(series).name == dataset:
                        eraser.rewrite_json(_copy(experiments.series_folder(series), draft))
            eraser.rewrite_json(_copy(datasets.name_file(dataset), draft))
            eraser.rewrite_campaigns(draft)
            (path := _in_draft(erased_ids_file(dataset), draft)).parent.mkdir(exist_ok=True)
            write_json(path, asdict(ErasedIds.of(dataset).including(given)))
            _delete_scenarios_and_jobs(eraser.ids, set(run_infos), dataset)
        delete_unused_content()
        clear_drafts(home())
        datasets.forget_loaded()
        purchases = info.counts["purchases"] - datasets.dataset_info(dataset).counts["purchases"]
    found = set(map(comparable_id, eraser.found))
    return Erasure(len(found), purchases, [one for one in given if comparable_id(one) not in found], retrain)


def _datasets_of_runs(erasing: str) -> dict[str, DatasetInfo]:
    """Return each run's dataset. A damaged run that may be of `erasing` never opens again, and is deleted."""
    infos = {}
    for run_id in runs.run_ids():
        try:
            if (info := runs.dataset_of_run(run_id)).name == erasing:
                verify(runs.run_folder(run_id))
            infos[run_id] = info
        except DamagedError:
            remove_folder(runs.run_folder(run_id))
    return infos


def _in_draft(path: Path, draft: Path) -> Path:
    return draft / path.relative_to(home())


def _copy(path: Path, draft: Path) -> Path:
    """Copy a file or a folder of the store to the same place in `draft`, and return the copy."""
    (copy := _in_draft(path, draft)).parent.mkdir(exist_ok=True)
    (shutil.copytree if path.is_dir() else shutil.copy)(path, copy)
    return copy


def _delete_scenarios_and_jobs(ids: set[str], run_ids: set[str], dataset: str) -> None:
    for path in scenario_files().values():
        with suppress(DamagedError):
            scenario = read_json(path)
            if scenario["run"] not in run_ids or comparable_id(scenario["customer"]) not in ids:
                continue
        remove_file(path)
    jobs.delete_jobs(lambda job: job.dataset == dataset)
    jobs.clear_worker_logs()


class _Eraser:
    """Rewrites copies of a dataset's files without the customers `ids`. The versions must come first."""

    def __init__(self, dataset: str, ids: set[str]) -> None:
        self.dataset, self.ids = dataset, ids
        # The ids as the files spell them, and for each version in use, its counts and who stays.
        self.found: set[str] = set()
        self.counts: dict[str, dict[str, int]] = {}
        self.stays: dict[str, np.ndarray] = {}

    def _others(self, ids: pd.Index | pd.Series) -> np.ndarray:
        """Return a mask of the ids that are not erased."""
        is_erased = np.asarray(ids.isin(self.ids) | (ids.str.contains("@") & ids.str.lower().isin(self.ids)))
        self.found.update(ids[is_erased])
        return ~is_erased

    def rewrite_version(self, version: str, data: PurchaseData | None, draft: Path) -> None:
        """Rewrite one version into a folder of its own. `data` is that version, if a name or a run has it."""
        verify(old := datasets.content_folder(self.dataset, version))
        shutil.copytree(old, root := _in_draft(datasets.erased_folder(self.dataset, version), draft))
        if (root / "purchases.parquet").exists():
            stays = self._others(pd.read_parquet(root / "customers.parquet", columns=[]).index)
            rows = _renumber(root / "purchases.parquet", stays)
            if (path := root / "details.parquet").exists():
                _write_rows(pd.read_parquet(path)[rows].reset_index(drop=True), path)
            if not rows.any():
                raise DataError(
                    "That would leave no purchase of the first import. Delete the dataset instead."
                )
        for path in root.glob("*.parquet"):
            if path.stem.endswith("customers"):
                _write_rows((table := pd.read_parquet(path))[self._others(table.index)], path)
            elif path.stem in ("added-purchases", "returns", "taken_back", "consent"):
                table = pd.read_parquet(path)
                _write_rows(table[self._others(table["customer"])].reset_index(drop=True), path)
        layout = read_json(root / "layout.json")
        layout["erased"] = self._keep_places(version, data) if data else {"gaps": {}}
        if data and layout.get("bases"):
            data.items.index.to_frame(index=False, name="item").to_parquet(root / datasets.ITEM_ORDER)
        write_json(root / "layout.json", self._scrubbed(layout), durable=False)
        # The folder's time tells one import from the next.
        shutil.copystat(old, root)

    def _keep_places(self, version: str, data: PurchaseData) -> dict[str, Any]:
        """Return a version's counts after the erasure, and the places of the categories that it loses."""
        stays = self.stays[version] = self._others(data.customers.index)
        left = {"purchases": int(stays[data.customer_of].sum()), "customers": int(stays.sum())}
        self.counts[version] = data.counts | left
        gaps = {
            name: np.setdiff1d(np.arange(len(column.cat.categories)), column.array.codes[stays]).tolist()
            for name, column in data.customers.select_dtypes("category").items()
        }
        return {
            "counts": self.counts[version],
            "gaps": {name: places for name, places in gaps.items() if places},
        }

    def rewrite_run(self, run_id: str, version: str, draft: Path) -> bool:
        """Rewrite one run's folder, and return whether it lost its model."""
        root, stays = _copy(runs.run_folder(run_id), draft), self.stays[version]
        # Open copies of a run are told from a newer one by the folder's time.
        os.utime(root)
        cases = int(_renumber(root / "cases.parquet", stays).sum())
        manifest = self._scrubbed(read_json(root / "manifest.json")) | {"cases": cases}
        write_json(root / "manifest.json", manifest, durable=False)
        origin, path = manifest["recipe"].get("origin", {}), root / "model.safetensors"
        if not origin:
            return False
        arrays = load_file(path)
        if "as_of" in origin:
            sizes = np.diff(arrays["bounds"])
            kept = {name: arrays[name][stays.repeat(sizes)] for name in ("places", "ranks")}
            path.write_bytes(save(kept | {"bounds": np.r_[0, sizes[stays].cumsum()]}))
        elif self._knows_them(arrays):
            path.write_bytes(save({_PLUGIN_TOKEN: np.frombuffer(os.urandom(16), np.uint8)}))
            return True
        return False

    def _knows_them(self, arrays: Arrays) -> bool:
        """Return whether a user's model scores by id, or saved one of the ids, too long to be chance."""
        files = [content.tobytes() for key, content in arrays.items() if key.startswith(_PLUGIN_FILE)]
        sought = [one.encode(codec) for one in self.found if len(one) > 3 for codec in ("utf-8", "utf-32-le")]
        return _PLUGIN_BY_ID in arrays or any(one in file for file in files for one in sought)

    def rewrite_campaigns(self, draft: Path) -> None:
        """Rewrite the policy and the records of who was mailed. Nobody can be mailed once erased."""
        if (path := policies.policy_file(self.dataset)).exists() and (policy := read_json(path)).get(
            "suppress"
        ):
            suppressed = pd.Series(policy["suppress"], dtype="str")
            # A policy may spell an id in another way. That goes too, unless it also names someone who stays.
            known = datasets.open_purchases(datasets.dataset_info(self.dataset)).customers.index
            meant = find_ids(known, suppressed)
            names_others = suppressed.isin(meant.index[self._others(known[meant])])
            stays = self._others(suppressed) & (names_others | ~suppressed.isin(meant.index))
            write_json(_copy(path, draft), policy | {"suppress": list(suppressed[stays])})
        if (groups := policies.groups_folder(self.dataset)).exists():
            for path in _copy(groups, draft).glob("*.parquet"):
                table = pd.read_parquet(path)
                _write_rows(table[self._others(table["customer"].astype("str"))].reset_index(drop=True), path)

    def rewrite_json(self, path: Path) -> None:
        for file in path.glob("*.json") if path.is_dir() else [path]:
            try:
                write_json(file, self._scrubbed(read_json(file)), durable=False)
            except DamagedError:
                file.unlink()

    def _scrubbed(self, content: Any, in_message: bool = False) -> Any:
        """Return JSON with true counts, no example lines, and none of the ids in its messages."""
        if isinstance(content, str) and in_message:
            for one in self.found | self.ids:
                content = "(erased)" if content == one else content.replace(repr(one[:60]), "'(erased)'")
        if isinstance(content, list):
            return [self._scrubbed(one, in_message) for one in content]
        if not isinstance(content, dict):
            return content
        changes: dict[str, Any] = {"examples": {}} if "examples" in content else {}
        if content.get("fingerprint") in self.counts:
            changes["counts"] = self.counts[content["fingerprint"]]
        messages = ("warnings", "warning_parts", "left_out", "notes", "guests")
        return {
            self._scrubbed(key, in_message): self._scrubbed(value, in_message or key in messages)
            for key, value in (content | changes).items()
        }


def _renumber(path: Path, stays: np.ndarray) -> np.ndarray:
    """Rewrite a table whose `customer` is a position, with only those who stay, and return the rows' mask."""
    table = pd.read_parquet(path)
    rows = stays[table["customer"].to_numpy(int)]
    table = table[rows].reset_index(drop=True)
    places = (np.cumsum(stays) - 1).astype(table["customer"].dtype)
    table.assign(customer=places[table["customer"].to_numpy(int)]).to_parquet(path)
    return rows


def _write_rows(table: pd.DataFrame, path: Path) -> None:
    """Write a table without the categories that none of its rows has, which Parquet would keep."""
    used = {
        name: column.cat.remove_unused_categories()
        for name, column in table.select_dtypes("category").items()
    }
    table.assign(**used).to_parquet(path, write_page_checksum=True)
