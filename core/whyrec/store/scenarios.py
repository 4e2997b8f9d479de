"""Saved what-if scenarios on disk: scenarios/<id>.json, where the id is a hash of the content."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from whyrec.data.dataset_info import DatasetInfo
from whyrec.data.fingerprint import fingerprint
from whyrec.errors import unknown
from whyrec.store.datasets import dataset_lock
from whyrec.store.files import read_json, reading, write_json
from whyrec.store.paths import folder, home
from whyrec.store.runs import run_folder


def _content_id(fields: dict[str, Any]) -> str:
    return fingerprint(json.dumps(fields, sort_keys=True).encode())[:12]


def scenario_files() -> dict[str, Path]:
    return {path.stem: path for path in sorted(home().glob("scenarios/*.json"))}


def write_scenario(dataset: DatasetInfo, fields: dict[str, Any]) -> str:
    with dataset_lock(dataset):
        # The run may have been deleted since it was opened.
        run_folder(fields["run"])
        write_json(folder("scenarios") / f"{_content_id(fields)}.json", fields)
    return _content_id(fields)


def read_scenario(scenario_id: str, build: Callable[..., Any]) -> Any:
    """Call `build` with a saved scenario's fields, once they are seen to match its id."""
    if scenario_id not in (files := scenario_files()):
        raise unknown("scenario", scenario_id, files)
    with reading(files[scenario_id]):
        if _content_id(fields := read_json(files[scenario_id])) != scenario_id:
            raise ValueError(fields)
        return build(**fields)
