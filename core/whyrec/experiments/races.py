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
from whyrec.experiments import comparison, comparison_groups
from whyrec.experiments.series import Series, open_series, series_ids
from whyrec.metering.recorder import reporting_to
from whyrec.runs.config import RunConfig
from whyrec.runs.result import RunSummary

Entrant = str | tuple[str, Mapping[str, Any]]


@dataclass(frozen=True)
class Race:
    """`table` has each model's means over its repeats, and `verdict` says in sentences what they show."""

    id: str
    table: pd.DataFrame
    verdict: list[str]


_Entrant = Annotated[
    Entrant,
    Expected(
        "a model's name, or a pair of its name and a dict of its settings",
        Annotated[
            str | tuple[str, InstanceOf[Mapping] | None],
            BeforeValidator(lambda value: tuple(value) if isinstance(value, list) else value),
        ],
    ),
]


def plan_race(dataset: str, models: Sequence[Entrant], repeats: int) -> Series:
    """Repeat n has seed n. The models take turns, so that a slow spell of the machine falls on all alike."""
    configs = {}
    for entrant in as_list("models", list(models) if isinstance(models, Mapping) else models, _Entrant):
        name, settings = (entrant, {}) if isinstance(entrant, str) else entrant
        config = RunConfig.of(dataset, name, 0, settings)
        configs[config.key] = config
    if not configs:
        raise SettingError("A race needs at least one model.")
    seeds = range(repeats)
    runs = tuple(config.with_seed(seed) for seed in seeds for config in configs.values())
    return Series(f"race-{secrets.token_hex(4)}", runs, afresh=True)


@public
def race(
    dataset: Name,
    models: Sequence[Entrant],
    repeats: Count = 1,
    device: Name = "auto",
    *,
    progress: Progress | None = None,
) -> Race:
    """Train some models afresh, one after another, and compare what each cost and bought.

    Models on the paper's input are compared with each other, and never with those that read more.

    Parameters
    ----------
    dataset : str
    models : list
        Each is a model's name, or a pair of its name and its settings.
    repeats : int
        Runs of each model, with seeds from 0. Several show whether a difference is within noise.
    device : {"auto", "cpu", "cuda"}
        Where to train.
    progress : callable, optional
        It is told each stage's name and the share done.

    Returns
    -------
    Race
        Its `table` of means, its `verdict` in sentences, and its `id`. The dashboard can replay it.

    Examples
    --------
    >>> whyrec.race("giftshop", ["tsetlin", ("gbdt", {"inputs": "full"})], repeats=3).verdict
    """
    series = plan_race(dataset, models, repeats)
    for config in series.configs:
        config.model_class.device_for(device)
    results = series.save().run(device, reporting_to(progress))
    return Race(series.id, table_of(results), comparison_groups.verdict(results))


def table_of(results: Sequence[RunSummary]) -> pd.DataFrame:
    """`comparison.standings` league by league, with the league's key as `contest`."""
    tables = [
        comparison.standings(members).assign(contest=league.key)
        for league, members in comparison_groups.divided(results).items()
    ]
    return pd.concat(tables, ignore_index=True)


def list_races(info: DatasetInfo | None = None) -> list[Series]:
    """Newest first."""
    found = []
    for series_id in series_ids():
        with suppress(StoreError, UnknownNameError):
            if series_id.startswith("race-"):
                found.append(open_series(series_id))
    chosen = [series for series in found if info in (None, series.configs[0].dataset)]
    return sorted(chosen, key=lambda series: series.created, reverse=True)
