"""What a run's manifest.json holds. It can be read whether or not this whyrec knows the run's model."""

from pathlib import Path
from typing import Any

from pydantic import Field

from whyrec.data.dataset_info import DatasetInfo
from whyrec.metering.usage import EnergyUsage, Measurement, StoredModel
from whyrec.store.files import read_json, reading, verify


class StoredConfig(StoredModel):
    dataset: DatasetInfo
    model: str
    settings: dict[str, Any]
    seed: int
    edits: tuple[tuple[Any, ...], ...] = ()
    # A recipe that names no version is of the first.
    version: int = 1


class ScoringCost(Measurement):
    """The mean of so many `passes` over a run's test cases."""

    passes: int


class Manifest(EnergyUsage):
    """`metrics` are on the test data, which has so many `cases`. Only a study's copy has `scoring`.

    A final run has the figures of the run `twin`, from which the test window was held out.
    """

    config: StoredConfig = Field(alias="recipe")
    version: int
    created: str
    metrics: dict[str, float]
    validation: dict[str, int | float]
    cases: int
    scoring: ScoringCost | None = None
    twin: str = ""


def manifest_in(folder: Path) -> Manifest:
    path = folder / "manifest.json"
    verify(folder, path.name)
    with reading(path):
        return Manifest(**read_json(path))
