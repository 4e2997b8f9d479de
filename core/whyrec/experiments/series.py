"""A list of runs that is carried out in order and can be resumed: what a race and a study are made of."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from whyrec.cluster.client import connect
from whyrec.data.dataset_info import DatasetInfo
from whyrec.experiments.scoring_cost import scoring_cost
from whyrec.metering.recorder import Event, Listener, TrainingRecorder
from whyrec.metering.usage import EnergyUsage
from whyrec.photos.run import PhotoRun
from whyrec.purchases.run import PurchaseRun
from whyrec.runs.config import RunConfig
from whyrec.runs.manifest import Manifest, read_manifest
from whyrec.runs.run import RunSummary
from whyrec.runs.saving import Fitted, save_run
from whyrec.store.datasets import Dataset, open_dataset
from whyrec.store.experiments import read_series, read_series_result, write_series_file
from whyrec.store.paths import training_lock
from whyrec.store.runs import run_folder
from whyrec.training.driver import fit_under_meter, ignore_event, produce_run
from whyrec.training.registry import restore_config, with_current_model
from whyrec.training.stored_runs import open_run


@dataclass(frozen=True)
class TrainingSeries:
    """The runs of a race or a study, which are carried out in order and can be resumed.

    `afresh` trains even what is stored. `scoring` times each run's test cases at least so many times.
    `expected` is how long each run took the last time, where that is known.
    """

    id: str
    configs: tuple[RunConfig, ...]
    afresh: bool = False
    scoring: int = 0
    created: str = ""
    expected: tuple[float | None, ...] = ()

    @property
    def dataset(self) -> DatasetInfo:
        return self.configs[0].dataset

    def save(self) -> "TrainingSeries":
        """Store the plan, with the time now and how long each run last took, and return it as stored."""

        def last_time(config: RunConfig) -> float | None:
            stored = config.stored_run_id() or config.with_seed(0).stored_run_id()
            return read_manifest(run_folder(stored)).elapsed if stored else None

        content = {
            "recipes": [config.to_json() for config in self.configs],
            "created": datetime.now(UTC).isoformat(timespec="milliseconds"),
            "expected": [last_time(config) for config in self.configs],
            "id": self.id,
            "afresh": self.afresh,
            "scoring": self.scoring,
        }
        write_series_file(self.dataset, self.id, "series", content)
        return open_series(self.id)

    def results(self) -> list[RunSummary | None]:
        """Return each run's summary, or None if the run has not ended or its record is damaged.

        Where an earlier release began the series and this one went on with it, only the new figures count.
        """
        found = [read_series_result(self.id, index, _parse_result) for index in range(len(self.configs))]
        if any(result and not result.config.catalogue_only for result in found):
            return [None if result and result.config.catalogue_only else result for result in found]
        return found

    def run(self, device: str, listener: Listener, scheduler: str | None = None) -> list[RunSummary]:
        """Carry out the runs that have not ended, and return every run's summary.

        Each event has the `index` of its run, the share `done` of the whole series, and that run's own share
        as `part`.
        """
        if all(results := self.results()):
            return list(filter(None, results))
        pending = [
            index for index, result in enumerate(results) if not result or result.config.catalogue_only
        ]

        def relay(index: int, event: Event) -> None:
            stage = f"{self.configs[index].label}: {event['stage']}"
            whole = (index + event["done"]) / len(self.configs)
            listener(event | {"index": index, "stage": stage, "part": event["done"], "done": whole})

        if scheduler:
            pending = self._train_on_cluster(pending, device, listener, scheduler)
        for index in pending:
            report = partial(relay, index)
            self._store_result(index, produce_run(self.configs[index], device, self.afresh, report), report)
        return list(filter(None, self.results()))

    def _train_on_cluster(
        self, pending: list[int], device: str, listener: Listener, scheduler: str
    ) -> list[int]:
        """Train on a cluster the pending runs that the store lacks, and return the indices of the rest."""
        absent = [index for index in pending if not self.configs[index].stored_run_id(device)]
        configs = [with_current_model(self.configs[index]) for index in absent]
        work = partial(_train_on_worker, open_dataset(self.dataset), device)
        with connect(scheduler) as cluster:
            outcomes = cluster.map(work, configs, one_per_host=True)
            for count, (place, outcome) in enumerate(outcomes, 1):
                listener({"stage": "Training on the cluster", "done": count / len(absent)})
                run = open_run(save_run(configs[place], *outcome))
                self._store_result(absent[place], run, ignore_event)
        return [index for index in pending if index not in absent]

    def _store_result(self, index: int, run: PhotoRun | PurchaseRun, listener: Listener) -> None:
        """Keep the series' own copy of a run's figures, after timing its scoring if the series asks."""
        manifest = run.manifest
        if self.scoring:
            listener({"stage": "Timing its predictions", "done": 0.95})
            manifest = manifest.changed(scoring=scoring_cost(run, self.scoring))
        content = {"manifest": manifest.model_dump(), "history": run.history.to_dict("list")}
        write_series_file(self.dataset, self.id, index, content)

    def seconds_left(self, events: Sequence[Event]) -> float | None:
        """Estimate the seconds to go, from how long each model took before, or else from the current pace."""
        results = self.results()
        labels = [config.label for config in self.configs]
        seconds_by_label = {label: seconds for label, seconds in zip(labels, self.expected) if seconds}
        seconds_by_label |= {result.label: result.manifest.elapsed for result in results if result}
        shares = {index: 1.0 for index, result in enumerate(results) if result is None}
        if events and (index := events[-1]["index"]) in shares:
            began, now = next(event for event in events if event["index"] == index), events[-1]
            shares[index] -= now["part"]
            if now["part"] > 0.1:
                seconds_by_label.setdefault(labels[index], (now["time"] - began["time"]) / now["part"])
        if not seconds_by_label:
            return None
        usual = sum(seconds_by_label.values()) / len(seconds_by_label)
        return sum(share * seconds_by_label.get(labels[index], usual) for index, share in shares.items())


def _train_on_worker(
    data: Dataset, device: str, config: RunConfig
) -> tuple[Fitted, EnergyUsage, pd.DataFrame]:
    """Fit one run on a Dask worker. A host's runs take turns, so that its energy is counted once."""
    device = config.device_for(device)
    with training_lock():
        return fit_under_meter(config, data, TrainingRecorder(device, ignore_event))


def _parse_result(fields: dict[str, Any], path: Path) -> RunSummary:
    manifest = Manifest(**fields["manifest"])
    return RunSummary(restore_config(manifest, "This run"), manifest, pd.DataFrame(fields["history"]))


def _parse_series(fields: dict[str, Any], path: Path) -> TrainingSeries:
    configs = tuple(restore_config(config, str(path)) for config in fields.pop("recipes"))
    expected = tuple(fields.pop("expected"))
    return TrainingSeries(**fields, configs=configs, expected=expected)


def open_series(series_id: str) -> TrainingSeries:
    return read_series(series_id, _parse_series)
