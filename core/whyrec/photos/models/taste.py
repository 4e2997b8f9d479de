"""The Taste model, which compares a candidate with the user's own photos by subject, style and meaning.

A photo's aspect ratio is left out on purpose: it raises MAUC, but by recognising the camera. The default
whitening and lean were chosen on the validation photos of `flowers` and `restaurants`.
"""

from collections.abc import Callable, Iterator
from itertools import product
from typing import ClassVar

import numpy as np
from pydantic import Field, ValidationInfo, field_validator
from pydantic_core import PydanticCustomError
from scipy.special import softmax

from whyrec.model import Arrays, Settings, Step
from whyrec.photos.embeddings import PhotoEmbeddings
from whyrec.photos.models.base import PhotoModel
from whyrec.photos.models.explainer import PhotoExplainer, RegionScorer, split_lead_by_direction
from whyrec.photos.split import Fold
from whyrec.photos.whitening import fit_view, lean_view, project, unit

VIEWS = ("subject", "style", "meaning")
_BLEND_USERS, _BLEND_RIVALS, _BLEND_PHOTOS = 1000, 100, 20


class TasteVersion1Settings(Settings):
    """The settings that a stored run of Taste's version 1 has."""

    d: int = Field(256, ge=1, le=4096, description="Components kept in each view")
    whitening: float = Field(0.5, ge=0, le=1, description="Whitening, from 0 (none) to 1 (full)")
    focus: float = Field(
        6, ge=0, le=100, description="How much the closest own photos count; 0 is a plain mean"
    )
    blend: float | None = Field(
        None, ge=0, le=1, description="The subject's share of a score; learned if unset"
    )


class TasteSettings(TasteVersion1Settings):
    """Taste's settings."""

    whitening: float = Field(0.75, ge=0, le=1, description="Whitening, from 0 (none) to 1 (full)")
    meaning: float | None = Field(
        None, ge=0, le=1, description="Meaning's share of a score, in a dataset with words; learned if unset"
    )
    lean: float = Field(
        0.85, ge=0, lt=1, description="How far each view leans toward what one person's photos have in common"
    )

    @field_validator("meaning")
    @classmethod
    def _check_shares_fit(cls, share: float | None, others: ValidationInfo) -> float | None:
        if (share or 0) + (others.data.get("blend") or 0) > 1 + 1e-9:
            raise PydanticCustomError("share", "at most 1 less blend")
        return share


class TasteExplainer(PhotoExplainer):
    """Taste's explainer. Given a photo's effective profile, its score is linear, and so splits exactly."""

    phrase_kind = "reason"

    def phrase_contributions(
        self,
        model: "TasteVersion1",
        profile: np.ndarray,
        vectors: np.ndarray,
        index: int,
        phrases: np.ndarray,
        find_directions: Callable[[np.ndarray], np.ndarray],
        minimum: float,
    ) -> list[tuple[int, float]]:
        profiles = model.effective_profiles(profile, vectors)
        parts = split_lead_by_direction(find_directions(phrases), vectors, profiles, index, minimum)
        return [(phrases[chosen], part) for chosen, part in parts]

    def region_scorer(self) -> RegionScorer:
        return _score_cells


def _score_cells(
    model: "TasteVersion1", profile: np.ndarray, photo: PhotoEmbeddings, cells: PhotoEmbeddings
) -> np.ndarray:
    """Score each cell of a photo, holding the whole photo's view lengths and effective profile fixed."""
    lengths = [np.linalg.norm(project(model.arrays, name, photo)) + 1e-12 for name in model.shares]
    views = [project(model.arrays, name, cells) / length for name, length in zip(model.shares, lengths)]
    return model.join_views(views) @ model.effective_profiles(profile, model.encode(photo))[0]


class TasteVersion1(PhotoModel):
    """Taste's scoring. On its own it opens stored runs of version 1, which had no meaning and no lean."""

    name = "taste"
    label = "Taste"
    summary = (
        "Compares a photo with the user's own, by subject, style and meaning. It keeps no table of users."
    )
    schema: ClassVar[type[Settings]] = TasteVersion1Settings
    explainer = TasteExplainer()

    @property
    def shares(self) -> dict[str, float]:
        blend = float(self.arrays["blend"][0])
        return {"subject": blend, "style": 1 - blend} if "style.matrix" in self.arrays else {"subject": 1.0}

    def join_views(self, views: list[np.ndarray]) -> np.ndarray:
        """Concatenate the views' vectors, scaled so that each gives its share of a dot product."""
        return np.hstack([view * share**0.5 for view, share in zip(views, self.shares.values())])

    def encode(self, photos: PhotoEmbeddings) -> np.ndarray:
        """Whiten each view of the photos, and join the views into one vector for each photo."""
        return self.join_views([unit(project(self.arrays, name, photos)) for name in self.shares])

    def profile(self, own: np.ndarray, others: np.ndarray) -> np.ndarray:
        return own

    def score(self, profile: np.ndarray, vectors: np.ndarray) -> np.ndarray:
        """Return a soft maximum of each photo's cosines with the user's own photos."""
        return _soft_mean(vectors @ profile.T, self.settings.focus)

    def effective_profiles(self, profile: np.ndarray, vectors: np.ndarray) -> np.ndarray:
        """Return, for each photo, the blend of the user's own whose dot product with it is its score."""
        return softmax(self.settings.focus * (vectors @ profile.T), axis=1) @ profile


class Taste(TasteVersion1):
    """Taste, which learns a whitened projection of each view, and each view's share of a score."""

    schema = TasteSettings
    version = 2
    earlier = (TasteVersion1,)

    @classmethod
    def warm_up(cls, device: str) -> None:
        """Import scikit-learn's SVD, so that the import does not count as training."""
        import sklearn.utils.extmath  # noqa: F401

    @classmethod
    def fit(cls, fold: Fold, settings: TasteSettings, seed: int, device: str) -> Iterator[Step]:
        """Fit each view's projection, and choose the views' shares, in one step."""
        rng, arrays = np.random.default_rng(seed), Arrays()
        views = [name for name in VIEWS if getattr(fold.data, name) is not None]
        for name in views:
            arrays |= fit_view(fold, name, settings.d, settings.whitening, rng)
        blends = _candidate_shares(views, {"subject": settings.blend, "meaning": settings.meaning})
        # The lean learns from who took what, so the blend is chosen before it.
        shares = _best_shares(blends, views, arrays, fold, settings.focus, rng)
        for name in views:
            arrays |= lean_view(arrays, name, fold, settings.lean, rng)
        yield Step(1.0, lambda: arrays | {"shares": shares})

    @property
    def shares(self) -> dict[str, float]:
        views = [name for name in VIEWS if f"{name}.matrix" in self.arrays]
        return dict(zip(views, self.arrays["shares"].tolist()))


def _soft_mean(cosines: np.ndarray, focus: float) -> np.ndarray:
    """Average over the last axis with softmax weights, which lean toward the largest values."""
    return (softmax(focus * cosines, axis=-1) * cosines).sum(axis=-1)


def _candidate_shares(views: list[str], settings: dict[str, float | None]) -> np.ndarray:
    """List the ways to share a score among the views, [blends, views], the evenest first.

    Shares that `settings` gives are kept, and the rest is dealt out in tenths.
    """
    given = np.array([settings.get(name) for name in views], float)
    if not (free := np.isnan(given)).any():
        given[0], free[0] = np.nan, True
    tenths = np.array([way for way in product(range(11), repeat=free.sum()) if sum(way) == 10])
    blends = np.tile(given, (len(tenths), 1))
    blends[:, free] = tenths / 10 * max(0, 1 - np.nansum(given))
    return blends[np.argsort(blends.std(axis=1), kind="stable")]


def _best_shares(
    blends: np.ndarray, views: list[str], arrays: Arrays, fold: Fold, focus: float, rng: np.random.Generator
) -> np.ndarray:
    """Return the row of `blends` with the best mean AUC on the training photos.

    A user's photos of one item are ranked by a profile of the rest of their photos.
    """
    if len(blends) == 1:
        return blends[0]
    data = fold.data
    visits = np.unique(data.user_of[fold.rows] * len(data.items) + data.item_of[fold.rows])
    users = np.flatnonzero(np.bincount(visits // len(data.items)) > 1)
    users = rng.permutation(users)[:_BLEND_USERS]
    visits = visits[np.isin(visits // len(data.items), users)]

    def encode(rows: np.ndarray) -> np.ndarray:
        photos = PhotoEmbeddings.from_rows(data, rows)
        widest = max(arrays[f"{name}.matrix"].shape[1] for name in views)
        parts = [unit(project(arrays, name, photos)) for name in views]
        return np.stack([np.pad(part, ((0, 0), (0, widest - part.shape[1]))) for part in parts])

    histories = {user: encode(fold.user_photos(user)) for user in users.tolist()}
    wins = np.zeros(len(blends))
    for item in np.unique(visits % len(data.items)):
        item_photos = fold.item_photos(item)
        vectors = encode(item_photos)
        for user in visits[visits % len(data.items) == item] // len(data.items):
            theirs = data.user_of[item_photos] == user
            if theirs.all():
                continue
            own = np.flatnonzero(theirs)[:_BLEND_PHOTOS]
            rivals = rng.permutation(np.flatnonzero(~theirs))[:_BLEND_RIVALS]
            rest = histories[user][:, data.item_of[fold.user_photos(user)] != item]
            cosines = vectors[:, np.r_[own, rivals]] @ rest.mT
            scores = _soft_mean(np.tensordot(blends.astype(np.float32), cosines, 1), focus)
            wins += (scores[:, : len(own), None] > scores[:, None, len(own) :]).mean(axis=(1, 2))
    return blends[wins.argmax()]
