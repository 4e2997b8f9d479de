"""What every stored run offers."""

from functools import cached_property
from pathlib import Path

import pandas as pd
from safetensors.numpy import load_file

from whyrec.model import Arrays
from whyrec.runs.manifest import Manifest
from whyrec.runs.result import RunSummary
from whyrec.store.files import reading, verify


class Run(RunSummary):
    """A trained model, with what it scored and what it cost. Its files are read when first needed."""

    def __init__(self, path: Path, manifest: Manifest) -> None:
        super().__init__(manifest, holder=f"Run {path.name}")
        self.path = path
        self.id: str = path.name

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.id} on {self.dataset!r}>"

    @property
    def title(self) -> str:
        """Its name in a picker. It depends on this run alone, so it never comes to stand for another."""
        details = self.config.differences
        if self.seed:
            details.append(f"seed {self.seed}")
        if self.device == "cuda":
            details.append("GPU")
        if not self.config.edits:
            digest = self.id.split("-")[-2]
            details.append(f"run {digest[:6]}")
        return f"{self.config.model_class.label} ({', '.join(details)})"

    @property
    def unavailable(self) -> str:
        """Why it has only its figures in this process, or nothing if its model can be asked."""
        return ""

    @property
    def history(self) -> pd.DataFrame:
        """[stage, seconds, kwh, watts, quality] through training. `quality` is validation MAUC or MAP@12."""
        if self._history is None:
            self._history = self._table("history")
        return self._history

    @cached_property
    def cases(self) -> pd.DataFrame:
        """A row for each test case."""
        return self._table("cases")

    def _table(self, name: str) -> pd.DataFrame:
        with reading(path := self.path / f"{name}.parquet"):
            verify(self.path, path.name)
            return pd.read_parquet(path)

    def _arrays(self, name: str) -> Arrays:
        with reading(path := self.path / f"{name}.safetensors"):
            verify(self.path, path.name)
            return load_file(path)
