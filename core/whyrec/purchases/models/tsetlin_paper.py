"""The paper's Tsetlin machine: one class for each item, and one training row for each purchase."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any, Literal

import numpy as np
from pydantic import Field

from whyrec.devices import DEVICES
from whyrec.errors import SettingError
from whyrec.model import Arrays, Step
from whyrec.purchases.features.examples import Examples
from whyrec.purchases.features.inputs import InputKind
from whyrec.purchases.models.base import PaperSettings
from whyrec.purchases.models.clause_model import ClauseModel
from whyrec.tsetlin import pytsetlin_cuda
from whyrec.tsetlin.automata import Sampler
from whyrec.tsetlin.machine import Machine, multi_class_sampler, warm_up
from whyrec.tsetlin.rules import Rules


class TsetlinPaperSettings(PaperSettings):
    """The settings of `tsetlin-paper`."""

    clauses: int = Field(200, ge=2, le=100_000, description="Clauses for each item")
    threshold: int = Field(5000, ge=1, le=10**6, description="The vote sum at which a row stops teaching")
    specificity: float = Field(4.0, ge=1, description="Specificity: more gives longer clauses")
    epochs: int = Field(10, ge=1, description="Passes over the purchases")
    depth: int = Field(16, ge=1, le=128, description="Steps from an automaton's first state to inclusion")
    # The default is not stored, so that a run from before there was a choice keeps its key.
    engine: Literal["whyrec", "pyTsetlinMachineCUDA"] = Field(
        "whyrec", exclude_if=lambda engine: engine == "whyrec", description="The library that trains it"
    )

    def device_request(self, requested: str) -> str:
        if self.engine == "whyrec" or requested not in DEVICES:
            return requested
        problem = "it needs device 'cuda', and no cluster" if requested == "cpu" else ""
        if problem := problem or pytsetlin_cuda.why_unavailable():
            raise SettingError(f"Engine {self.engine!r} cannot train: {problem}. Or use engine 'whyrec'.")
        return "cuda"


class TsetlinPaper(ClauseModel):
    """A multi-class Tsetlin machine over the paper's input, with a bank of clauses for each item."""

    name = "tsetlin-paper"
    label = "Tsetlin (paper)"
    summary = "The paper's design: each item has its own rules about a customer's latest purchases."
    schema = TsetlinPaperSettings

    @classmethod
    def input_kind(cls, settings: Any) -> InputKind:
        return "paper"

    @classmethod
    def warm_up(cls, device: str) -> None:
        super().warm_up(device)
        warm_up(device)

    @classmethod
    def fit(
        cls, examples: Examples, settings: TsetlinPaperSettings, seed: int, device: str
    ) -> Iterator[Step]:
        places = np.arange(examples.bought.shape[1])

        def arrays(read: Callable[[], Rules]) -> Arrays:
            return read().to_arrays("own") | {"owners": places}

        machine = replace(_machine(examples, settings, seed), device=device)
        if settings.engine == "whyrec":
            steps = machine.train(*_rows_and_sampler(examples), places.tolist(), settings.epochs)
        else:
            rows, labels = examples.bought.nonzero()
            bits = examples.features.profile_encoding.bits(examples.profile)
            steps = pytsetlin_cuda.train(machine, bits, rows, labels, len(places), settings.epochs)
        for done, read in steps:
            yield Step(done, partial(arrays, read) if read else None)

    def train_bank(self, examples: Examples, place: int, seed: int) -> Rules:
        """Train an added item's bank on the CPU, whatever the engine: pyTsetlinMachineCUDA cannot add one."""
        machine = _machine(examples, self.settings, seed)
        return machine.fit(*_rows_and_sampler(examples), [place], self.settings.epochs)


def _machine(examples: Examples, settings: TsetlinPaperSettings, seed: int) -> Machine:
    shape = settings.clauses, settings.threshold, settings.specificity
    max_weight = Machine.max_weight if settings.engine == "whyrec" else pytsetlin_cuda.MAX_WEIGHT
    features = len(examples.features.profile_encoding)
    return Machine(features, *shape, max_weight=max_weight, depth=settings.depth, seed=seed)


def _rows_and_sampler(examples: Examples) -> tuple[np.ndarray, Sampler]:
    """Return the packed profiles, and a sampler that shows each of them once for each of its purchases."""
    rows, labels = examples.bought.nonzero()
    sampler = multi_class_sampler(rows, labels, examples.bought.shape[1])
    return examples.features.profile_encoding.rows(examples.profile), sampler
