"""`mlp`, `logistic` and `svm`: dense layers over the same bits that the Tsetlin machines read.

One tower maps the paper's input to a score for every item, and another maps a pair's facts to one score.
With both inputs the two scores are added, as the two kinds of bank are in `tsetlin`.
"""

from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from whyrec.model import Step
from whyrec.purchases.features.examples import Examples
from whyrec.purchases.features.inputs import Features, Inputs
from whyrec.purchases.models.base import InputSettings, PurchaseModel


class NetworkSettings(InputSettings):
    """The settings of `mlp`, `logistic` and `svm`."""

    epochs: int = Field(10, ge=1, description="Passes over the training rows")
    lr: float = Field(1e-3, gt=0, le=1, description="Adam's first learning rate, which falls to zero")
    batch: int = Field(32, ge=1, description="Customers in a step")
    ridge: float = Field(1e-3, ge=0, description="Penalty on the weights that read the paper's input")
    full_ridge: float = Field(0.03, ge=0, description="The same penalty with full inputs")


class NetworkModel(PurchaseModel):
    """The base class of the dense networks, which train in PyTorch and score in NumPy."""

    schema = NetworkSettings
    uses_torch = True
    hidden: ClassVar[tuple[int, ...]] = ()
    hinge: ClassVar[bool] = False

    @classmethod
    def reads_pairs(cls, features: Features) -> bool:
        return features.has_facts

    @classmethod
    def fit(cls, examples: Examples, settings: Any, seed: int, device: str) -> Iterator[Step]:
        from whyrec.purchases.models.rivals.network_training import train

        return train(examples, cls.hidden, cls.hinge, settings, seed, device)

    def _run_tower(self, name: str, bits: np.ndarray, outputs: np.ndarray | slice) -> np.ndarray:
        """Run the stored tower `name` on `bits` [rows, features], and return the chosen `outputs`."""
        values = bits.astype(np.float32)
        for layer in range(len(self.hidden)):
            sums = values @ self.arrays[f"{name}.{layer}.weight"].T + self.arrays[f"{name}.{layer}.bias"]
            # The sigmoid. NumPy's tanh is vectorised, and SciPy's expit is not.
            values = 0.5 + 0.5 * np.tanh(0.5 * sums)
        last = f"{name}.{len(self.hidden)}"
        return values @ self.arrays[f"{last}.weight"][outputs].T + self.arrays[f"{last}.bias"][outputs]

    def score(self, inputs: Inputs) -> np.ndarray:
        features, scores = self.features, np.zeros(inputs.shape)
        if features.has_facts:
            bits = features.fact_encoding.bits(inputs.pair_facts)
            scores += self._run_tower("facts", bits, slice(1)).reshape(inputs.shape)
        if features.has_paper:
            scores += self._run_tower("paper", features.profile_encoding.bits(inputs.profile), inputs.places)
        return scores

    def first_layer(self) -> np.ndarray:
        return self.arrays["paper.0.weight"] if self.features.has_paper else super().first_layer()


class Mlp(NetworkModel):
    """A multilayer perceptron with the paper's five hidden layers."""

    name = "mlp"
    label = "Neural network"
    summary = "The paper's network: five sigmoid layers, then a score for each item."
    schema = NetworkSettings.with_defaults(lr=3e-3, ridge=3e-5)
    hidden = (120, 110, 90, 80, 70)


class Logistic(NetworkModel):
    """A network with no hidden layer, trained for likelihood."""

    name = "logistic"
    label = "Logistic regression"
    summary = "A weighted sum of the input's bits, trained for likelihood."


class Svm(NetworkModel):
    """A linear support vector machine, one item against the rest, with the squared hinge loss."""

    name = "svm"
    label = "Linear SVM"
    summary = "A weighted sum of the input's bits, trained for a wide margin."
    schema = NetworkSettings.with_defaults(ridge=0.01, full_ridge=0.3)
    hinge = True
