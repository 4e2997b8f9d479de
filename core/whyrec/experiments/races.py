"""Races: several models trained afresh, one after another, on one dataset."""

import secrets
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import pandas as pd

from whyrec.arguments import check_count
from whyrec.data.info import DatasetInfo
from whyrec.errors import DamagedError, SettingError
from whyrec.experiments import comparison
from whyrec.experiments.series import Series, open_series, series_ids
from whyrec.metering.recorder import reporting_to
from whyrec.runs.recipe import Recipe

Entrant = str | tuple[str, Mapping[str, Any]]


@dataclass(frozen=True)
class Race:
    """`table` has each model's means over its repeats, and `verdict` says in sentences what they show."""

    id: str
    table: pd.DataFrame
    verdict: list[str]


def plan_race(dataset: str, models: Sequence[Entrant], repeats: int) -> Series:
    """Repeat n has seed n. The models take turns, so that a slow spell of the machine falls on all alike."""
    entrants = [
        (one, {}) if isinstance(one, str) else one
        for one in ([models] if isinstance(models, str) else models)
    ]
    recipes = {
        recipe.key: recipe for recipe in (Recipe.of(dataset, name, 0, given) for name, given in entrants)
    }
    if not recipes:
        raise SettingError("A race needs at least one model.")
    seeds = range(check_count("repeats", repeats))
    runs = tuple(recipe.with_seed(seed) for seed in seeds for recipe in recipes.values())
    return Series(f"race-{secrets.token_hex(4)}", runs, afresh=True)


def race(
    dataset: str,
    models: Sequence[Entrant],
    repeats: int = 1,
    device: str = "auto",
    *,
    progress: Callable[[str, float], None] | None = None,
) -> Race:
    """Train each model afresh, `repeats` times. A model is a name, or a name and its settings."""
    series = plan_race(dataset, models, repeats)
    for recipe in series.recipes:
        recipe.model_class.device_for(device)
    results = series.save().run(device, reporting_to(progress))
    return Race(series.id, comparison.standings(results), comparison.verdict(results))


def list_races(info: DatasetInfo | None = None) -> list[Series]:
    """Newest first."""
    found = []
    for series_id in series_ids():
        with suppress(DamagedError):
            if series_id.startswith("race-"):
                found.append(open_series(series_id))
    chosen = [series for series in found if info in (None, series.recipes[0].dataset)]
    return sorted(chosen, key=lambda series: series.created, reverse=True)
