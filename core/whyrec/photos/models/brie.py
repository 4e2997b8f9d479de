"""BRIE: a dot product trained by Bayesian pairwise ranking."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from pydantic import Field

from whyrec.photos.models.explainer import PhotoExplainer
from whyrec.photos.models.factor_model import FactorModel, FactorSettings, make_sampler
from whyrec.photos.models.negative_sampling import PairBatch
from whyrec.photos.split import Fold

if TYPE_CHECKING:
    from torch import Tensor

    from whyrec.photos.models.training_loop import PairTensors


class BrieSettings(FactorSettings):
    """BRIE's settings."""

    dropout: float = Field(0.11, ge=0, lt=1, description="Dropout on both vectors")
    sampling: Literal["code", "text"] = Field(
        "code", description="40 pairs for each photo, as in the authors' code, or one, as in their text"
    )


class Brie(FactorModel):
    """BRIE, which learns to score a user's own photos above other people's."""

    name = "brie"
    label = "BRIE"
    summary = "Learns a vector for each user, so that their own photos outscore other people's."
    schema = BrieSettings
    explainer = PhotoExplainer("reasons", has_regions=True, has_factors=True)

    @classmethod
    def variants(cls) -> list[dict[str, Any]]:
        return [{"inputs": "full"}]

    @classmethod
    def epochs(
        cls, fold: Fold, settings: BrieSettings, rng: np.random.Generator
    ) -> Iterator[Iterator[PairBatch]]:
        """Yield each epoch's batches of pairs, with the negatives drawn afresh every epoch."""
        as_coded = settings.sampling == "code"
        sampler = make_sampler(fold, settings, rng, same_item=as_coded)
        while True:
            yield sampler.epoch(40 if as_coded else 1, settings.batch)

    @classmethod
    def loss(cls, pairs: "PairTensors", settings: BrieSettings) -> "Tensor":
        from torch.nn.functional import softplus

        user, own, other = pairs.vectors()
        # Equation 5 drops from both vectors. A term survives when both do, so one mask for each score serves.
        rate = 1 - (1 - settings.dropout) ** 2
        margin = (user * (pairs.dropout(own, rate) - pairs.dropout(other, rate))).sum(dim=1)
        return softplus(-margin).mean()  # Equation 4
