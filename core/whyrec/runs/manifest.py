"""What a run's manifest.json holds. It can be read whether or not this whyrec knows the run's model."""

from typing import Any

from whyrec.data.info import DatasetInfo
from whyrec.metering.bills import Bill, Reading, Stored


class StoredRecipe(Stored):
    dataset: DatasetInfo
    model: str
    settings: dict[str, Any]
    seed: int
    edits: tuple[tuple[Any, ...], ...] = ()
    # A recipe that names no version is of the first.
    version: int = 1


class ScoringCost(Reading):
    """The mean of so many `passes` over a run's test cases."""

    passes: int


class Manifest(Bill):
    """`metrics` are on the test data, which has so many `cases`. Only a study's copy has `scoring`."""

    recipe: StoredRecipe
    version: int
    created: str
    metrics: dict[str, float]
    validation: dict[str, int | float]
    cases: int
    scoring: ScoringCost | None = None
