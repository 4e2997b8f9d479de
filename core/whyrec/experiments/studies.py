"""The papers' efficiency studies. Each is a list of runs, and a table made from them."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
import pandas as pd

from whyrec.data.info import DatasetInfo, Kind
from whyrec.data.library import dataset_info, open_dataset
from whyrec.data.purchase_data import PurchaseData
from whyrec.errors import SettingError, unknown
from whyrec.experiments.series import Series
from whyrec.metering.carbon import WORLD, grams_per_kwh
from whyrec.metering.recorder import reporting_to
from whyrec.purchases.features.protocol import Task
from whyrec.runs.recipe import MODELS, Recipe
from whyrec.runs.result import Result, hardware_of
from whyrec.storage.fingerprint import fingerprint

Row = dict[str, Any]
Plan = list[tuple[str, Row]]

_FACTOR_MODELS = ("elvis", "mf-elvis", "brie")
_CATALOGUES = (8, 64, 512, 2048)
_REAL_DATA = {"photos": "flowers", "purchases": "giftshop"}


@dataclass(frozen=True)
class Study:
    """`claim` is what the paper reports. Each of a result's `rows` has the `kwh` of what it timed."""

    name: str
    kind: Kind
    title: str
    source: str
    claim: str
    plan: Callable[[DatasetInfo], Plan]
    rows: Callable[[Result], list[Row]]
    scoring: int = 0

    def series(self, dataset: str, settings: Mapping[str, Any] | None = None, seed: int = 0) -> Series:
        """A setting goes to each model that has it, unless the study itself sets it."""
        info, given = dataset_info(dataset), dict(settings or {})
        if info.kind != self.kind:
            raise SettingError(f"Study {self.name!r} needs {self.kind}, and {dataset!r} holds {info.kind}.")
        plan = self.plan(info)
        fields = {model: MODELS[self.kind][model].schema.model_fields for model, _ in plan}
        for name in given.keys() - (known := {name for own in fields.values() for name in own}):
            raise unknown("setting", name, known)
        recipes = tuple(
            Recipe.of(dataset, model, seed, {k: v for k, v in given.items() if k in fields[model]} | fixed)
            for model, fixed in plan
        )
        keys = json.dumps([recipe.key for recipe in recipes]).encode()
        return Series(f"{self.name}-{fingerprint(keys)[:12]}", recipes, scoring=self.scoring)

    def table(self, results: Sequence[Result], country: str = WORLD) -> pd.DataFrame:
        rows = []
        for result in results:
            # The catalogue study times both training and scoring, and gives the energy of training.
            timed = result.manifest["scoring"] if self.name == "inference" else result.manifest
            origin = {"energy": timed["energy"]["cpu"], "hardware": hardware_of(timed)}
            rows += [{"model": result.model, **row, **origin} for row in self.rows(result)]
        if (table := pd.DataFrame(rows)).empty:
            return table
        grams = table["kwh"].astype(float) * grams_per_kwh(country)
        table.insert(table.columns.get_loc("kwh") + 1, "co2_grams", grams)
        for name in ("train", "test") if self.name == "catalogue" else ():
            times = table.sort_values("items").groupby("model")[f"{name}_seconds"]
            table.insert(len(table.columns) - 2, f"relative_{name}", times.transform(lambda t: t / t.iloc[0]))
        return table


def _curve(result: Result) -> list[Row]:
    points = result.history.dropna(subset="quality").itertuples()
    return [
        {"step": step, "validation_mauc": point.quality, "seconds": point.seconds, "kwh": point.kwh}
        for step, point in enumerate(points, 1)
    ]


def _inference(result: Result) -> list[Row]:
    cost = result.manifest["scoring"]
    return [{"cases": result.manifest["cases"]} | {name: cost[name] for name in ("passes", "seconds", "kwh")}]


def _factors(result: Result) -> list[Row]:
    costs = {name: result.cost[name] for name in ("parameters", "seconds", "kwh")}
    return [{"d": result.settings["d"], "mauc": result.quality} | costs]


def _catalogues(info: DatasetInfo) -> Plan:
    sizes = [*(size for size in _CATALOGUES if size < info.counts["items"]), "all"]
    # Ten epochs each, as in the paper. Our own model keeps its defaults.
    models = {"tsetlin-paper": {"epochs": 10}, "mlp": {"epochs": 10}, "tsetlin": {}}
    return [
        (model, {"catalogue": size, "validation": False, **fixed})
        for size in sizes
        for model, fixed in models.items()
    ]


def _catalogue(result: Result) -> list[Row]:
    data = cast(PurchaseData, open_dataset(result.recipe.dataset))
    items = Task.test(data, result.recipe.settings).catalogue
    purchases = int(data.sales(data.first_day, data.last_day + 1)[items].sum())
    seconds = result.cost["seconds"]
    return [
        {
            "items": len(items),
            "purchases": purchases,
            "share_of_purchases": purchases / len(data.purchases),
            "map@12": result.quality,
            "train_seconds": seconds,
            "epoch_seconds": np.nan if result.model == "tsetlin" else seconds / result.settings["epochs"],
            "test_seconds": result.manifest["scoring"]["seconds"],
            "kwh": result.cost["kwh"],
        }
    ]


def _defaults(info: DatasetInfo) -> Plan:
    return [(model, {}) for model in (*_FACTOR_MODELS, "taste")]


def _sizes(info: DatasetInfo) -> Plan:
    return [
        (model, {"d": 2**power, "validation": False}) for power in range(2, 11) for model in _FACTOR_MODELS
    ]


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
            _defaults,
            _curve,
        ),
        Study(
            "inference",
            "photos",
            "Time and CO₂ of ranking the test set",
            "BRIE, Figure 6",
            "BRIE and MF-ELVis predict twice as fast as ELVis, and BRIE emits half the CO₂ of either.",
            _defaults,
            _inference,
            scoring=50,
        ),
        Study(
            "factors",
            "photos",
            "MAUC against the number of factors",
            "BRIE, Figure 7",
            "BRIE beats MF-ELVis at every d. Both hold up at a small d, where ELVis falls almost to chance.",
            _sizes,
            _factors,
        ),
        Study(
            "catalogue",
            "purchases",
            "Training and test time against catalogue size",
            "The Tsetlin paper, Figure 5 and Table 1",
            "The network scales better beyond 1,000 items, the machine’s test time always scales worse, and "
            "the machine could not be tested on every item.",
            _catalogues,
            _catalogue,
            scoring=1,
        ),
    )
}


def study(
    name: str,
    dataset: str | None = None,
    seed: int = 0,
    device: str = "auto",
    *,
    country: str = WORLD,
    scheduler: str | None = None,
    progress: Callable[[str, float], None] | None = None,
    **settings: Any,
) -> pd.DataFrame:
    """A study's table, by default on the real built-in data. Runs that have ended are not made again."""
    if name not in STUDIES:
        raise unknown("study", name, STUDIES)
    grams_per_kwh(country)
    chosen = STUDIES[name]
    series = chosen.series(dataset or _REAL_DATA[chosen.kind], settings, seed).save()
    return chosen.table(series.run(device, reporting_to(progress), scheduler), country)
