"""The BRIE paper's random search for settings, scored on validation photos alone."""

from contextlib import nullcontext
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from whyrec.arguments import Count, Name, Progress, Seed, Text, no_progress, public
from whyrec.cluster.client import connect
from whyrec.data.photo_data import PhotoData
from whyrec.devices import enough_memory, resolve_device
from whyrec.errors import DataError, SettingError, unknown
from whyrec.photos.models import MODELS
from whyrec.photos.split import VALIDATION, Fold, split_photos
from whyrec.runs.config import RunConfig
from whyrec.store.datasets import open_photos
from whyrec.training.fit import EarlyStopping, photo_quality
from whyrec.training.registry import run_config

SPACES = ("paper", "small-data")


def _draw_settings(space: str, rng: np.random.Generator) -> dict[str, Any]:
    """Draw one trial's settings at random from a search space.

    The paper's batch gives a small dataset only a few steps an epoch, so "small-data" tries smaller batches.
    """
    if space == "paper":
        largest_d, lr_exponents = 10, (-5.0, -3.0)
    else:
        largest_d, lr_exponents = 8, (-3.5, -1.8)
    return {
        "d": 2 ** int(rng.integers(2, largest_d + 1)),
        "lr": float(f"{10 ** rng.uniform(*lr_exponents):.2g}"),
        "dropout": round(rng.uniform(0, 0.8), 2),
        "batch": 2**14 if space == "paper" else 2 ** int(rng.integers(11, 15)),
    }


@public
def tune(
    dataset: Name,
    model: Name,
    trials: Count = 25,
    splits: Count = 1,
    space: Name = "paper",
    seed: Seed = 0,
    device: Name = "auto",
    *,
    scheduler: Text | None = None,
    progress: Progress | None = None,
    **fixed: Any,
) -> pd.DataFrame:
    """Search a photo model's settings at random, as the BRIE paper does. No run is stored.

    Args:
        dataset: The name of a dataset of photos.
        model: "brie", "elvis" or "mf-elvis".
        trials: How many settings to try. Each trial stops early on its validation MAUC.
        splits: How many validation splits to average.
        space: The ranges to draw from: "paper" or "small-data".
        seed: The seed of the draws, and of the first split.
        device: Where to train: "auto", "cpu" or "cuda".
        scheduler: The address of a Dask cluster to spread the trials over.
        progress: A function that is told each stage's name and the share done.
        **fixed: Settings that every trial has.

    Returns:
        [mauc, settings] for each trial, best first.

    Examples:
        >>> trials = whyrec.tune("restaurants", "brie", trials=2, space="small-data", epochs=2)
        >>> run = whyrec.train("restaurants", "brie", **trials["settings"][0])
    """
    base, progress = run_config(dataset, model, seed, **fixed), progress or no_progress
    if not base.model_class.searchable:
        tunable = ", ".join(name for name, kind in MODELS.items() if kind.searchable)
        raise SettingError(f"The search covers {tunable}, not {model!r}.")
    if space not in SPACES:
        raise unknown("search space", space, SPACES)
    rng, plans = np.random.default_rng(seed), []
    for _ in range(trials):
        drawn = _draw_settings(space, rng)
        drawn = {name: value for name, value in drawn.items() if name in dict(base.settings)}
        config = run_config(dataset, model, seed, **{"epochs": 100, "patience": 5} | drawn | fixed)
        plans.append((config, [name for name in drawn | fixed if name != "patience"]))
    seeds = range(seed, seed + splits)
    work, rows = partial(_run_trial, open_photos(base.dataset), seeds, device), {}
    progress("Searching", 0)
    with connect(scheduler) if scheduler else nullcontext() as cluster:
        for index, row in cluster.map(work, plans) if cluster else enumerate(map(work, plans)):
            rows[index] = row
            progress(f"{len(rows)} of {trials} trials", len(rows) / trials)
    table = pd.DataFrame([rows[index] for index in sorted(rows)])
    return table.sort_values("mauc", ascending=False, kind="stable", ignore_index=True)


def _run_trial(
    data: PhotoData, seeds: range, device: str, plan: tuple[RunConfig, list[str]]
) -> dict[str, Any]:
    """Train one configuration on a split for each seed, and return its best mean MAUC and its settings.

    `plan` is the configuration, and the names of the settings to report.
    """
    (config, searched), device = plan, resolve_device(device)
    folds = [Fold.from_split(data, split_photos(data, seed), VALIDATION) for seed in seeds]
    stopping = EarlyStopping(dict(config.settings)["patience"])
    fits = [config.model_class.fit(fold, config.settings, seed, device) for fold, seed in zip(folds, seeds)]
    with enough_memory(device):
        for steps in zip(*fits):
            models = [step.build() for step in steps]
            quality = np.mean([photo_quality(config, fold, arrays) for fold, arrays in zip(folds, models)])
            if np.isnan(quality):
                raise DataError(
                    f"{data.info.name!r} has no validation case. It needs users with photos of three items."
                )
            if stopping.should_stop(float(quality)):
                break
    chosen = {name: getattr(config.settings, name) for name in searched}
    return {"mauc": stopping.quality, "settings": chosen | {"epochs": stopping.epochs}}
