"""ELVis: a small network over the user and photo vectors, trained to tell who took a photo."""

from typing import TYPE_CHECKING

import numpy as np
from pydantic import Field

from whyrec.photos.models.factor_model import FactorModel, FactorSettings, authorship_loss

if TYPE_CHECKING:
    from torch import Tensor

    from whyrec.photos.models.training_loop import PairTensors


class ElvisSettings(FactorSettings):
    """ELVis's settings."""

    dropout: float = Field(0.2, ge=0, lt=1, description="Dropout before each layer")


class Elvis(FactorModel):
    """ELVis, which scores a user and a photo with one hidden layer."""

    name = "elvis"
    label = "ELVis"
    summary = "A small neural network over user and photo vectors, trained to tell who took a photo."
    schema = ElvisSettings.with_defaults(epochs=40)

    @classmethod
    def extra_shapes(cls, d: int) -> dict[str, tuple[int, ...]]:
        return {"hidden": (2 * d, d), "hidden_bias": (d,), "output": (d, 1), "output_bias": (1,)}

    @classmethod
    def loss(cls, pairs: "PairTensors", settings: ElvisSettings) -> "Tensor":
        import torch

        weights, (user, own, other) = pairs.weights, pairs.vectors()

        def score(photo: "Tensor") -> "Tensor":
            joined = pairs.dropout(torch.cat([user, photo], dim=1).relu_(), settings.dropout)
            hidden = torch.addmm(weights["hidden_bias"], joined, weights["hidden"]).relu_()
            return pairs.dropout(hidden, settings.dropout) @ weights["output"] + weights["output_bias"]

        return authorship_loss(score(own), score(other))

    def _hidden(self, profile: np.ndarray, vectors: np.ndarray) -> np.ndarray:
        """Return the hidden layer's activations for one user and each photo, [photos, d]."""
        from_user, from_photo = np.split(self.arrays["hidden"], 2)
        sums = profile.clip(0) @ from_user + vectors.clip(0) @ from_photo + self.arrays["hidden_bias"]
        return sums.clip(0)

    def score(self, profile: np.ndarray, vectors: np.ndarray) -> np.ndarray:
        """Return the network's output for one user and each photo, before the sigmoid."""
        return self._hidden(profile, vectors) @ self.arrays["output"][:, 0] + self.arrays["output_bias"]

    def score_gradients(self, profile: np.ndarray, vectors: np.ndarray) -> np.ndarray:
        active = (self._hidden(profile, vectors) > 0) * self.arrays["output"][:, 0]
        return active @ self.arrays["hidden"][: len(profile)].T * (profile > 0)
