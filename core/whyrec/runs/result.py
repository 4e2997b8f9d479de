"""What a run scored and cost. A race or a study keeps its own copy, which outlives the run."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from whyrec.runs.config import RunConfig
from whyrec.runs.manifest import Manifest

# The test metric that each kind of dataset leads with, and its name in a sentence.
HEADLINE = {"photos": ("mauc", "MAUC"), "purchases": ("map@12", "MAP@12")}


class RunSummary:
    """`holder` names what stored the manifest, for the message if this whyrec cannot open it."""

    def __init__(
        self, manifest: Manifest, history: pd.DataFrame | None = None, holder: str = "This run"
    ) -> None:
        self.manifest, self._history = manifest, history
        self.config = RunConfig.restored(manifest.config.changed(version=manifest.version), holder)
        self.dataset: str = self.config.dataset.name
        self.model: str = self.config.model
        self.seed: int = self.config.seed
        self.settings: dict[str, Any] = self.config.settings.model_dump()
        self.device: str = manifest.device
        self.cost: dict[str, Any] = manifest.cost.model_dump()
        if self.config.model_class.is_lists:
            self.cost = dict.fromkeys(self.cost)
        elif self.config.model_class.origin:
            # A plugged-in model need not say how many it has.
            self.cost["parameters"] = self.cost["parameters"] or None

    @property
    def metrics(self) -> dict[str, float]:
        """Each metric's value on the test data."""
        return self.manifest.metrics

    @property
    def history(self) -> pd.DataFrame:
        """[stage, seconds, kwh, watts, quality] through training. `quality` is validation MAUC or MAP@12."""
        return self._history

    @property
    def label(self) -> str:
        return self.config.label

    @property
    def quality(self) -> float:
        key, _ = HEADLINE[self.config.dataset.kind]
        return self.metrics[key]

    @property
    def trained(self) -> bool:
        model = self.config.model_class
        return not model.is_lists if model.origin else self.manifest.cost.parameters > 0


def is_measured(results: Sequence[RunSummary]) -> bool:
    return bool(usages(results)) and all(usage.is_measured for usage in usages(results))


def usages(results: Sequence[RunSummary]) -> list[Manifest]:
    """Of those that were made here. Imported lists have none."""
    return [result.manifest for result in results if not result.config.model_class.is_lists]
