"""What BRIE, ELVis and MF-ELVis share: a table of users, and a projection of the photo's embedding."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from pydantic import Field
from scipy.special import expit

from whyrec.errors import DataError
from whyrec.model import Settings, Step
from whyrec.photos.embeddings import Photos
from whyrec.photos.models.base import PhotoModel
from whyrec.photos.sampler import Batch, Sampler
from whyrec.photos.split import Fold

if TYPE_CHECKING:
    from torch import Tensor

    from whyrec.photos.training import Pairs


class FactorSettings(Settings):
    d: int = Field(128, ge=1, le=4096, description="Length of the user and photo vectors")
    lr: float = Field(1.4e-3, gt=0, le=1, description="Adam's learning rate")
    epochs: int = Field(31, ge=1, description="Epochs, or their limit with early stopping")
    batch: int = Field(8192, ge=2, description="Training samples in a step")
    patience: int = Field(
        0, ge=0, description="Stop after this many epochs without a validation gain; 0 is off"
    )
    negatives: Literal["uniform", "reliable"] = Field("uniform", description="How negatives are drawn")


class FactorModel(PhotoModel):
    uses_torch = True
    searchable = True

    @classmethod
    def shapes(cls, d: int) -> dict[str, tuple[int, ...]]:
        """Any weights beyond the table and the projection."""
        return {}

    @classmethod
    def loss(cls, pairs: "Pairs", settings: Any) -> "Tensor":
        raise NotImplementedError

    @classmethod
    def epochs(cls, fold: Fold, settings: Any, rng: np.random.Generator) -> Iterator[Iterator[Batch]]:
        """ELVis's static set: each photo 20 times, 10 negatives from its item and 10 from other items."""
        batches = list(sampler_for(fold, settings, rng, other_items=True).epoch(20, settings.batch // 2))
        while True:
            yield (batches[index] for index in rng.permutation(len(batches)))

    @classmethod
    def fit(cls, fold: Fold, settings: Any, seed: int, device: str) -> Iterator[Step]:
        from whyrec.photos.training import train

        if np.count_nonzero(fold.history_sizes) < 2:
            raise DataError(f"{cls.label} needs training photos by two users or more.")
        rng, d = np.random.default_rng(seed), settings.d
        shapes = {
            "users": (len(fold.data.users), d),
            "projection": (fold.data.subject.shape[1], d),
            "bias": (d,),
        }
        epochs = cls.epochs(fold, settings, rng)
        yield from train(
            fold,
            shapes | cls.shapes(d),
            lambda pairs: cls.loss(pairs, settings),
            epochs,
            settings.epochs,
            settings.lr,
            rng,
            device,
        )

    def encode(self, photos: Photos) -> np.ndarray:
        return photos.subject @ self.arrays["projection"] + self.arrays["bias"]

    def stored_profile(self, user: int) -> np.ndarray:
        return self.arrays["users"][user]

    def slopes(self, profile: np.ndarray, vectors: np.ndarray) -> np.ndarray:
        """The gradient of each photo's score with respect to the profile, [photos, d]."""
        return vectors

    def profile(self, own: np.ndarray, others: np.ndarray) -> np.ndarray:
        """Fit one user's vector by the pairwise loss, with every other weight frozen.

        It starts from the mean user, and travels at most as far as a typical user lies from that mean.
        """
        sample = self.arrays["users"][:: max(1, len(self.arrays["users"]) // 1000)]
        profile = sample.mean(axis=0)
        steps = 10
        stride = np.linalg.norm(sample - profile, axis=1).mean() / steps
        for _ in range(steps):
            regret = expit(self.score(profile, others) - self.score(profile, own)[:, None])
            slope = regret.sum(1) @ self.slopes(profile, own) - regret.sum(0) @ self.slopes(profile, others)
            profile = profile + stride * slope / (np.linalg.norm(slope) + 1e-12)
        return profile


def sampler_for(fold: Fold, settings: FactorSettings, rng: np.random.Generator, **scheme: bool) -> Sampler:
    likeness = None
    if settings.negatives == "reliable":
        from whyrec.photos.whitening import fit_view, project, unit

        view = fit_view(fold, "subject", dimensions=64, whitening=0.5, rng=rng)
        chunks = np.array_split(fold.rows, 1 + len(fold.rows) // 8192)
        likeness = np.concatenate(
            [unit(project(view, "subject", Photos.of(fold.data, rows))) for rows in chunks]
        )
    data = fold.data
    return Sampler(data.user_of[fold.rows], data.item_of[fold.rows], rng, likeness=likeness, **scheme)


def authorship_loss(positive: "Tensor", negative: "Tensor") -> "Tensor":
    """Binary cross-entropy of "this user took this photo", from scores before the sigmoid."""
    from torch.nn.functional import softplus

    return (softplus(-positive).mean() + softplus(negative).mean()) / 2
