"""What a run's manifest.json holds. It can be read whether or not this whyrec knows the run's model."""

import operator
from pathlib import Path
from typing import Any

from pydantic import Field

from whyrec.data.dataset_info import DatasetInfo
from whyrec.metering.usage import EnergyUsage, Measurement, StoredModel
from whyrec.runs.figures import Figures
from whyrec.store import runs


class StoredConfig(StoredModel):
    """A `RunConfig` as it is stored. `origin` says where a plugin or imported lists came from, in words."""

    dataset: DatasetInfo
    model: str
    settings: dict[str, Any]
    seed: int
    edits: tuple[tuple[Any, ...], ...] = ()
    version: int = 1
    origin: dict[str, Any] = Field({}, exclude_if=lambda origin: not origin)
    # Whether its tests count every purchase. Earlier releases counted only those of catalogue items.
    all_purchases: bool = Field(False, exclude_if=operator.not_)


class ScoringCost(Measurement):
    """The mean cost of so many `passes` over a run's test cases."""

    passes: int


class Manifest(EnergyUsage):
    """What a run is, and what it scored and cost.

    `metrics` are on the test data, which has so many `cases`. `figures` has the main ones of a purchase run
    in full. Only a study's copy has `scoring`. A final run has the figures of the run `twin`, from which the
    test window was held out.
    """

    config: StoredConfig = Field(alias="recipe")
    version: int
    created: str
    metrics: dict[str, float]
    figures: Figures = Field({}, exclude_if=operator.not_)
    validation: dict[str, int | float]
    cases: int
    scoring: ScoringCost | None = None
    twin: str = ""


def read_manifest(run_folder: Path) -> Manifest:
    return runs.read_manifest(run_folder, Manifest.model_validate)
