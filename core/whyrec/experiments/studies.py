"""The papers' efficiency studies. Each is a list of runs, and a table made from them."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from whyrec.arguments import Name, Progress, Seed, Text, public
from whyrec.data.dataset_info import DatasetInfo, Kind
from whyrec.data.fingerprint import fingerprint
from whyrec.data.time_windows import PredictionTask
from whyrec.errors import SettingError, unknown
from whyrec.experiments.series import TrainingSeries
from whyrec.metering.carbon import WORLD, grams_per_kwh
from whyrec.metering.recorder import reporting_to
from whyrec.metering.usage import Provenance
from whyrec.runs.manifest import ScoringCost
from whyrec.runs.run import RunSummary
from whyrec.store.datasets import dataset_info, open_purchases
from whyrec.training.registry import MODELS, run_config

Row = dict[str, Any]
Plan = list[tuple[str, Row]]

_FACTOR_MODELS = ("elvis", "mf-elvis", "brie")
_CATALOGUES = (8, 64, 512, 2048)
_DEFAULT_DATASET = {"photos": "flowers", "purchases": "giftshop"}


@dataclass(frozen=True)
class Study:
    """One of the papers' efficiency studies: the runs to make, and how to turn them into a table.

    `claim` is what the paper reports. `plan` gives each run's model and settings. `rows` gives a run's rows
    of the table, each with the `kwh` of what it timed. `scoring` is the least number of timed passes over the
    test cases.
    """

    name: str
    kind: Kind
    title: str
    source: str
    claim: str
    plan: Callable[[DatasetInfo], Plan]
    rows: Callable[[RunSummary], list[Row]]
    scoring: int = 0

    def series(
        self, dataset: str, settings: Mapping[str, Any] | None = None, seed: int = 0
    ) -> TrainingSeries:
        """Plan the study's runs on a dataset.

        A setting goes to each model that has it, unless the study itself sets it.
        """
        info, given = dataset_info(dataset), dict(settings or {})
        if info.kind != self.kind:
            raise SettingError(f"Study {self.name!r} needs {self.kind}, and {dataset!r} holds {info.kind}.")
        plan = self.plan(info)
        fields = {model: MODELS[self.kind][model].schema.model_fields for model, _ in plan}
        known = {name for own in fields.values() for name in own}
        if unknown_names := [name for name in given if name not in known]:
            raise unknown("setting", unknown_names[0], known)
        configs = tuple(
            run_config(dataset, model, seed, **{k: v for k, v in given.items() if k in fields[model]} | fixed)
            for model, fixed in plan
        )
        keys = json.dumps([config.key for config in configs]).encode()
        return TrainingSeries(f"{self.name}-{fingerprint(keys)[:12]}", configs, scoring=self.scoring)

    def provenance(self, result: RunSummary) -> Provenance:
        """Return where the work ran whose energy the table gives: scoring for "inference", else training."""
        return _scoring_cost(result) if self.name == "inference" else result.manifest

    def table(self, results: Sequence[RunSummary], country: str = WORLD) -> pd.DataFrame:
        """Build the study's table from the runs that have ended, with CO2 at a country's grid."""
        rows = []
        for result in results:
            timed = self.provenance(result)
            origin = {"energy": timed.energy.cpu, "hardware": timed.machine}
            rows += [{"model": result.model, **row, **origin} for row in self.rows(result)]
        if (table := pd.DataFrame(rows)).empty:
            return table
        grams = table["kwh"].astype(float) * grams_per_kwh(country)
        table.insert(table.columns.get_loc("kwh") + 1, "co2_grams", grams)
        if self.name == "catalogue":
            smallest_first = table.sort_values("items").groupby("model")
            for name in ("train", "test"):
                relative = smallest_first[f"{name}_seconds"].transform(lambda times: times / times.iloc[0])
                table.insert(table.columns.get_loc("energy"), f"relative_{name}", relative)
        return table


def _scoring_cost(result: RunSummary) -> ScoringCost:
    assert result.manifest.scoring is not None
    return result.manifest.scoring


def _training_rows(result: RunSummary) -> list[Row]:
    points = result.history.dropna(subset="quality").itertuples()
    return [
        {"step": step, "validation_mauc": point.quality, "seconds": point.seconds, "kwh": point.kwh}
        for step, point in enumerate(points, 1)
    ]


def _inference_rows(result: RunSummary) -> list[Row]:
    cost = _scoring_cost(result)
    return [{"cases": result.manifest.cases, "passes": cost.passes, "seconds": cost.seconds, "kwh": cost.kwh}]


def _factor_rows(result: RunSummary) -> list[Row]:
    costs = {name: result.cost[name] for name in ("parameters", "seconds", "kwh")}
    return [{"d": result.settings["d"], "mauc": result.quality} | costs]


def _catalogue_plan(info: DatasetInfo) -> Plan:
    sizes = [*(size for size in _CATALOGUES if size < info.counts["items"]), "all"]
    # Ten epochs each, as in the paper. Our own model keeps its defaults.
    models = {"tsetlin-paper": {"epochs": 10}, "mlp": {"epochs": 10}, "tsetlin": {}}
    shared = [{"catalogue": size, "validation": False} for size in sizes]
    return [(model, settings | own) for settings in shared for model, own in models.items()]


def _catalogue_rows(result: RunSummary) -> list[Row]:
    data = open_purchases(result.config.dataset)
    items = PredictionTask.test(data, result.config.protocol).catalogue
    purchases = int(data.sales(data.first_day, data.last_day + 1)[items].sum())
    # The paper times its epochs alone.
    seconds = result.cost["seconds"] - result.manifest.feature_cost.seconds
    return [
        {
            "items": len(items),
            "purchases": purchases,
            "share_of_purchases": purchases / len(data.purchases),
            "map@12": result.quality,
            "train_seconds": seconds,
            "epoch_seconds": np.nan if result.model == "tsetlin" else seconds / result.settings["epochs"],
            "test_seconds": _scoring_cost(result).seconds,
            "kwh": result.cost["kwh"],
        }
    ]


def _default_plan(info: DatasetInfo) -> Plan:
    return [(model, {}) for model in (*_FACTOR_MODELS, "taste")]


def _factor_plan(info: DatasetInfo) -> Plan:
    sizes = [2**power for power in range(2, 11)]
    return [(model, {"d": d, "validation": False}) for d in sizes for model in _FACTOR_MODELS]


STUDIES = {
    study.name: study
    for study in (
        Study(
            "training",
            "photos",
            "MAUC against training time and CO₂",
            "BRIE, Figure 5",
            "BRIE trains in a third of ELVis’s time, with 75% less CO₂ than ELVis and 50% less than "
            "MF-ELVis.",
            _default_plan,
            _training_rows,
        ),
        Study(
            "inference",
            "photos",
            "Time and CO₂ of ranking the test set",
            "BRIE, Figure 6",
            "BRIE and MF-ELVis predict twice as fast as ELVis, and BRIE emits half the CO₂ of either.",
            _default_plan,
            _inference_rows,
            scoring=50,
        ),
        Study(
            "factors",
            "photos",
            "MAUC against the number of factors",
            "BRIE, Figure 7",
            "BRIE beats MF-ELVis at every d. Both hold up at a small d, where ELVis falls almost to chance.",
            _factor_plan,
            _factor_rows,
        ),
        Study(
            "catalogue",
            "purchases",
            "Training and test time against catalogue size",
            "The Tsetlin paper, Figure 5 and Table 1",
            "The network scales better beyond 1,000 items, the machine’s test time always scales worse, and "
            "the machine could not be tested on every item.",
            _catalogue_plan,
            _catalogue_rows,
            scoring=1,
        ),
    )
}


@public
def study(
    name: Name,
    dataset: Name | None = None,
    seed: Seed = 0,
    device: Name = "auto",
    *,
    country: Name = WORLD,
    scheduler: Text | None = None,
    progress: Progress | None = None,
    **settings: Any,
) -> pd.DataFrame:
    """Reproduce one of the papers' efficiency studies. Started again, it carries on where it stopped.

    - "training" is BRIE's Figure 5: validation MAUC against time and CO2, in 4 runs.
    - "inference" is BRIE's Figure 6: the cost of ranking the test set, in 4 runs, as the mean of 50 passes
      or more.
    - "factors" is BRIE's Figure 7: MAUC with d from 4 to 1,024, in 27 runs.
    - "catalogue" is the Tsetlin paper's Figure 5 and Table 1: time against catalogue size, in up to 15 runs.
      It limits the items that are ranked, keeps customers' whole histories, and leaves the building of
      features out of its times.

    Args:
        name: The study's name.
        dataset: By default "giftshop" for "catalogue", and "flowers" for the others.
        seed: The seed of every run.
        device: Where to train: "auto", "cpu" or "cuda".
        country: The country whose electricity prices the CO2.
        scheduler: The address of a Dask cluster to spread the runs over.
        progress: A function that is told each stage's name and the share done.
        **settings: Each goes to the models that have it, unless the study sets it itself.

    Returns:
        The study's table. Its `energy` says whether `kwh` was measured or estimated.

    Examples:
        >>> table = whyrec.study("training", "restaurants", epochs=2)
    """
    if name not in STUDIES:
        raise unknown("study", name, STUDIES)
    grams_per_kwh(country)
    chosen = STUDIES[name]
    series = chosen.series(dataset or _DEFAULT_DATASET[chosen.kind], settings, seed).save()
    return chosen.table(series.run(device, reporting_to(progress), scheduler), country)
