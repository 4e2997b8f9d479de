"""The paper's Tsetlin machine: one class for each item, and one training row for each purchase."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
from pydantic import Field

from whyrec.model import Arrays, Step
from whyrec.purchases.features.examples import Examples
from whyrec.purchases.features.inputs import InputKind
from whyrec.purchases.models.base import PaperSettings
from whyrec.purchases.models.clause_model import ClauseModel
from whyrec.tsetlin.machine import Machine, multi_class_sampler
from whyrec.tsetlin.rules import Rules


class TsetlinPaperSettings(PaperSettings):
    """The settings of `tsetlin-paper`."""

    clauses: int = Field(200, ge=2, le=100_000, description="Clauses for each item")
    threshold: int = Field(5000, ge=1, le=10**6, description="The vote sum at which a row stops teaching")
    specificity: float = Field(4.0, ge=1, description="Specificity: more gives longer clauses")
    epochs: int = Field(10, ge=1, description="Passes over the purchases")
    depth: int = Field(16, ge=1, le=128, description="Steps from an automaton's first state to inclusion")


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
    def fit(
        cls, examples: Examples, settings: TsetlinPaperSettings, seed: int, device: str
    ) -> Iterator[Step]:
        places = np.arange(examples.bought.shape[1])

        def arrays(read: Callable[[], Rules]) -> Arrays:
            return read().to_arrays("own") | {"owners": places}

        for done, read in _train(examples, settings, seed, places.tolist(), device):
            yield Step(done, partial(arrays, read) if read else None)

    def train_bank(self, examples: Examples, place: int, seed: int) -> Rules:
        *_, (_, read) = _train(examples, self.settings, seed, [place], "cpu")
        assert read is not None
        return read()


def _train(
    examples: Examples, settings: TsetlinPaperSettings, seed: int, places: Sequence[int], device: str
) -> Iterator[tuple[float, Callable[[], Rules] | None]]:
    """Train the banks of these places, yielding the share done and a function that returns their rules."""
    encoding = examples.features.profile_encoding
    shape = settings.clauses, settings.threshold, settings.specificity
    machine = Machine(len(encoding), *shape, depth=settings.depth, seed=seed, device=device)
    rows, labels = examples.bought.nonzero()
    sampler = multi_class_sampler(rows, labels, examples.bought.shape[1])
    return machine.train(encoding.rows(examples.profile), sampler, places, settings.epochs)
