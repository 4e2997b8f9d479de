"""What every purchase model offers."""

from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from whyrec.model import Model, Step
from whyrec.purchases.features.examples import Examples
from whyrec.purchases.features.inputs import Features, InputKind, Inputs
from whyrec.purchases.features.protocol import ProtocolSettings


class InputSettings(ProtocolSettings):
    inputs: InputKind = Field("paper", description="The paper's input, the item-relative facts, or both")


class PurchaseModel(Model):
    schema: ClassVar[type[ProtocolSettings]] = ProtocolSettings
    # Whether training reads `Examples.pairs` even on the paper's input.
    always_pairs: ClassVar[bool] = False

    def __init__(self, settings: Any, arrays: dict[str, np.ndarray], features: Features) -> None:
        super().__init__(settings, arrays)
        self.features = features

    @classmethod
    def input_kind(cls, settings: Any) -> InputKind:
        return settings.inputs

    @classmethod
    def fit(cls, examples: Examples, settings: Any, seed: int, device: str) -> Iterator[Step]:
        yield Step(1.0, dict)

    def score(self, inputs: Inputs) -> np.ndarray:
        """[customers, items]."""
        raise NotImplementedError
