"""The base class of BRIE, ELVis and MF-ELVis."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from pydantic import Field
from scipy.special import expit

from whyrec.errors import DataError
from whyrec.model import Arrays, Settings, Step
from whyrec.photos.embeddings import VIEWS, PhotoEmbeddings, views_of
from whyrec.photos.models.base import PhotoModel
from whyrec.photos.models.negative_sampling import NegativeSampler, PairBatch
from whyrec.photos.split import Fold
from whyrec.photos.whitening import Scaling, fit_view, join_views, project, unit, unit_mean

if TYPE_CHECKING:
    from torch import Tensor

    from whyrec.photos.models.training_loop import PairTensors

# The components kept of each view, and the length of a photo's joined views, under inputs="full". Short
# inputs keep the random first weights from counting. It was chosen on the validation photos of `flowers`.
_VIEW_COMPONENTS, _INPUT_LENGTH = 256, 0.15


class FactorSettings(Settings):
    """The settings that BRIE, ELVis and MF-ELVis share."""

    d: int = Field(128, ge=1, le=4096, description="Length of the user and photo vectors")
    lr: float = Field(1.4e-3, gt=0, le=1, description="Adam's learning rate")
    epochs: int = Field(31, ge=1, description="Epochs, or their limit with early stopping")
    batch: int = Field(8192, ge=2, description="Training samples in a step")
    patience: int = Field(
        0, ge=0, description="Stop after this many epochs without a validation gain; 0 is off"
    )
    negatives: Literal["uniform", "reliable"] = Field("uniform", description="How negatives are drawn")
    inputs: Literal["paper", "full"] = Field(
        "paper", description="The subject alone, as in the paper, or every view, whitened as Taste's are"
    )


class FactorModel(PhotoModel):
    """A model that learns a table of user vectors, and a linear projection of the photo's embedding."""

    uses_torch = True
    searchable = True

    @classmethod
    def extra_shapes(cls, d: int) -> dict[str, tuple[int, ...]]:
        """Return the shapes of any weights beyond the user table and the projection, by name."""
        return {}

    @classmethod
    def loss(cls, pairs: "PairTensors", settings: Any) -> "Tensor":
        """Return the training loss of one batch of pairs."""
        raise NotImplementedError

    @classmethod
    def epochs(cls, fold: Fold, settings: Any, rng: np.random.Generator) -> Iterator[Iterator[PairBatch]]:
        """Yield each epoch's batches: ELVis's fixed set of pairs, in a new order every epoch.

        Each photo has 20 pairs, with 10 negatives from its item and 10 from other items.
        """
        batches = list(make_sampler(fold, settings, rng, other_items=True).epoch(20, settings.batch // 2))
        while True:
            yield (batches[index] for index in rng.permutation(len(batches)))

    @classmethod
    def fit(cls, fold: Fold, settings: Any, seed: int, device: str) -> Iterator[Step]:
        """Train the weights with Adam, yielding a step after each epoch."""
        from whyrec.photos.models.training_loop import train_weights

        if np.count_nonzero(fold.photo_counts) < 2:
            raise DataError(f"{cls.label} needs training photos by two users or more.")
        rng, d = np.random.default_rng(seed), settings.d
        views = Arrays()
        for name in views_of(fold.data) if settings.inputs == "full" else ():
            views |= fit_view(fold, name, _VIEW_COMPONENTS, 1, rng)

        def read(rows: np.ndarray) -> np.ndarray:
            if not views:
                return fold.data.subject[rows]
            return _inputs(views, PhotoEmbeddings.from_rows(fold.data, rows), unit)

        users, inputs = len(fold.data.users), read(fold.rows[:1]).shape[1]
        shapes = {"users": (users, d), "projection": (inputs, d), "bias": (d,), **cls.extra_shapes(d)}
        loss = partial(cls.loss, settings=settings)
        epochs = cls.epochs(fold, settings, rng)
        yield from train_weights(
            fold, read, views, shapes, loss, epochs, settings.epochs, settings.lr, rng, device
        )

    def encode(self, photos: PhotoEmbeddings) -> np.ndarray:
        return _inputs(self.arrays, photos, unit) @ self.arrays["projection"] + self.arrays["bias"]

    def encode_cells(self, cells: PhotoEmbeddings) -> np.ndarray:
        return _inputs(self.arrays, cells, unit_mean) @ self.arrays["projection"] + self.arrays["bias"]

    def stored_profile(self, user: int) -> np.ndarray:
        return self.arrays["users"][user]

    def score_gradients(self, profile: np.ndarray, vectors: np.ndarray) -> np.ndarray:
        """Return the gradient of each photo's score with respect to the profile, [photos, d]."""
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
            toward_own = regret.sum(1) @ self.score_gradients(profile, own)
            slope = toward_own - regret.sum(0) @ self.score_gradients(profile, others)
            profile = profile + stride * slope / (np.linalg.norm(slope) + 1e-12)
        return profile


def _inputs(arrays: Arrays, photos: PhotoEmbeddings, scale: Scaling) -> np.ndarray:
    """Return what the projection reads: the views that `arrays` can whiten, or else the subject as it is."""
    if not (views := [name for name in VIEWS if f"{name}.matrix" in arrays]):
        return photos.subject
    return join_views(arrays, dict.fromkeys(views, _INPUT_LENGTH**2 / len(views)), photos, scale)


def make_sampler(
    fold: Fold, settings: FactorSettings, rng: np.random.Generator, **scheme: bool
) -> NegativeSampler:
    """Build the negative sampler for a fold's training photos. `scheme` goes to `NegativeSampler`."""
    unit_vectors = None
    if settings.negatives == "reliable":
        view = fit_view(fold, "subject", dimensions=64, whitening=0.5, rng=rng)
        chunks = np.array_split(fold.rows, 1 + len(fold.rows) // 8192)
        unit_vectors = np.concatenate(
            [unit(project(view, "subject", PhotoEmbeddings.from_rows(fold.data, rows))) for rows in chunks]
        )
    users, items = fold.data.user_of[fold.rows], fold.data.item_of[fold.rows]
    return NegativeSampler(users, items, rng, unit_vectors=unit_vectors, **scheme)


def authorship_loss(positive: "Tensor", negative: "Tensor") -> "Tensor":
    """Return the binary cross-entropy of "this user took this photo", from scores before the sigmoid."""
    from torch.nn.functional import softplus

    return (softplus(-positive).mean() + softplus(negative).mean()) / 2
