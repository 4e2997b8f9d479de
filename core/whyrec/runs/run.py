"""What every run offers, and the summary of one that a race or a study keeps."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from whyrec.model import Arrays
from whyrec.runs.config import RunConfig
from whyrec.runs.figures import CATALOGUE_ONLY, Figures, figure_words, measure_figures
from whyrec.runs.manifest import Manifest
from whyrec.runs.titles import default_title
from whyrec.store.runs import read_arrays, read_table, read_title

# The test metric that each kind of dataset leads with, and its name in a sentence.
HEADLINE = {"photos": ("mauc", "MAUC"), "purchases": ("map@12", "MAP@12")}


class RunSummary:
    """What a run scored and cost. A race or a study keeps its own copy, which outlives the run.

    Attributes:
        dataset: The dataset's name.
        model: The model's name.
        seed: The seed that it was trained with.
        settings: Every setting, with the defaults filled in.
        device: Where it was trained, "cpu" or "cuda".
        cost: `seconds` and `kwh`, both with building features; `kwh` is None if the meter failed.
            `peak_bytes` is the main memory that training added to its process, `parameters` is None for a
            model that does not count them, and `bytes` is the size of the model's file. For imported lists
            each is None.
    """

    def __init__(self, config: RunConfig, manifest: Manifest, history: pd.DataFrame | None = None) -> None:
        self.config, self.manifest, self._history = config, manifest, history
        self.dataset: str = config.dataset.name
        self.model: str = config.model
        self.seed: int = config.seed
        self.settings: dict[str, Any] = config.settings.model_dump()
        self.device: str = manifest.device
        self.cost: dict[str, Any] = manifest.cost.model_dump()
        if config.is_imported:
            self.cost = dict.fromkeys(self.cost)
        elif config.model_class.origin:
            # A plugged-in model need not say how many it has.
            self.cost["parameters"] = self.cost["parameters"] or None

    @property
    def metrics(self) -> dict[str, float]:
        """Each metric's value on the test data."""
        return self.manifest.metrics

    @property
    def figures(self) -> Figures:
        """A purchase run's "map@12", "repeat_map@12" and "first_time_map@12" on the test data, in full.

        Each has its `value`, a 95% interval from `low` to `high`, its number of customers as `cases`, and
        what "buy-again" and "popularity" score on them. A run of an earlier release lacks the last two.
        """
        return self.manifest.figures

    @property
    def history(self) -> pd.DataFrame:
        """The table [stage, seconds, kwh, watts, quality] through training, with validation quality."""
        return self._history

    @property
    def label(self) -> str:
        """The model's name for people, with any settings that are not its defaults."""
        return self.config.label

    @property
    def model_label(self) -> str:
        """The model's name for people."""
        return self.config.model_class.label

    @property
    def created(self) -> str:
        """The time at which it was trained. A run that is trained afresh keeps its id, but not this."""
        return self.manifest.created

    @property
    def quality(self) -> float:
        """The headline test metric: MAUC for photos, and MAP@12 for purchases."""
        key, _ = HEADLINE[self.config.dataset.kind]
        return self.metrics[key]

    @property
    def trained(self) -> bool:
        """Whether it learned anything here, as a fixed rule and imported lists do not."""
        if self.config.model_class.origin:
            return not self.config.is_imported
        return self.manifest.cost.parameters > 0


class Run(RunSummary):
    """A trained model, with what it scored and what it cost. Its files are read when first needed.

    Attributes:
        id: What `open_run` opens it by.
    """

    def __init__(self, path: Path, config: RunConfig, manifest: Manifest) -> None:
        super().__init__(config, manifest)
        self.path = path
        self.id: str = path.name

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.id} on {self.dataset!r}>"

    @property
    def label(self) -> str:
        """The name that `whyrec.rename_run` gave it, or else its model's, with any settings of its own."""
        return read_title(self.id) or self.config.label

    @property
    def title(self) -> str:
        """Its name in a picker, such as "Card, week of 5 December". `whyrec.rename_run` changes it."""
        return read_title(self.id) or default_title(self.config, self.device, self.created)

    @property
    def unavailable(self) -> str:
        """Why it has only its figures in this process, as when its plugin is absent. It is usually empty."""
        return ""

    @property
    def history(self) -> pd.DataFrame:
        """The table [stage, seconds, kwh, watts, quality] through training, with validation quality."""
        if self._history is None:
            self._history = read_table(self.path, "history")
        return self._history

    @cached_property
    def cases(self) -> pd.DataFrame:
        """A row for each test case."""
        return read_table(self.path, "cases")

    @cached_property
    def figures(self) -> Figures:
        """As for `RunSummary`. A preview of some edits has its own, beside the same baselines."""
        stored = self.manifest.figures
        if self.config.dataset.kind == "photos" or (stored and self.id == self.path.name):
            return stored
        return {metric: stored.get(metric, {}) | own for metric, own in measure_figures(self.cases).items()}

    def _arrays(self, name: str) -> Arrays:
        """Read the stored "model" or "context" arrays."""
        return read_arrays(self.path, name)


def quality_words(run: Run) -> str:
    """Word a purchase run's test MAP@12 in full, to end a sentence that has reached "MAP@12 is"."""
    words = f"{figure_words(run.figures['map@12'])}."
    return f"{words} {CATALOGUE_ONLY}" if run.config.catalogue_only else words


def usages(runs: Sequence[RunSummary]) -> list[Manifest]:
    return [run.manifest for run in runs if not run.config.is_imported]


def is_measured(runs: Sequence[RunSummary]) -> bool:
    """Return whether all of these runs' energy came from power counters."""
    return bool(usages(runs)) and all(usage.is_measured for usage in usages(runs))
