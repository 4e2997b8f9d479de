"""Taste: a user is their photos, compared with a candidate for subject, for style and for meaning."""

from collections.abc import Iterator
from itertools import product
from typing import ClassVar

import numpy as np
from pydantic import Field, ValidationInfo, field_validator
from pydantic_core import PydanticCustomError
from scipy.special import softmax

from whyrec.model import Arrays, Settings, Step
from whyrec.photos.embeddings import Photos
from whyrec.photos.models.base import PhotoModel
from whyrec.photos.split import Fold
from whyrec.photos.whitening import fit_view, lean_view, project, unit

VIEWS = ("subject", "style", "meaning")
_BLEND_USERS, _BLEND_RIVALS, _BLEND_PHOTOS = 1000, 100, 20


class FirstSettings(Settings):
    d: int = Field(256, ge=1, le=4096, description="Components kept in each view")
    whitening: float = Field(0.5, ge=0, le=1, description="Whitening, from 0 (none) to 1 (full)")
    focus: float = Field(
        6, ge=0, le=100, description="How much the closest own photos count; 0 is a plain mean"
    )
    blend: float | None = Field(
        None, ge=0, le=1, description="The subject's share of a score; learned if unset"
    )


class TasteSettings(FirstSettings):
    whitening: float = Field(0.75, ge=0, le=1, description="Whitening, from 0 (none) to 1 (full)")
    meaning: float | None = Field(
        None, ge=0, le=1, description="Meaning's share of a score, in a dataset with words; learned if unset"
    )
    lean: float = Field(
        0.85, ge=0, lt=1, description="How far each view leans toward what one person's photos have in common"
    )

    @field_validator("meaning")
    @classmethod
    def _leaves_room(cls, share: float | None, others: ValidationInfo) -> float | None:
        if (share or 0) + (others.data.get("blend") or 0) > 1 + 1e-9:
            raise PydanticCustomError("share", "at most 1 less blend")
        return share


class FirstTaste(PhotoModel):
    """It opens the runs of version 1, which had no meaning and no lean."""

    name = "taste"
    label = "Taste"
    summary = (
        "Compares a photo with the user's own, by subject, style and meaning. It keeps no table of users."
    )
    schema: ClassVar[type[Settings]] = FirstSettings
    explains_regions = True
    explains_in_words = True

    @property
    def shares(self) -> dict[str, float]:
        blend = float(self.arrays["blend"][0])
        return {"subject": blend, "style": 1 - blend} if "style.matrix" in self.arrays else {"subject": 1.0}

    def _join(self, views: list[np.ndarray]) -> np.ndarray:
        return np.hstack([view * share**0.5 for view, share in zip(views, self.shares.values())])

    def encode(self, photos: Photos) -> np.ndarray:
        return self._join([unit(project(self.arrays, name, photos)) for name in self.shares])

    def profile(self, own: np.ndarray, others: np.ndarray) -> np.ndarray:
        return own

    def score(self, profile: np.ndarray, vectors: np.ndarray) -> np.ndarray:
        return _soft_mean(vectors @ profile.T, self.settings.focus)

    def pulls(self, profile: np.ndarray, vectors: np.ndarray) -> np.ndarray:
        return softmax(self.settings.focus * (vectors @ profile.T), axis=1) @ profile

    def region_scores(self, profile: np.ndarray, photo: Photos, cells: Photos) -> np.ndarray:
        # Given the whole photo's lengths and weights on the user's photos, the score is linear in cells.
        lengths = [np.linalg.norm(project(self.arrays, name, photo)) + 1e-12 for name in self.shares]
        views = [project(self.arrays, name, cells) / length for name, length in zip(self.shares, lengths)]
        return self._join(views) @ self.pulls(profile, self.encode(photo))[0]


class Taste(FirstTaste):
    schema = TasteSettings
    version = 2
    earlier = (FirstTaste,)

    @classmethod
    def warm_up(cls, device: str) -> None:
        import sklearn.utils.extmath  # noqa: F401

    @classmethod
    def fit(cls, fold: Fold, settings: TasteSettings, seed: int, device: str) -> Iterator[Step]:
        rng, arrays = np.random.default_rng(seed), Arrays()
        views = [name for name in VIEWS if getattr(fold.data, name) is not None]
        for name in views:
            arrays |= fit_view(fold, name, settings.d, settings.whitening, rng)
        blends = _blends(views, {"subject": settings.blend, "meaning": settings.meaning})
        # The lean learns from who took what, so the blend is judged before it.
        shares = _best_blend(blends, views, arrays, fold, settings.focus, rng)
        for name in views:
            arrays |= lean_view(arrays, name, fold, settings.lean, rng)
        yield Step(1.0, lambda: arrays | {"shares": shares})

    @property
    def shares(self) -> dict[str, float]:
        views = [name for name in VIEWS if f"{name}.matrix" in self.arrays]
        return dict(zip(views, self.arrays["shares"].tolist()))


def _soft_mean(cosines: np.ndarray, focus: float) -> np.ndarray:
    """A mean over the last axis that leans toward the largest values."""
    return (softmax(focus * cosines, axis=-1) * cosines).sum(axis=-1)


def _blends(views: list[str], settings: dict[str, float | None]) -> np.ndarray:
    """[blends, views]: the ways to deal out, in tenths, what the settings leave. The evenest is first."""
    given = np.array([settings.get(name) for name in views], float)
    if not (free := np.isnan(given)).any():
        given[0], free[0] = np.nan, True
    tenths = np.array([way for way in product(range(11), repeat=free.sum()) if sum(way) == 10])
    blends = np.tile(given, (len(tenths), 1))
    blends[:, free] = tenths / 10 * max(0, 1 - np.nansum(given))
    return blends[np.argsort(blends.std(axis=1), kind="stable")]


def _best_blend(
    blends: np.ndarray, views: list[str], arrays: Arrays, fold: Fold, focus: float, rng: np.random.Generator
) -> np.ndarray:
    """That with the best mean AUC when a training user's photos of one item are ranked from the rest."""
    if len(blends) == 1:
        return blends[0]
    data = fold.data
    visits = np.unique(data.user_of[fold.rows] * len(data.items) + data.item_of[fold.rows])
    users = np.flatnonzero(np.bincount(visits // len(data.items)) > 1)
    users = rng.permutation(users)[:_BLEND_USERS]
    visits = visits[np.isin(visits // len(data.items), users)]

    def encode(rows: np.ndarray) -> np.ndarray:
        photos = Photos.of(data, rows)
        widest = max(arrays[f"{name}.matrix"].shape[1] for name in views)
        parts = [unit(project(arrays, name, photos)) for name in views]
        return np.stack([np.pad(part, ((0, 0), (0, widest - part.shape[1]))) for part in parts])

    histories = {user: encode(fold.history(user)) for user in users.tolist()}
    wins = np.zeros(len(blends))
    for item in np.unique(visits % len(data.items)):
        gallery = fold.gallery(item)
        vectors = encode(gallery)
        for user in visits[visits % len(data.items) == item] // len(data.items):
            theirs = data.user_of[gallery] == user
            if theirs.all():
                continue
            own = np.flatnonzero(theirs)[:_BLEND_PHOTOS]
            rivals = rng.permutation(np.flatnonzero(~theirs))[:_BLEND_RIVALS]
            rest = histories[user][:, data.item_of[fold.history(user)] != item]
            cosines = vectors[:, np.r_[own, rivals]] @ rest.mT
            scores = _soft_mean(np.tensordot(blends.astype(np.float32), cosines, 1), focus)
            wins += (scores[:, : len(own), None] > scores[:, None, len(own) :]).mean(axis=(1, 2))
    return blends[wins.argmax()]
