"""A list of runs that is carried out in order and can be resumed: what a race and a study are made of.

experiments/<id>/ holds series.json, and <n>.json for each run that has ended.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import pandas as pd

from whyrec.cluster.client import connect
from whyrec.data.dataset_info import DatasetInfo
from whyrec.errors import DamagedError, unknown
from whyrec.experiments.scoring_cost import scoring_cost
from whyrec.jobs import queue
from whyrec.metering.meter import training_lock
from whyrec.metering.recorder import Event, Listener, TrainingRecorder
from whyrec.photos.run import PhotoRun
from whyrec.purchases.run import PurchaseRun
from whyrec.runs.config import RunConfig
from whyrec.runs.manifest import Manifest, StoredConfig
from whyrec.runs.result import RunSummary
from whyrec.store.datasets import Dataset, dataset_lock, open_dataset
from whyrec.store.files import read_json, reading, write_json
from whyrec.store.paths import folder, home
from whyrec.training.driver import fitter, measure, produce
from whyrec.training.stored_runs import Outcome, open_run, read_manifest, save_run, stored_run_id


@dataclass(frozen=True)
class Series:
    """`afresh` trains even what is stored. `scoring` times each run's test cases at least so many times.

    `expected` is how long each run took the last time, where that is known.
    """

    id: str
    configs: tuple[RunConfig, ...]
    afresh: bool = False
    scoring: int = 0
    created: str = ""
    expected: tuple[float | None, ...] = ()

    @property
    def path(self) -> Path:
        return series_folder(self.id)

    @property
    def dataset(self) -> DatasetInfo:
        return self.configs[0].dataset

    def save(self) -> "Series":
        def last_time(config: RunConfig) -> float | None:
            stored = stored_run_id(config) or stored_run_id(config.with_seed(0))
            return read_manifest(stored).elapsed if stored else None

        content = {
            "recipes": [config.to_json() for config in self.configs],
            "created": datetime.now(UTC).isoformat(timespec="milliseconds"),
            "expected": [last_time(config) for config in self.configs],
        }
        self._write("series.json", content | {"id": self.id, "afresh": self.afresh, "scoring": self.scoring})
        return open_series(self.id)

    def results(self) -> list[RunSummary | None]:
        """None for a run that has not ended, or whose record is damaged and so is to be made again."""
        found: list[RunSummary | None] = [None] * len(self.configs)
        for index in range(len(found)):
            with suppress(FileNotFoundError, DamagedError):
                path = self.path / f"{index}.json"
                found[index] = _read_result(path, path.stat().st_mtime_ns)
        return found

    def request(self) -> None:
        """Have the worker carry it out."""
        self.save()
        queue.submit("train", self.id, {"task": "series"}, self.dataset.name, again=True)

    def job(self) -> queue.Job | None:
        return queue.follow("train", self.id)

    def run(self, device: str, listener: Listener, scheduler: str | None = None) -> list[RunSummary]:
        """Each event has the `index` of its run, and `done` of the whole series; `part` is that run's own."""
        pending = [index for index, result in enumerate(self.results()) if result is None]

        def relay(index: int, event: Event) -> None:
            stage = f"{self.configs[index].label}: {event['stage']}"
            whole = (index + event["done"]) / len(self.configs)
            listener(event | {"index": index, "stage": stage, "part": event["done"], "done": whole})

        if scheduler:
            pending = self._spread(pending, device, listener, scheduler)
        for index in pending:
            self._keep(index, produce(self.configs[index], device, self.afresh, partial(relay, index)), relay)
        return list(filter(None, self.results()))

    def _spread(self, pending: list[int], device: str, listener: Listener, scheduler: str) -> list[int]:
        """Train on the cluster what the store lacks. The result is the rest."""
        devices = ("cuda", "cpu") if device == "auto" else (device,)
        absent = [index for index in pending if not stored_run_id(self.configs[index], devices)]
        configs = [self.configs[index].renewed() for index in absent]
        work = partial(_train_there, open_dataset(self.dataset), device)
        with connect(scheduler) as cluster:
            outcomes = cluster.map(work, configs, one_per_host=True)
            for count, (place, outcome) in enumerate(outcomes, 1):
                listener({"stage": "Training on the cluster", "done": count / len(absent)})
                run = open_run(save_run(configs[place], outcome))
                self._keep(absent[place], run, lambda index, event: None)
        return [index for index in pending if index not in absent]

    def _keep(self, index: int, run: PhotoRun | PurchaseRun, relay: Callable[[int, Event], None]) -> None:
        manifest = run.manifest
        if self.scoring:
            relay(index, {"stage": "Timing its predictions", "done": 0.95})
            manifest = manifest.changed(scoring=scoring_cost(run, self.scoring))
        self._write(
            f"{index}.json", {"manifest": manifest.model_dump(), "history": run.history.to_dict("list")}
        )

    def _write(self, name: str, content: dict[str, Any]) -> None:
        with dataset_lock(self.dataset):
            write_json(folder("experiments", self.id) / name, content)

    def seconds_left(self, events: Sequence[Event]) -> float | None:
        """From how long each model took before, or else from the pace of the run in hand."""
        results = self.results()
        took = {config.label: seconds for config, seconds in zip(self.configs, self.expected) if seconds}
        took |= {result.label: result.manifest.elapsed for result in results if result}
        shares = {index: 1.0 for index, result in enumerate(results) if result is None}
        if events and (index := events[-1]["index"]) in shares:
            began, now = next(event for event in events if event["index"] == index), events[-1]
            shares[index] -= now["part"]
            if now["part"] > 0.1:
                took.setdefault(self.configs[index].label, (now["time"] - began["time"]) / now["part"])
        if not took:
            return None
        usual = sum(took.values()) / len(took)
        return sum(share * took.get(self.configs[index].label, usual) for index, share in shares.items())


def _train_there(data: Dataset, device: str, config: RunConfig) -> Outcome:
    """On a Dask worker. A host's runs take turns, so that its energy is counted once."""
    device = config.model_class.device_for(device)
    with training_lock():
        return measure(config, TrainingRecorder(device, lambda event: None), fitter(config, data, device))


@lru_cache(maxsize=256)
def _read_result(path: Path, written: int) -> RunSummary:
    with reading(path):
        content = read_json(path)
        return RunSummary(Manifest(**content["manifest"]), pd.DataFrame(content["history"]))


@lru_cache(maxsize=256)
def _read_series(path: Path, written: int) -> Series:
    with reading(path):
        content = read_json(path)
        configs = tuple(RunConfig.from_json(config, str(path)) for config in content.pop("recipes"))
        expected = tuple(content.pop("expected"))
        return Series(**content, configs=configs, expected=expected)


def series_folder(series_id: str) -> Path:
    return home() / "experiments" / series_id


def series_dataset(series_id: str) -> DatasetInfo:
    """It can be told even where the series has a model that this whyrec does not know."""
    with reading(path := series_folder(series_id) / "series.json"):
        return StoredConfig(**read_json(path)["recipes"][0]).dataset


def series_ids() -> list[str]:
    return sorted(path.parent.name for path in home().glob("experiments/*/series.json"))


def open_series(series_id: str) -> Series:
    if series_id not in (ids := series_ids()):
        raise unknown("race or study", series_id, ids)
    path = series_folder(series_id) / "series.json"
    return _read_series(path, path.stat().st_mtime_ns)
