"""BRIE: a dot product trained by Bayesian pairwise ranking."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal

import numpy as np
from pydantic import Field

from whyrec.photos.embeddings import Photos
from whyrec.photos.models.factors import FactorModel, FactorSettings, sampler_for
from whyrec.photos.sampler import Batch
from whyrec.photos.split import Fold

if TYPE_CHECKING:
    from torch import Tensor

    from whyrec.photos.training import Pairs


class BrieSettings(FactorSettings):
    dropout: float = Field(0.11, ge=0, lt=1, description="Dropout on both vectors")
    sampling: Literal["code", "text"] = Field(
        "code", description="40 pairs for each photo, as in the authors' code, or one, as in their text"
    )


class Brie(FactorModel):
    name = "brie"
    label = "BRIE"
    summary = "Learns a vector for each user, so that their own photos outscore other people's."
    schema = BrieSettings
    explains_regions = True
    is_dot_product = True

    @classmethod
    def epochs(
        cls, fold: Fold, settings: BrieSettings, rng: np.random.Generator
    ) -> Iterator[Iterator[Batch]]:
        as_coded = settings.sampling == "code"
        sampler = sampler_for(fold, settings, rng, same_item=as_coded)
        while True:
            yield sampler.epoch(40 if as_coded else 1, settings.batch)

    @classmethod
    def loss(cls, pairs: "Pairs", settings: BrieSettings) -> "Tensor":
        from torch.nn.functional import softplus

        user, own, other = pairs.vectors()
        # Equation 5 drops from both vectors. A term survives when both do, so one mask for each score serves.
        rate = 1 - (1 - settings.dropout) ** 2
        margin = (user * (pairs.dropout(own, rate) - pairs.dropout(other, rate))).sum(dim=1)
        return softplus(-margin).mean()  # Equation 4

    def region_scores(self, profile: np.ndarray, photo: Photos, cells: Photos) -> np.ndarray:
        return self.score(profile, self.encode(cells))
