"""Races: several models trained afresh, one after another, on one dataset."""

import secrets
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Any

import pandas as pd
from pydantic import BeforeValidator, InstanceOf

from whyrec.arguments import Count, Expected, Name, Progress, as_list, public
from whyrec.data.dataset_info import DatasetInfo
from whyrec.errors import SettingError, StoreError, UnknownNameError
from whyrec.experiments.comparison_groups import ComparisonGroup, comparison_group_of, race_table
from whyrec.experiments.series import TrainingSeries, open_series
from whyrec.experiments.verdicts import verdict
from whyrec.metering.recorder import reporting_to
from whyrec.store.experiments import series_ids
from whyrec.training.registry import make_config

ModelChoice = str | tuple[str, Mapping[str, Any]]


@dataclass(frozen=True)
class Race:
    """The outcome of `whyrec.race`.

    Attributes:
        id: The id under which the race is stored. The dashboard can replay it.
        table: Each model's mean test `quality` and costs over its repeats. Models are compared only with
            those that have the same `contest`.
        verdict: What the table shows, in sentences.
    """

    id: str
    table: pd.DataFrame
    verdict: list[str]


_CheckedModelChoice = Annotated[
    ModelChoice,
    Expected(
        "a model's name, or a pair of its name and a dict of its settings",
        Annotated[
            str | tuple[str, InstanceOf[Mapping] | None],
            BeforeValidator(lambda value: tuple(value) if isinstance(value, list) else value),
        ],
    ),
]


def plan_race(dataset: str, models: Sequence[ModelChoice], repeats: int) -> TrainingSeries:
    """Plan a race of these models, without running or storing it.

    Repeat n has seed n. The models take turns, so that a slow spell of the machine falls on all alike.
    """
    configs = {}
    choices = list(models) if isinstance(models, Mapping) else models
    for choice in as_list("models", choices, _CheckedModelChoice):
        name, settings = (choice, {}) if isinstance(choice, str) else choice
        config = make_config(dataset, name, 0, settings)
        configs[config.key] = config
    if not configs:
        raise SettingError("A race needs at least one model.")
    runs = tuple(config.with_seed(seed) for seed in range(repeats) for config in configs.values())
    return TrainingSeries(f"race-{secrets.token_hex(4)}", runs, afresh=True)


@public
def race(
    dataset: Name,
    models: Sequence[ModelChoice],
    repeats: Count = 1,
    device: Name = "auto",
    *,
    progress: Progress | None = None,
) -> Race:
    """Train some models afresh, one after another, and compare their quality and cost.

    Models on the paper's input are compared with each other, and never with those that read more. Costs from
    different hardware are not compared. A race replaces each model's stored run. It keeps a record of its
    own, so the dashboard can replay it after those runs are deleted.

    Args:
        dataset: The dataset's name.
        models: Each is a model's name, or a pair of its name and a dict of its settings.
        repeats: Runs of each model, with seeds from 0. The models take turns. Several repeats show whether a
            difference is within noise.
        device: Where to train: "auto", "cpu" or "cuda".
        progress: A function that is told each stage's name and the share done.

    Returns:
        The race's `id`, its `table` of means, and its `verdict` in sentences.

    Examples:
        >>> race = whyrec.race("shop", ["popularity", ("card", {"lines": 3})])
        >>> len(race.table)
        2
    """
    series = plan_race(dataset, models, repeats)
    for config in series.configs:
        config.device_for(device)
    results = series.save().run(device, reporting_to(progress))
    return Race(series.id, race_table(results), verdict(results))


def list_races(info: DatasetInfo | None = None, group: ComparisonGroup | None = None) -> list[TrainingSeries]:
    """Return the stored races, newest first: all, or those on a dataset that have a model of one `group`."""
    found = []
    for series_id in series_ids():
        with suppress(StoreError, UnknownNameError):
            if series_id.startswith("race-"):
                found.append(open_series(series_id))
    chosen = [
        series
        for series in found
        if info in (None, series.dataset) and group in (None, *map(comparison_group_of, series.configs))
    ]
    return sorted(chosen, key=lambda series: series.created, reverse=True)
